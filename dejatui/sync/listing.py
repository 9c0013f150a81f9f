"""Telling, at a glance, which of a folder's sessions need a closer look. Most runs concern a few."""

from collections.abc import Iterable, Mapping

from dejatui.index.exchange.editions import Identity, Stamps, has_later_stamp
from dejatui.sync.batches import Listed, Piece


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
        return [
            one.piece()
            for identity, listed in self._sessions.items()
            if any(has_later_stamp(one.stamps, held.get(identity)) for one in listed)
            for one in listed
        ]

    def surely_holds(self, identity: Identity, stamps: Stamps) -> bool:
        """False is no proof: a session that spans batches takes `best_route` to tell."""
        listed = sorted(self._sessions.get(identity, ()), key=lambda one: one.stamps[0])
        version = pinned_at = titled_at = -1
        reached: set[tuple[int, str | None]] = {(0, "")}
        for one in listed:
            pinned_at, titled_at = max(pinned_at, one.stamps[1]), max(titled_at, one.stamps[2])
            if one.end and one.start in reached:
                reached.add(one.end)
                version = one.stamps[0]
        return not has_later_stamp(stamps, (version, pinned_at, titled_at))
