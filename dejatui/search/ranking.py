"""Ordering sessions by their best passage and by the whole session together."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dejatui.index import terms
from dejatui.index.terms import Match
from dejatui.model import Session
from dejatui.search.hunt import Hunt

FIRST_ROUND = 300
"""Passages. The sessions that own them are ranked against each other, and then come the next best."""
_LARGEST_ROUND = 20_000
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


def rarity(frequency: float, messages: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(messages - frequency, 0) + 0.5) / (frequency + 0.5))


def ranked(
    hunt: Hunt, match: Match, sessions: set[int], evidence: Sequence[Evidence], session_share: float
) -> Iterator[Ranked]:
    """Each of the sessions once. `match` must find something in each, and nothing in any other."""
    remaining, size = set(sessions), FIRST_ROUND
    hunt.candidates |= remaining
    current = match
    while remaining:
        hunt.check_in()
        passages = hunt.terms.best(current, size)
        if not passages:
            break
        best: dict[int, float] = {}
        positions: dict[int, list[int]] = {}
        for score, session, position in passages:
            best.setdefault(session, score)
            positions.setdefault(session, []).append(position)
        pool = hunt.catalog.among(best)
        hunt.candidates -= best.keys() - {session.number for session in pool}
        for member, score in _scored(hunt, pool, best, evidence, session_share):
            yield Ranked(member, score, positions[member.number])
        remaining -= best.keys()
        done = sessions - remaining
        if len(remaining) < len(done):
            current = terms.restricted(match, within=[terms.in_sessions(remaining)])
        else:
            current = terms.restricted(match, without=[terms.in_sessions(done)])
        size = min(size * 3, _LARGEST_ROUND)


def _scored(
    hunt: Hunt, pool: list[Session], best: dict[int, float], evidence: Sequence[Evidence], share: float
) -> list[tuple[Session, float]]:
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
        (1 - share) * best[session.number] / top_passage + share * own / top_whole
        for session, own in zip(pool, whole, strict=True)
    ]
    # Each round is scaled to stand below the last, so that scores fall all the way down the list.
    scale = hunt.last_score * 0.99 / (max(scores) or 1)
    hunt.last_score = min(scores) * scale
    pairs = [(session, score * scale) for session, score in zip(pool, scores, strict=True)]
    return sorted(pairs, key=lambda pair: (-pair[1], -pair[0].updated, pair[0].id))
