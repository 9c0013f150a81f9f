"""The state of one search, which its tiers share: what is in scope, and what has been found so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dejatui.errors import Cancelled
from dejatui.index import blocks, terms
from dejatui.index.catalog import includes_subagents
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.index.term_schema import TITLE
from dejatui.index.terms import Match
from dejatui.index.transcript import Stored
from dejatui.model import Role
from dejatui.search.matchers import Matcher
from dejatui.search.results import Hit, Snippet
from dejatui.search.snippets import snippet_of

Found = Callable[[], Hit]
"""A session that is a hit. Calling it adds the snippets, which a skipped page does not need."""

_SHORT_LIST = 400


class Hunt:
    def __init__(self, library: Library, scope: Scope, is_cancelled: Callable[[], bool]) -> None:
        self.view, self.scope = library.view(), scope
        self.terms, self.catalog = library.terms, self.view.catalog
        self._is_cancelled = is_cancelled
        self.taken: set[int] = set()
        """Sessions already given as hits."""
        self.candidates: set[int] = set()
        """Those, and the ones still to be ranked or checked."""
        self.all_candidates_known = False
        self.last_score = 100.0
        self.notice = ""
        self._reading: tuple[int, Stored[bytes]] | None = None
        self._within, self._without = self._restrictions()

    def check_in(self) -> None:
        if self._is_cancelled():
            raise Cancelled

    def in_scope(self, match: Match) -> Match:
        return terms.restricted(match, self._within, self._without)

    def untaken(self, match: Match) -> Match:
        taken = [terms.in_sessions(self.taken)] if self.taken else []
        return terms.restricted(match, self._within, self._without + taken)

    def message(self, session: int, position: int) -> tuple[Role, str] | None:
        """None when a writer has removed it since our snapshot of the terms."""
        if position == TITLE:
            title = self.catalog.given_title(session)
            return None if title is None else ("system", title)
        if self._reading is None or self._reading[0] != session:
            self._reading = session, self.view.parts(session)
        part = self._reading[1].get(position)
        return None if part is None else (blocks.role_of(part), blocks.text_of(part))

    def holding(self, session: int, positions: Iterable[int], matcher: Matcher) -> Iterator[int]:
        """Those of the positions whose text bears the match out."""
        for position in positions:
            self.check_in()
            message = self.message(session, position)
            if message and matcher.holds(message[1]):
                yield position

    def snippets(
        self, session: int, positions: Sequence[int], matcher: Matcher, most: int = 2
    ) -> tuple[Snippet, ...]:
        """The title is on show already, so it serves only when no message does."""
        chosen = [position for position in positions if position != TITLE] or positions
        found = []
        for position in chosen[:most]:
            if message := self.message(session, position):
                found.append(snippet_of(*message, 0 if position == TITLE else position, matcher))
        return tuple(found)

    def _restrictions(self) -> tuple[list[Match], list[Match]]:
        """The scope as parts of an index query, so that it applies before any cut to the best few."""
        scope = self.scope
        within: list[Match] = []
        without: list[Match] = [] if includes_subagents(scope) else [terms.of_subagents()]
        (within if scope.asks_for("withdrawn") else without).append(terms.withdrawn())
        if scope.roles is not None:
            within.append(terms.in_roles(scope.roles))
        if scope.conditions:
            sessions, are_inside = self._shorter_list()
            if sessions or are_inside:
                (within if are_inside else without).append(terms.in_sessions(sessions))
        elif self.catalog.hidden:
            without.append(terms.in_sessions(self.catalog.hidden))
        return within, without

    def _shorter_list(self) -> tuple[list[int], bool]:
        """The sessions in scope or all the others, and which it is. The longer list is not read whole."""
        most = _SHORT_LIST
        while True:
            for outside in (False, True):
                if len(sessions := self.catalog.numbers(self.scope, outside=outside, most=most)) < most:
                    return sessions, not outside
            most *= 8
