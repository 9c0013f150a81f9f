"""The messages that one index query finds, fetched with as few runs of it as will do.

Each run of a query over thousands of words starts by looking them all up again.
"""

from collections import Counter
from collections.abc import Mapping, Set
from functools import cached_property

from dejatui.index import terms
from dejatui.index.terms import Match, Passage, Terms

FIRST_ROUND = 300
_FETCHED_WHOLE = 3000
_MOST_SINGLE_LOOKUPS = 40


class Catch:
    def __init__(self, index: Terms, match: Match, role_power: float = 1.0) -> None:
        self._index, self._match, self._role_power = index, match, role_power
        self._first = index.best(match, FIRST_ROUND, role_power)
        self._all = self._first if len(self._first) < FIRST_ROUND else None
        self._by_session: dict[int, list[int]] | None = None
        self._lookups = 0

    @cached_property
    def counts(self) -> Mapping[int, int]:
        """How many messages in each session."""
        if self._all is None:
            return self._index.counts(self._match)
        return Counter(passage.session for passage in self._all)

    @cached_property
    def total(self) -> int:
        return sum(self.counts.values())

    def best(self, sessions: Set[int], others: Set[int], limit: int) -> list[Passage]:
        """The best passages of `sessions`. With `others`, they are all the sessions that were caught."""
        if not others:
            return self._first
        if len(sessions) < len(others):
            match = terms.restricted(self._match, within=[terms.in_sessions(sessions)])
        else:
            match = terms.restricted(self._match, without=[terms.in_sessions(others)])
        return self._index.best(match, limit, self._role_power)

    def positions(self, session: int) -> list[int]:
        """In order."""
        if self._by_session is None:
            self._lookups += 1
            if self.total > _FETCHED_WHOLE and self._lookups <= _MOST_SINGLE_LOOKUPS:
                return self._index.positions(self._match, session, self.counts[session])
            self._by_session = {}
            for passage in self._all or self._index.best(self._match, self.total):
                self._by_session.setdefault(passage.session, []).append(passage.position)
        return sorted(self._by_session[session])
