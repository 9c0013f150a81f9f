"""What follows the exact hits when meaning counts: close hits in a better order, and semantic ones."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from math import sqrt
from typing import NamedTuple

from dejatui.errors import DejatuiError
from dejatui.index.clean import mask_for_export
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.vector_origins import NOTHING_BEFORE
from dejatui.index.vectors import Place
from dejatui.model import Session
from dejatui.search.close import Close, close_candidates
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Matcher
from dejatui.search.query import Term, parse
from dejatui.search.results import Hit, Snippet
from dejatui.search.snippets import snippet_of
from dejatui.semantic.likeness import Likeness
from dejatui.semantic.passages import CONTEXT_CHARACTERS, PASSAGE_CHARACTERS

_RERANKED = 100
_CONTENDERS = 20
"""When words have failed, this many semantic hits vie with the close ones."""
_NOISE = 0.05
"""Added to a spread of scores, so that a slight difference among a few hits stays slight."""
_PIECE = re.compile(r'!?\w+:"[^"\n]+"(?!\S)|"[^"\n]+"(?!\S)|\S+')


class _Entrant(NamedTuple):
    found: Found
    words: float
    cosine: float | None
    """None for a session that is not embedded yet."""


def hits_with_meaning(library: Library, hunt: Hunt, terms: Sequence[Term], typed: str) -> Iterator[Found]:
    close = close_candidates(hunt, terms)
    try:
        likeness = Likeness(library, _text_for_model(library, typed), hunt.scope, hunt.check_in)
    except (DejatuiError, OSError) as error:
        hunt.notice = f"Searched by words alone. {explain(error)}"
        yield from (one.found for one in close)
        return
    cosine_of = likeness.by_session.get
    leaders = list(islice(close, _RERANKED))
    given = hunt.taken | {one.session for one in leaders}
    near = [session for session in likeness.near_sessions() if session not in given]
    by_words = set(hunt.candidates)
    hunt.candidates.update(near)

    def semantic(sessions: list[int]) -> Iterator[tuple[Found, float]]:
        for number in sessions:
            hunt.check_in()
            nearest, session = next(likeness.near_passages(number), None), hunt.catalog.get(number)
            if nearest and session:
                given.add(number)
                yield partial(_hit, hunt, session, nearest[0]), nearest[1]
            elif number not in by_words:
                hunt.candidates.discard(number)

    if leaders:
        entrants = [_Entrant(one.found, one.score, cosine_of(one.session)) for one in leaders]
        if _words_failed(hunt, leaders):
            weakest = leaders[-1].score
            entrants += [_Entrant(found, weakest, cosine) for found, cosine in semantic(near[:_CONTENDERS])]
        yield from _fused(entrants)
    for one in close:
        if one.session not in given:
            given.add(one.session)
            yield partial(_scored, one.found, one.score, cosine_of(one.session))
    for found, cosine in semantic([session for session in near if session not in given]):
        yield partial(_scored, found, hunt.last_score * 0.99 * cosine, cosine)


def _text_for_model(library: Library, typed: str) -> str:
    """From the text as typed, since a secret is no longer recognised once it is folded."""
    pieces = _PIECE.findall(mask_for_export(library.folders)(typed))
    return " ".join(piece for piece in pieces if ":" not in piece or not parse(piece).filters)


def _words_failed(hunt: Hunt, leaders: list[Close]) -> bool:
    return not hunt.taken and not any(one.has_every_word for one in leaders)


def _fused(entrants: list[_Entrant]) -> Iterator[Found]:
    """Words and meaning count equally, each in standard deviations. Scores keep the range that they had."""
    top, bottom = entrants[0].words, entrants[-1].words
    words = _standardised([one.words / (top or 1) for one in entrants])
    meanings = _standardised([one.cosine for one in entrants])
    sums = [first + second for first, second in zip(words, meanings, strict=True)]
    low, width = min(sums), max(sums) - min(sums) or 1
    for total, one in sorted(zip(sums, entrants, strict=True), key=lambda pair: -pair[0]):
        yield partial(_scored, one.found, bottom + (top - bottom) * (total - low) / width, one.cosine)


def _standardised(values: Sequence[float | None]) -> list[float]:
    """What is unknown counts as average."""
    known = [value for value in values if value is not None] or [0.0]
    mean = sum(known) / len(known)
    spread = sqrt(sum((value - mean) ** 2 for value in known) / len(known)) + _NOISE
    return [0.0 if value is None else (value - mean) / spread for value in values]


def _scored(found: Found, score: float, cosine: float | None) -> Hit:
    return found()._replace(score=score, cosine=cosine)


def _hit(hunt: Hunt, session: Session, place: Place) -> Hit:
    """A short message owes most of its vector to the end of the one before, so that is shown with it."""
    origin, start, _ = place
    passages = [(origin.position, start)]
    if start == 0 and origin.before != NOTHING_BEFORE:
        own, before = (
            hunt.message(session.number, origin.position),
            hunt.message(session.number, origin.before),
        )
        if (
            own
            and before
            and len(own[1]) < CONTEXT_CHARACTERS
            and before[0] in (hunt.scope.roles or before[:1])
        ):
            context = max(len(before[1]) - CONTEXT_CHARACTERS, 0)
            passages.insert(0, (origin.before, context and before[1].find(" ", context) + 1))
    snippets = tuple(filter(None, (_snippet(hunt, session, *passage) for passage in passages)))
    return Hit(session, "semantic", matches=1, snippets=snippets, offset=passages[0][1])


def _snippet(hunt: Hunt, session: Session, position: int, start: int) -> Snippet | None:
    if (message := hunt.message(session.number, position)) is None:
        return None
    snippet = snippet_of(message[0], message[1][start : start + PASSAGE_CHARACTERS], position, Matcher())
    return snippet._replace(text="…" * (start > 0) + snippet.text)
