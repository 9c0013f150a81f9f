"""The passages that a prompt matches so well that they are worth an agent's attention unasked."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.index.term_schema import TITLE
from dejatui.index.terms import Terms
from dejatui.model import Role, Session
from dejatui.recall.clues import Clue, Clues, Overlap, clues_in, overlap_of
from dejatui.recall.dictionary import is_coined
from dejatui.search.hunt import Hunt
from dejatui.text.fold import Span

_ROLES: tuple[Role, ...] = ("user", "assistant", "command", "output")
_PASSAGES_READ, _READ_OF_ONE_SESSION = 16, 4
_PASSAGES_PROPOSED = 60
_CODE_ALONE, _COINED_ALONE = 0.15, 0.25
"""The share of the prompt that a name needs: one such as `rotateKey`, and one such as `pgbouncer`."""
_COINCIDENCES = 0.1
"""Words meet by chance in a large history. Together they must be so rare as to do that only this often."""
_FEW_SESSIONS = 5
"""A name that more sessions hold is simply part of the project."""
_FEWEST_WORDS = 3
_MOST_OF_IT = 0.6
"""The share that the output of a command that worked needs."""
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
    if len(clues.present) < 2 and not (
        clues.present and _rests_on_a_name(library.terms, clues, clues.present)
    ):
        return []
    hunt = Hunt(library, scope._replace(roles=frozenset(_ROLES)), lambda: False)
    messages = sum(one.messages for one in hunt.catalog.outlines(hunt.catalog.numbers(scope)))
    chance = log((1 + messages) / _COINCIDENCES)
    found = []
    for session, position, part in _proposed(hunt, clues):
        role, text = blocks.role_of(part), blocks.text_of(part)
        overlap = overlap_of(clues, text, session.title)
        if _is_strong(hunt.terms, clues, overlap, chance, role, text) and (
            role != "output" or _tells_something(library, session, position, text, overlap, clues)
        ):
            found.append(Passage(session, position, role, text, overlap.span, overlap.weight + overlap.pairs))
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


def _is_strong(index: Terms, clues: Clues, overlap: Overlap, chance: float, role: Role, text: str) -> bool:
    if overlap.weight > chance and _has_enough_words(overlap, overlap.weight / clues.weight):
        return True
    # A word of thanks in another language is in no dictionary either.
    is_remark = role == "user" and len(text.split(None, _FEWEST_WORDS)) < _FEWEST_WORDS
    return not is_remark and _rests_on_a_name(index, clues, overlap.held)


def _rests_on_a_name(index: Terms, clues: Clues, held: list[Clue]) -> bool:
    share = sum(clue.weight for clue in held) / clues.weight

    def is_enough(clue: Clue) -> bool:
        if clue.is_code:
            return len(held) > 1 or share >= _CODE_ALONE
        is_subject = share >= _COINED_ALONE and clue.weight / clues.weight >= _COINED_ALONE / 2
        return is_subject and clue.words == 1 and all(map(is_coined, clue.forms))

    return any(is_enough(clue) and len(index.counts(clue.match)) <= _FEW_SESSIONS for clue in held)


def _has_enough_words(overlap: Overlap, share: float) -> bool:
    """The fewest will do only if they are words in their own right, and in one sentence."""
    words = sum(clue.words for clue in overlap.held) + overlap.pairs
    is_loose = overlap.is_strewn or sum(clue.words > 0.5 for clue in overlap.held) < 2
    return any(words >= least and share >= needed for least, needed in _SUFFICIENT[is_loose:])


def _tells_something(
    library: Library, session: Session, position: int, text: str, overlap: Overlap, clues: Clues
) -> bool:
    """A file that was read is there to be read again, and a log names many things in passing."""
    from dejatui.index.queries.runs import Runs
    from dejatui.remedies import shell

    run = Runs(library).answered_at(session.number, position)
    if run is None or not (shell.parse(run.text).work or run.ok == 0):
        return False
    start, end = overlap.span
    if "\n" in text[start:end] and run.ok != 0:
        return False
    if run.ok == 0:
        return True
    return overlap.weight / clues.weight >= _MOST_OF_IT and (
        len(overlap.held) + overlap.pairs >= _FEWEST_WORDS
        or _rests_on_a_name(library.terms, clues, overlap.held)
    )
