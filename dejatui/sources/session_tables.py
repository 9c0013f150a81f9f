"""Lists and finds the sessions of a database that has a row for each, and more rows for their messages."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from xxhash import xxh3_64

from dejatui.sources.base import Member
from dejatui.sources.database import column_names, open_read_only, select, table_names
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_text

UNKNOWN_SCHEMA = "its tables are not ones that this version knows"
DIGESTED_BYTES = 16 << 20
"""How much of a changed database is compared in full. All of it would cost a command as much as its size."""
_BYTES_PER_ROW = 1000
"""What fetching a row costs, as bytes compared."""


@contextmanager
def snapshot(path: str) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """The database as it is at one moment, however many queries follow, and its tables."""
    with open_read_only(path) as database:
        database.execute("BEGIN")
        if not (tables := table_names(database)):
            raise OSError("it is half written, and has no tables")
        yield database, tables


def require(database: sqlite3.Connection, table: str, *columns: str) -> None:
    """`select` gives None for a missing column, so a renamed one would make every session look empty."""
    if not column_names(database, table).issuperset(columns):
        raise OSError(UNKNOWN_SCHEMA)


def rows_stamp(table: str, *columns: str, newest: int = 0) -> str:
    """For `list_sessions`: what changes when `table` gains or loses rows of a session.

    That much comes from an index. Any column costs a page for each row, which adds up to the whole
    file, so `columns` are watched in the `newest` rows alone: those that a streaming reply rewrites.
    """
    own = f"FROM {table} WHERE session_id = listed.id"
    stamp = f"(SELECT count(*) || ' ' || max(rowid) {own})"
    if not columns:
        return stamp
    watched = " || ".join(f"quote({column})" for column in columns)
    last = f"SELECT rowid {own} ORDER BY rowid DESC LIMIT {newest}"
    return f"{stamp}, (SELECT group_concat({watched}) FROM {table} WHERE rowid IN ({last}))"


def rows_of(table: str) -> str:
    """For `with_digests`. The inner query spares SQLite from sorting the rows themselves."""
    own = f"SELECT rowid FROM {table} WHERE session_id = ?"
    return f"SELECT * FROM {table} WHERE rowid IN ({own}) ORDER BY rowid DESC"


def with_digests(database: sqlite3.Connection, members: list[Member], *queries: str) -> list[Member]:
    """Stamps the latest sessions with all that `queries` give for their keys, so that any edit shows."""
    digests: dict[str, int] = {}
    room = DIGESTED_BYTES
    decode, database.text_factory = database.text_factory, bytes
    for member in sorted(members, key=lambda one: (one.modified, one.key), reverse=True):
        digest = xxh3_64()
        for row in (row for query in queries for row in database.execute(query, (member.key,))):
            # Later versions of the encoding depend on which values are the same object.
            digest.update(packed := marshal.dumps(row, 2))
            if (room := room - len(packed) - _BYTES_PER_ROW) < 0:
                break
        # Part of a session would get another digest whenever a later one grew.
        if room >= 0 or not digests:
            digests[member.key] = digest.intdigest()
        if room < 0:
            break
    database.text_factory = decode
    return [one._replace(stamp=(*one.stamp, digests.get(one.key))) for one in members]


def list_sessions(
    database: sqlite3.Connection, table: str, time: str, columns: Sequence[str], stamps: Sequence[str] = ()
) -> list[Member]:
    """Each is stamped with its `time`, those `columns` that this version has, and the SQL in `stamps`."""
    present = column_names(database, table)
    if "id" not in present:
        raise OSError(UNKNOWN_SCHEMA)
    values = ", ".join([*(name if name in present else "NULL" for name in (time, *columns)), *stamps])
    return as_members(database.execute(f"SELECT id, {values} FROM {table} AS listed"))


def as_members(rows: Iterable[tuple[Any, ...]]) -> list[Member]:
    """From rows of a key, a time, and whatever else belongs in the stamp."""
    return [Member(row[0], row[1:], parse_time(row[1]) or 0) for row in rows if as_text(row[0])]


def session_row(database: sqlite3.Connection, table: str, columns: Sequence[str], key: str) -> Record:
    """Raises `OSError` if the agent has deleted it since it was listed."""
    for row in select(database, table, columns, "WHERE id = ?", key):
        return row
    raise OSError("the session was deleted while it was being read")
