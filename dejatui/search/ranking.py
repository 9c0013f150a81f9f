"""Ordering sessions by their best passage and by the whole session together."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from dejatui.index.catalog import Outline
from dejatui.model import Session
from dejatui.search.catch import FIRST_ROUND, Catch
from dejatui.search.hunt import Hunt
from dejatui.search.periods import Period

_LARGEST_ROUND = 20_000
_NEIGHBOUR = 0.3
IN_PERIOD = 0.3
"""Added to a score of at most 1, for a session from the time that the question names."""
_SATURATION = 1.2
_LENGTH_PENALTY = 0.75


class Evidence(NamedTuple):
    """One thing sought: how telling it is, and how many messages of each session hold it."""

    weight: float
    counts: Mapping[int, int]


class Ranked(NamedTuple):
    session: Session
    score: float
    positions: list[int]
    """Its best messages, the best first. There may be more."""


def ranked(
    hunt: Hunt,
    catch: Catch,
    sessions: Set[int],
    evidence: Sequence[Evidence],
    session_share: float,
    period: Period | None = None,
) -> Iterator[Ranked]:
    """The sessions of the catch: those of the best passages are ranked together, then those of the next."""
    remaining, size = set(sessions), FIRST_ROUND
    hunt.candidates |= remaining
    while remaining:
        hunt.check_in()
        passages = catch.best(remaining, sessions - remaining, size)
        scores: dict[int, dict[int, float]] = {}
        for score, session, position in passages:
            scores.setdefault(session, {})[position] = score
        best = {session: _best_passage(own) for session, own in scores.items()}
        pool = hunt.catalog.outlines(best)
        hunt.candidates -= best.keys() - {session.number for session in pool}
        for member, score in _scored(hunt, pool, best, evidence, session_share, period):
            if whole := hunt.catalog.get(member.number):
                yield Ranked(whole, score, list(scores[member.number]))
        remaining -= best.keys()
        size = min(size * 3, _LARGEST_ROUND)


def _best_passage(scores: dict[int, float]) -> float:
    """A message gains from a match beside it: a question and its answer, or a command and its output."""
    beside = scores.get
    return max(
        score + _NEIGHBOUR * max(beside(position - 1, 0), beside(position + 1, 0))
        for position, score in scores.items()
    )


def _scored(
    hunt: Hunt,
    pool: list[Outline],
    best: dict[int, float],
    evidence: Sequence[Evidence],
    share: float,
    period: Period | None,
) -> list[tuple[Outline, float]]:
    if not pool:
        return []
    usual_length = sum(session.messages for session in pool) / len(pool) or 1
    whole = []
    for session in pool:
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * session.messages / usual_length)
        counts = ((weight, counts.get(session.number, 0)) for weight, counts in evidence)
        whole.append(sum(weight * count / (count + damping) for weight, count in counts))
    top_passage, top_whole = max(best.values()) or 1, max(whole) or 1
    scores = [
        (1 - share) * best[session.number] / top_passage
        + share * own / top_whole
        + (IN_PERIOD if period and period.touches(session.started, session.updated) else 0)
        for session, own in zip(pool, whole, strict=True)
    ]
    # Each round is scaled to stand below the last, so that scores fall all the way down the list.
    scale = hunt.last_score * 0.99 / (max(scores) or 1)
    hunt.last_score = min(scores) * scale
    pairs = [(session, score * scale) for session, score in zip(pool, scores, strict=True)]
    return sorted(pairs, key=lambda pair: (-pair[1], -pair[0].updated, pair[0].id))
