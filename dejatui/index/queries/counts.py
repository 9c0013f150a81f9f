"""What visible sessions add up to. Names and paths are as stored, so display takes them through the veil."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries import file_history
from dejatui.index.queries.kin import listed
from dejatui.model import Tokens


class Kin(NamedTuple):
    """How a transcript stands to others."""

    parent_id: str | None
    lineage: str | None
    replayed: int


class Failure(NamedTuple):
    time: int
    session: int
    output: int
    """The position of the command's result."""


def kinship(library: Library) -> dict[int, Kin]:
    """Of those that name a parent, are a fork, or have a fork's lineage."""
    rows = library.db.execute(
        f"SELECT number, parent_id, lineage, replayed FROM sessions WHERE {library.catalog.visible} AND "
        "(parent_id NOT NULL OR replayed OR lineage IN (SELECT lineage FROM sessions WHERE replayed > 0))"
    )
    return {number: Kin(*kin) for number, *kin in rows}


def token_counts(library: Library) -> Iterator[tuple[int, str, Tokens]]:
    """By session and model."""
    rows = library.db.execute(
        "SELECT session, tokens.model, input, output, cache_read, cache_write "
        f"FROM tokens JOIN sessions ON number = session WHERE {library.catalog.visible}"
    )
    return ((row[0], row[1], Tokens._make(row[2:])) for row in rows)


def edit_counts(
    library: Library, sessions: Collection[int], with_replays: Collection[int]
) -> Iterator[tuple[str, int, str]]:
    """Each changed path, its edits that did not fail, and who made them, as numbers with commas between."""
    return library.db.execute(
        "SELECT (SELECT path FROM files WHERE number = file), count(*), group_concat(DISTINCT session) "
        "FROM file_events INDEXED BY file_events_by_file "
        f"WHERE action != 'read' AND {_counted(sessions, with_replays)} "
        f"AND coalesce(ok, (SELECT {file_history.HAPPENED} FROM sessions WHERE number = session)) "
        "GROUP BY file"
    )


def failures(library: Library, sessions: Collection[int], with_replays: Collection[int]) -> list[Failure]:
    """The commands that failed, the latest first."""
    rows = library.db.execute(
        "SELECT coalesce(time, (SELECT updated FROM sessions WHERE number = session)), session, result "
        f"FROM commands WHERE ok = 0 AND result IS NOT NULL AND {_counted(sessions, with_replays)}"
    )
    return list(map(partial(tuple.__new__, Failure), sorted(rows, reverse=True)))


class Clock:
    """When the messages of one transcript were written."""

    def __init__(self, library: Library, session: int) -> None:
        self._db, self._session = library.db, session
        self._sketches = file_history.sketches(library, session)

    def near_middle(self, start: int, stop: int) -> tuple[int, list[int | None]]:
        """A position in that range, and the times of one or more messages from there on.

        A command's time is in a table, and costs a tenth of what a block does.
        """
        middle = (start + stop) // 2
        for low, high, order in ((middle, stop, "ASC"), (start, middle, "DESC")):
            row = self._db.execute(
                "SELECT message, time FROM commands WHERE session = ? AND message >= ? AND message < ? "
                f"AND time IS NOT NULL ORDER BY message {order} LIMIT 1",
                (self._session, low, high),
            ).fetchone()
            if row:
                return row[0], [row[1]]
        first, sketches = self._sketches.block_at(middle)
        if not sketches:
            return start, [None] * (stop - start)

        # The standard parser, since loading orjson takes longer than these few blocks do.
        import json

        details = json.loads(sketches[0][1].decode())[max(start - first, 0) : stop - first]
        return max(first, start), [time for time, *_ in details]


def _counted(sessions: Collection[int], with_replays: Collection[int]) -> str:
    """The sessions come from the catalog, so they are visible, and a row needs no look at its own."""
    # The plus keeps SQLite from seeking each session in turn where one pass is quicker.
    return f"+session IN {listed(sessions)} AND (NOT replayed OR +session IN {listed(with_replays)})"
