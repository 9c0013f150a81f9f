"""Lists and finds the sessions of a database that has a row for each, and more rows for their messages."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dejatui.sources.base import Member
from dejatui.sources.database import column_names, open_read_only, select, table_names
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record

UNKNOWN_SCHEMA = "its tables are not ones that this version knows"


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


def list_sessions(
    database: sqlite3.Connection, table: str, time: str, columns: Sequence[str], stamps: Sequence[str] = ()
) -> list[Member]:
    """Each is stamped with its `time`, those `columns` that this version has, and the SQL in `stamps`."""
    present = column_names(database, table)
    if "id" not in present:
        raise OSError(UNKNOWN_SCHEMA)
    values = ", ".join([*(name if name in present else "NULL" for name in (time, *columns)), *stamps])
    return [
        Member(row[0], row[1:], parse_time(row[1]) or 0)
        for row in database.execute(f"SELECT id, {values} FROM {table} AS listed")
        if row[0] and type(row[0]) is str
    ]


def session_row(database: sqlite3.Connection, table: str, columns: Sequence[str], key: str) -> Record:
    """Raises `OSError` if the agent has deleted it since it was listed."""
    for row in select(database, table, columns, "WHERE id = ?", key):
        return row
    raise OSError("the session was deleted while it was being read")
