"""Gathering loose messages into sessions without holding them in memory."""

import sqlite3
from collections.abc import Iterable, Iterator

import orjson
from xxhash import xxh3_128_digest

from dejatui.model import FileEvent, Message


class Staging:
    """In a temporary database, whose file has no name and goes with the process."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE staged "
            "(session INTEGER, sameness BLOB, time INTEGER, stored INTEGER, message BLOB);"
            "CREATE UNIQUE INDEX staged_once ON staged (session, sameness)"
        )

    def close(self) -> None:
        self._db.close()

    def add(self, messages: Iterable[tuple[int, Message]], *, stored: bool = False) -> None:
        """Each with a number for its session. All or none are added, and repeats are dropped.

        Those already `stored` keep their order, ahead of others of the same time.
        """
        latest: dict[int, int] = {}

        def row(session: int, message: Message) -> tuple[object, ...]:
            # An undated message stays after the one that it followed.
            latest[session] = message.time or latest.get(session, 0)
            sameness = xxh3_128_digest(orjson.dumps(message[:3]))
            return session, sameness, latest[session], stored, orjson.dumps(message, default=tuple)

        with self._db:
            self._db.executemany(
                f"INSERT OR {'REPLACE' if stored else 'IGNORE'} INTO staged VALUES (?, ?, ?, ?, ?)",
                (row(*one) for one in messages),
            )

    def size_of(self, session: int) -> tuple[int, int]:
        """Its messages and their bytes."""
        totals = "SELECT count(*), total(length(message)) FROM staged WHERE session = ?"
        count, size = self._db.execute(totals, (session,)).fetchone()
        return count, int(size)

    def messages(self, session: int) -> Iterator[Message]:
        in_order = "SELECT message FROM staged WHERE session = ? ORDER BY time, stored DESC, rowid"
        for [data] in self._db.execute(in_order, (session,)):
            message = Message(*orjson.loads(data))
            yield message._replace(files=tuple(FileEvent(*event) for event in message.files))
