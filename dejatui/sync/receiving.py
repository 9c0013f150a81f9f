"""Choosing what to take from the pieces that have come, and keeping an account of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from dejatui.index.exchange.editions import Head
from dejatui.index.exchange.intake import Arrival, Intake
from dejatui.index.writing.reading import Unreadable
from dejatui.sync.batches import Piece, read_pieces
from dejatui.sync.routes import best_route, by_session, with_latest_marks

Refresh = Callable[..., object]
"""Brings the index up to date, waiting its turn. It takes the options of `freshen`."""


@dataclass
class Received:
    sessions: int = 0
    """Added or changed."""
    messages: int = 0
    withheld: int = 0
    """Sessions that are forgotten or excluded here."""
    local: int = 0
    """Sessions that this machine has its own transcript of, leaving aside those that it exported."""
    waiting: int = 0
    """Sessions whose newest part needs a batch that has not come."""
    tombstones: int = 0
    notes: int = 0
    """Added or changed."""
    notes_withheld: int = 0
    """Of a project that is excluded here, or made from a session that is forgotten here."""
    cut_short: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """A sentence for each batch that was not taken, which names it."""

    def count(self, arrival: Arrival, failure: Unreadable | None) -> None:
        if failure is None:
            self.sessions += 1
            self.messages += arrival.head.length - sum(arrival.start or ())
        elif str(failure) not in self.refused:
            self.refused.append(str(failure))


def _parents_first(pieces: list[Piece]) -> tuple[bool, int]:
    head = pieces[-1].stretch.head
    return head.subagent, head.started * head.subagent


class PieceDelivery:
    """`again` takes the version that is held once more, whole."""

    def __init__(
        self, pieces: Iterable[Piece], place: str, received: Received, *, again: bool = False
    ) -> None:
        self.place, self._received, self._again = place, received, again
        self._sessions = by_session(pieces)
        self._counted: set[tuple[str, str, int]] = set()

    def plan(self, intake: Intake) -> list[Arrival]:
        arrivals: dict[tuple[str, str], Arrival] = {}
        for identity, pieces in sorted(self._sessions.items(), key=lambda one: _parents_first(one[1])):
            newest = pieces[-1].stretch.head
            # A twin waits for the next round, when it can be compared with what this one stored.
            key = (newest.harness, newest.session_id)
            if key not in arrivals:
                if arrival := self._arrival(intake, pieces):
                    arrivals[key] = arrival
                else:
                    del self._sessions[identity]
        return sorted(arrivals.values(), key=lambda arrival: -arrival.head.updated)

    def stored(self, arrival: Arrival, failure: Unreadable | None) -> None:
        pieces = self._sessions.pop(arrival.head.identity)
        self._received.count(arrival, failure)
        self._received.waiting += arrival.head.version < pieces[-1].stretch.head.version

    def _is_first(self, head: Head) -> bool:
        """Several machines may offer one session, which is skipped only once."""
        key = (head.harness, head.session_id, head.started)
        is_first = key not in self._counted
        self._counted.add(key)
        return is_first

    def _arrival(self, intake: Intake, pieces: list[Piece]) -> Arrival | None:
        newest = with_latest_marks(pieces[-1].stretch.head, pieces)
        standing = intake.standing(newest)
        if standing.kind == "withheld":
            self._received.withheld += self._is_first(newest)
        elif standing.kind == "local" and newest.origin != intake.own_id:
            self._received.local += self._is_first(newest)
        if standing.session:
            intake.take_marks(standing.session, newest)
        if not standing.wants(newest, again=self._again):
            return None
        route = best_route(pieces, standing.extent if standing.session and not self._again else None)
        if route and route.head.version < newest.version and intake.standing(route.head) != standing:
            route = None
        if not (route and standing.wants(route.head, again=self._again)):
            self._received.waiting += 1
            return None
        return Arrival(
            route.head,
            standing.session,
            intake.end_of(standing.session) if standing.session and route.continues else None,
            partial(read_pieces, route.pieces),
            sum(piece.size for piece in route.pieces),
            all(isinstance(piece.location.file, str) for piece in route.pieces),
        )
