"""The passages that a prompt matches so well that they are worth an agent's attention unasked."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.runs import Runs
from dejatui.index.scope import Scope
from dejatui.index.term_schema import TITLE
from dejatui.model import Role, Session
from dejatui.recall.clues import Clues, Overlap, clues_in, overlap_of
from dejatui.search.hunt import Hunt
from dejatui.text.fold import Span

_ROLES: tuple[Role, ...] = ("user", "assistant", "command", "output")
_PASSAGES_READ, _READ_OF_ONE_SESSION = 16, 4
_PASSAGES_PROPOSED = 60
_NAME_ALONE = 0.15
_SUFFICIENT = ((2, 0.7), (3, 0.35), (5, 0.15), (8, 0.0))
"""Words held, with one more for a pair that stands together, and the share of the prompt they need."""


class Passage(NamedTuple):
    session: Session
    position: int
    role: Role
    text: str
    span: Span
    strength: float


def strong_matches(library: Library, scope: Scope, prompt: str) -> list[Passage]:
    """The strongest first. For most prompts there are none."""
    clues = clues_in(library.terms, prompt)
    if len(clues.present) < 2 and not any(clue.is_name for clue in clues.present):
        return []
    hunt = Hunt(library, scope._replace(roles=frozenset(_ROLES)), lambda: False)
    # Words meet by chance in a large history, so together they must be rarer than one message in all of it.
    chance = log(1 + sum(one.messages for one in hunt.catalog.outlines(hunt.catalog.numbers(scope))))
    found = []
    for session, position, part in _proposed(hunt, clues):
        role, text = blocks.role_of(part), blocks.text_of(part)
        overlap = overlap_of(clues, text, session.title)
        if _is_strong(overlap, clues, chance) and (
            role != "output" or _tells_something(library, session, position, text, overlap, clues)
        ):
            strength = sum(clue.weight for clue in overlap.held) + overlap.pairs
            found.append(Passage(session, position, role, text, overlap.span, strength))
    return sorted(found, key=lambda passage: (-passage.strength, -passage.session.updated))


def _proposed(hunt: Hunt, clues: Clues) -> Iterator[tuple[Session, int, bytes]]:
    match = hunt.in_scope(terms.any_of([clue.match for clue in clues.present]))
    chosen: dict[int, list[int]] = {}
    left = _PASSAGES_READ
    for _, number, position in hunt.terms.best(match, _PASSAGES_PROPOSED, role_power=0.3):
        if left and len(chosen.get(number, ())) < _READ_OF_ONE_SESSION:
            # A title is no passage, and what it speaks of begins with the first message.
            chosen.setdefault(number, []).append(0 if position == TITLE else position)
            left -= 1
    for session in hunt.catalog.among(chosen):
        parts = hunt.view.parts(session.number)
        for position in dict.fromkeys(chosen[session.number]):
            if (part := parts.get(position)) and blocks.role_of(part) in _ROLES:
                yield session, position, part


def _is_strong(overlap: Overlap, clues: Clues, chance: float) -> bool:
    held, weight = overlap.held, sum(clue.weight for clue in overlap.held)
    share = weight / clues.weight
    if any(clue.is_name for clue in held) and (len(held) > 1 or share >= _NAME_ALONE):
        return True
    words = sum(clue.words for clue in held) + overlap.pairs
    return weight > chance and any(words >= least and share >= needed for least, needed in _SUFFICIENT)


def _tells_something(
    library: Library, session: Session, position: int, text: str, overlap: Overlap, clues: Clues
) -> bool:
    """A file that was read is there to be read again, and a log names many things in passing."""
    from dejatui.remedies import shell

    run = Runs(library).answered_at(session.number, position)
    if run is None or not (shell.parse(run.text).work or run.ok == 0):
        return False
    start, end = overlap.span
    if "\n" in text[start:end] and run.ok != 0:
        return False
    share = sum(clue.weight for clue in overlap.held) / clues.weight
    return run.ok == 0 or (len(overlap.held) + overlap.pairs > 3 and share >= _SUFFICIENT[0][1])
