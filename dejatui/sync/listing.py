"""Telling, at a glance, which of a folder's sessions need a closer look. Most runs concern a few."""

from collections.abc import Iterable, Mapping

from dejatui.index.exchange.editions import Identity, Stamps
from dejatui.sync.batches import Listed, Piece

_NOT_HELD = (-(2**63), 0, 0)


class Listing:
    def __init__(self, listed: Iterable[Listed]) -> None:
        self._sessions: dict[Identity, list[Listed]] = {}
        for one in listed:
            self._sessions.setdefault(one.identity, []).append(one)

    def __bool__(self) -> bool:
        return bool(self._sessions)

    def pieces_of(self, identity: Identity) -> list[Piece]:
        return [one.piece() for one in self._sessions.get(identity, ())]

    def pieces_beyond(self, held: Mapping[Identity, Stamps]) -> list[Piece]:
        """Every piece of the sessions of which the folder may have something later."""
        pieces = []
        for identity, listed in self._sessions.items():
            version, pinned_at, titled_at = held.get(identity, _NOT_HELD)
            for one in listed:
                if one.version > version or one.pinned_at > pinned_at or one.titled_at > titled_at:
                    pieces += self.pieces_of(identity)
                    break
        return pieces

    def surely_holds(self, identity: Identity, stamps: Stamps) -> bool:
        """False is no proof: a session that spans batches takes `best_route` to tell."""
        version, pinned_at, titled_at = stamps
        has_version, has_pin, has_title = False, not pinned_at, not titled_at
        reached: set[tuple[int, str | None]] = {(0, "")}
        for one in sorted(self._sessions.get(identity, ()), key=lambda one: one.version):
            has_pin, has_title = (
                has_pin or one.pinned_at >= pinned_at,
                has_title or one.titled_at >= titled_at,
            )
            if one.end and one.start in reached:
                reached.add(one.end)
                has_version = one.version >= version
        return has_version and has_pin and has_title
