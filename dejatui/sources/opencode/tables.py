"""Reads opencode's database: the tables of 1.x, those of 2.x, or both after an upgrade."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from dejatui.sources.base import Batch, Member
from dejatui.sources.database import column_names, select
from dejatui.sources.documents import embedded_record
from dejatui.sources.opencode.session import Header, OpencodeSession
from dejatui.sources.session_tables import (
    UNKNOWN_SCHEMA,
    list_sessions,
    require,
    rows_of,
    rows_stamp,
    snapshot,
    with_digests,
)
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_text

LAYOUTS = (("session_v2", "session_message", 2), ("session", "message", 1), ("session", "session_message", 1))
"""The table of sessions, that of their messages, and the generation. The first with messages is read."""
PART_TABLES = {"message": "part", "session_message": "session_part"}
HEADER = ("directory", "title", "time_created", "parent_id", "fork_session_id", "revert")
WATCHED_ROWS = {"message": 4, "part": 24, "session_message": 8, "session_part": 24}


def _layouts(database: sqlite3.Connection, tables: set[str]) -> list[tuple[str, str, int]]:
    layouts = [layout for layout in LAYOUTS if tables.issuperset(layout[:2])]
    # Tables that an upgrade left behind must not pass for the whole store.
    newer = any(name.startswith("session_v") and name[9:].isdigit() for name in tables - {"session_v2"})
    if newer or not layouts or ("session_v2" in tables and "session_message" not in tables):
        raise OSError(UNKNOWN_SCHEMA)
    for _, messages, _ in layouts:
        require(database, messages, "id", "session_id", "data")
    return layouts


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, tables):
        stamps: dict[str, list[str]] = defaultdict(list)
        contents = []
        for sessions, messages, _ in _layouts(database, tables):
            for table in (messages, PART_TABLES[messages]):
                if table in tables:
                    stamps[sessions].append(rows_stamp(table, "time_updated", newest=WATCHED_ROWS[table]))
                    contents.append(rows_of(table))
        # Where opencode counts each session's events, this shows a change to an old row as well.
        counted = {"aggregate_id", "seq"} <= column_names(database, "event_sequence")
        events = ["(SELECT seq FROM event_sequence WHERE aggregate_id = listed.id)"] * counted
        found: dict[str, Member] = {}
        for sessions, own in stamps.items():
            for member in list_sessions(database, sessions, "time_updated", HEADER, own + events):
                newer = found.get(member.key)
                found[member.key] = newer._replace(stamp=newer.stamp + member.stamp) if newer else member
        return with_digests(database, list(found.values()), *contents)


def read_member(path: str, key: str) -> Iterator[Batch]:
    with snapshot(path) as (database, tables):
        chosen = None
        for sessions, messages, generation in _layouts(database, tables):
            for row in select(database, sessions, HEADER, "WHERE id = ?", key):
                session = OpencodeSession(_header(key, row))
                if messages == "message":
                    _read_messages_and_parts(database, session)
                else:
                    _read_typed_messages(database, session, "session_part" in tables)
                if session.recorder.position:
                    return session.batches(generation)
                chosen = chosen or session.batches(generation)
    if chosen is None:
        raise OSError("the session was deleted while it was being read")
    return chosen


def _header(key: str, row: Record) -> Header:
    return Header(
        id=key,
        directory=as_text(row["directory"]),
        title=as_text(row["title"]),
        created=parse_time(row["time_created"]),
        parent=as_text(row["parent_id"]),
        revert=embedded_record(row["revert"]),
        forked_from=as_text(row["fork_session_id"]),
    )


def _read_messages_and_parts(database: sqlite3.Connection, session: OpencodeSession) -> None:
    messages = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    own_parts = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
    for key, time, data in database.execute(messages, (session.header.id,)):
        parts = [(as_text(part), session.decoded(text)) for part, text in database.execute(own_parts, (key,))]
        session.message_with_parts(as_text(key), session.decoded(data), parts, parse_time(time))


def _read_typed_messages(database: sqlite3.Connection, session: OpencodeSession, has_parts: bool) -> None:
    order = "seq" if "seq" in column_names(database, "session_message") else "time_created, id"
    messages = (
        f"SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY {order}"
    )
    own_parts = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
    for key, kind, time, data in database.execute(messages, (session.header.id,)):
        message = session.decoded(data)
        # Content that was moved to rows of its own overrules whatever the message still holds.
        if has_parts and (
            parts := [session.decoded(text) for (text,) in database.execute(own_parts, (key,))]
        ):
            message["content"] = parts
        session.typed_message(as_text(key), as_text(kind), message, parse_time(time))
