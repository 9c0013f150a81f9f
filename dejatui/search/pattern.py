"""Searching by regular expression: no index, every message in scope, newest session first."""

from collections.abc import Iterator
from functools import partial

from dejatui.index import blocks
from dejatui.model import WITHDRAWN, Session
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Pattern
from dejatui.search.results import Hit


def pattern_hits(hunt: Hunt, source: str) -> Iterator[Found]:
    matcher, roles = Pattern(source), hunt.scope.roles
    start = WITHDRAWN * hunt.scope.asks_for("withdrawn")

    def hit(session: Session, positions: list[int]) -> Hit:
        snippets = hunt.snippets(session.number, positions, matcher)
        return Hit(session, "exact", float(len(positions)), len(positions), snippets, matcher=matcher)

    for session in hunt.catalog.recent(hunt.scope):
        hunt.check_in()
        positions = [
            position
            for position, part in hunt.view.parts(session.number).between(start, start + WITHDRAWN)
            if (roles is None or blocks.role_of(part) in roles) and matcher.holds_encoded(part[1:])
        ]
        if positions:
            hunt.candidates.add(session.number)
            yield partial(hit, session, positions)
