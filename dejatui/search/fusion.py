"""One order from two opinions: the score by words and the likeness in meaning."""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

from dejatui.model import Session
from dejatui.search.hunt import Found
from dejatui.search.periods import Period
from dejatui.search.ranking import IN_PERIOD

_FINALISTS = 10
_NOISE = 0.05
"""Added to a spread of scores, so that a slight difference among a few hits stays slight."""


class Entrant(NamedTuple):
    found: Found
    session: Session
    words: float
    cosine: float | None
    """None for a session that is not embedded yet."""
    unseen: bool = False
    """It matched well in text that is never embedded, so a low cosine says nothing against it."""


def fused(
    entrants: list[Entrant], period: Period | None, look_closer: Callable[[list[int]], dict[int, float]]
) -> list[tuple[Entrant, float]]:
    """The best first, with scores from 1 down to 0. `look_closer` judges the best few again."""
    order = _ordered(entrants, [one.cosine for one in entrants], period)
    low, width = order[-1][1], order[0][1] - order[-1][1] or 1
    scores = [(total - low) / width for _, total in order]
    finalists = [one for one, _ in order[:_FINALISTS]]
    if len(finalists) > 1 and (fits := look_closer([one.session.number for one in finalists])):
        meanings = [
            (one.cosine or 0) + fits[one.session.number] if one.session.number in fits else None
            for one in finalists
        ]
        order[:_FINALISTS] = _ordered(finalists, meanings, period)
    return [(one, score) for (one, _), score in zip(order, scores, strict=True)]


def _ordered(
    entrants: list[Entrant], meanings: list[float | None], period: Period | None
) -> list[tuple[Entrant, float]]:
    """Words and meaning count equally, each in standard deviations. A named time counts in both."""
    timely = [bool(period and period.touches(one.session.started, one.session.updated)) for one in entrants]
    by_meaning = [
        None if meaning is None else meaning + IN_PERIOD * in_period
        for meaning, in_period in zip(_relative(meanings), timely, strict=True)
    ]
    by_words = _relative([one.words for one in entrants])
    opinions = zip(entrants, _standardised(by_words), _standardised(by_meaning), strict=True)
    totals = [words + (max(meaning, 0) if one.unseen else meaning) for one, words, meaning in opinions]
    return sorted(zip(entrants, totals, strict=True), key=lambda pair: -pair[1])


def _relative(values: Sequence[float | None]) -> list[float | None]:
    best = max((abs(value) for value in values if value), default=1)
    return [None if value is None else value / best for value in values]


def _standardised(values: Sequence[float | None]) -> list[float]:
    """What is unknown counts as average."""
    known = [value for value in values if value is not None] or [0.0]
    mean = sum(known) / len(known)
    spread = sqrt(sum((value - mean) ** 2 for value in known) / len(known)) + _NOISE
    return [0.0 if value is None else (value - mean) / spread for value in values]
