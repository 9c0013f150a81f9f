"""Finding the newest state of a session that its pieces lead to, in whatever order they came."""

from collections.abc import Iterable
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from dejatui.index.exchange.editions import Extent, Head, Identity
from dejatui.sync.batches import Piece


class Route(NamedTuple):
    head: Head
    """With the latest pin and name that any piece gives."""
    pieces: list[Piece]
    continues: bool
    """It starts from the messages that are held, and not from nothing."""


class _Step(NamedTuple):
    cost: int = 0
    piece: Piece | None = None
    before: "_Step | None" = None
    continues: bool = False


def by_session(pieces: Iterable[Piece]) -> dict[Identity, list[Piece]]:
    """Each session's pieces, the oldest version first."""
    sessions: dict[Identity, list[Piece]] = {}
    for piece in sorted(pieces, key=lambda one: (_edition_of(one), one.stretch.first)):
        sessions.setdefault(piece.stretch.head.identity, []).append(piece)
    return sessions


def with_latest_marks(head: Head, pieces: list[Piece]) -> Head:
    return reduce(Head.with_later_marks, (piece.stretch.head for piece in pieces), head)


def best_route(pieces: list[Piece], held: Extent | None = None) -> Route | None:
    """The fewest messages to read for the newest version of which nothing is missing."""
    reached = {Extent(): _Step()} | ({held: _Step(continues=True)} if held else {})
    best: tuple[Head, _Step] | None = None
    for (_, extent), edition in groupby(pieces, _edition_of):
        # Within one version, any stretch continues any other that ends where it begins.
        ends: dict[int, _Step] = {}
        for piece in edition:
            head, first, messages, base = piece.stretch
            starts = (ends.get(first), None if base is None else reached.get(Extent(first, base)))
            if start := _cheapest(*starts):
                step = _Step(start.cost + messages, piece, start, start.continues)
                ends[first + messages] = _cheapest(ends.get(first + messages), step) or step
        if whole := _cheapest(reached.get(extent), ends.get(extent.length)):
            reached[extent] = whole
            best = head, whole
    if best is None:
        return None
    return Route(with_latest_marks(best[0], pieces), _pieces_to(best[1]), best[1].continues)


def _edition_of(piece: Piece) -> tuple[int, Extent]:
    return piece.stretch.head.version, piece.stretch.head.extent


def _cheapest(*steps: _Step | None) -> _Step | None:
    return min((step for step in steps if step is not None), key=lambda step: step.cost, default=None)


def _pieces_to(last: _Step | None) -> list[Piece]:
    pieces = []
    while last and last.piece:
        pieces.append(last.piece)
        last = last.before
    return [piece for piece in reversed(pieces) if piece.stretch.messages]
