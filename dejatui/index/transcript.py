"""Reading a session's messages from the archive, a block at a time."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from dejatui.index import blocks
from dejatui.model import WITHDRAWN, Message

Item = TypeVar("Item")

_CACHED_BLOCKS = 64
_END = 2 * WITHDRAWN


def stored_blocks(db: sqlite3.Connection, session: int, start: int, stop: int) -> Iterator[tuple[int, bytes]]:
    """The blocks that hold positions from `start` up to `stop`, each with its first position."""
    return db.execute(
        "SELECT first, data FROM blocks WHERE session = ?1 AND first < ?3 AND first >= coalesce("
        "(SELECT max(first) FROM blocks WHERE session = ?1 AND first <= ?2), 0) ORDER BY first",
        (session, start, stop),
    )


class Stored(Generic[Item]):
    """One session's messages by position, in whichever form `decode` gives them."""

    def __init__(self, db: sqlite3.Connection, session: int, decode: Callable[[bytes], list[Item]]) -> None:
        self._db, self._session, self._decode = db, session, decode
        self._recent: list[tuple[int, list[Item]]] = []

    def get(self, position: int) -> Item | None:
        """None past the end, which a rewrite by another process can bring about at any time."""
        first, items = self.block_at(position)
        return items[position - first] if items else None

    def block_at(self, position: int) -> tuple[int, list[Item]]:
        """The first position and the messages of the block that holds it. Past either end there are none."""
        for first, items in reversed(self._recent):
            if first <= position < first + len(items):
                return first, items
        for first, data in list(stored_blocks(self._db, self._session, position, position + 1)):
            items = self._decode(data)
            if position < first + len(items):
                self._recent = [*self._recent[-_CACHED_BLOCKS:], (first, items)]
                return first, items
        return position, []

    def between(self, start: int = 0, stop: int = _END) -> Iterator[tuple[int, Item]]:
        """Positions and messages in order, the withdrawn ones last."""
        for first, data in stored_blocks(self._db, self._session, start, stop):
            for position, item in enumerate(self._decode(data), first):
                if start <= position < stop:
                    yield position, item


Transcript = Stored[Message]


def transcript(db: sqlite3.Connection, session: int) -> Transcript:
    return Stored(db, session, blocks.unpack)


def parts(db: sqlite3.Connection, session: int) -> Stored[bytes]:
    """Roles and texts alone, which is several times quicker."""
    return Stored(db, session, blocks.parts_of)
