"""OpenClaw's database. It also holds sign-ins, in tables that nothing here names."""

import os
import sqlite3
from collections.abc import Iterable, Iterator

from dejatui.sources.base import Batch, Member
from dejatui.sources.database import column_names, select
from dejatui.sources.documents import decompress, embedded_record, read_bytes
from dejatui.sources.openclaw.listing import TITLE_KEYS, is_subagent
from dejatui.sources.openclaw.parser import OpenClawParser
from dejatui.sources.session_tables import as_members, snapshot, with_digests
from dejatui.sources.values import Record, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

GENERATION = 1
EVENTS, NODES, REWRITES = "transcript_events", "session_nodes", "transcript_rewrite_watermarks"
ARCHIVES, COLD = "session_transcript_archives", "session_transcript_cold_archives"
OF_SESSION = "WHERE session_id = ?"


def _windows_table(tables: set[str]) -> str:
    for name in ("session_windows", "sessions"):
        if {name, EVENTS} <= tables:
            return name
    raise OSError("it has no table of transcripts, so its schema is newer or unknown")


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, tables):
        windows = _windows_table(tables)
        present = column_names(database, windows)
        stamps = [
            f"w.{name}" if name in present else "NULL"
            for name in ("updated_at", "transcript_updated_at", "display_name", "session_key")
        ]
        own = "WHERE session_id = w.session_id"
        stamps.append(f"(SELECT max(seq) FROM {EVENTS} {own})")
        stamps += [f"(SELECT generation FROM {table} {own})" for table in (REWRITES, COLD) if table in tables]
        if NODES in tables:
            stamps.append(
                f"(SELECT json_extract(entry_json, '$.label', '$.displayName') FROM {NODES} "
                "WHERE session_key = w.session_key AND json_valid(entry_json))"
            )
        rows = database.execute(f"SELECT w.session_id, {', '.join(stamps)} FROM {windows} w").fetchall()
        if ARCHIVES in tables:
            rows += database.execute(
                f"SELECT session_id, max(created_at) FROM {ARCHIVES} "
                f"WHERE session_id NOT IN (SELECT session_id FROM {windows}) GROUP BY session_id"
            )
        events = f"SELECT * FROM {EVENTS} {OF_SESSION} ORDER BY seq DESC"
        return with_digests(database, as_members(rows), events)


class _MemberParser(OpenClawParser):
    def __init__(self, path: str, entries: list[Record]) -> None:
        super().__init__(path, None)
        self._entries = entries

    def records(self) -> Iterable[Record]:
        return self._entries


def read_member(path: str, session: str) -> Iterator[Batch]:
    with snapshot(path) as (database, tables):
        columns = ("session_key", "display_name", "model", "parent_session_key", "spawned_by")
        window = next(select(database, _windows_table(tables), columns, OF_SESSION, session), {})
        key = as_text(window.get("session_key"))
        node = _node(database, key)
        parent = _node(database, first_text(window, ("spawned_by", "parent_session_key")))
        entries = _cold_entries(database, path, session) if COLD in tables else []
        entries += _live_entries(database, session)
        if not window and ARCHIVES in tables:
            entries += _archived_entries(database, session)
    if entries and not any(entries):
        raise OSError("none of the session's entries could be read, so their format is newer or unknown")
    parser = _MemberParser(path, entries)
    if is_subagent(key):
        parser.subagent, parser.started_by = True, as_text(parent.get("current_session_id")) or None
    for entry in entries:
        parser.feed(entry)
    noted = embedded_record(node.get("entry_json")) if node.get("current_session_id") == session else {}
    facts = parser.facts()._replace(
        session_id=session,
        title=first_text(noted, TITLE_KEYS) or as_text(window.get("display_name")) or parser.title,
        model=parser.model or as_text(window.get("model")) or None,
        generation=GENERATION,
    )
    return whole_batches(parser.recorder, facts, entries.count({}))


def current_key(path: str, session: str) -> str:
    with snapshot(path) as (database, tables):
        window = next(select(database, _windows_table(tables), ["session_key"], OF_SESSION, session), {})
        key = as_text(window.get("session_key"))
        return key if NODES not in tables or _node(database, key).get("current_session_id") == session else ""


def _node(database: sqlite3.Connection, key: str) -> Record:
    if not key or not column_names(database, NODES):
        return {}
    return next(
        select(database, NODES, ("current_session_id", "entry_json"), "WHERE session_key = ?", key), {}
    )


def _live_entries(database: sqlite3.Connection, session: str) -> list[Record]:
    """A damaged row gives an empty entry."""
    rows = select(database, EVENTS, ("event_json", "event_zstd"), OF_SESSION + " ORDER BY seq", session)
    return list(map(_entry, rows))


def _entry(row: Record) -> Record:
    try:
        return embedded_record(row["event_json"] or _unpacked(row["event_zstd"]))
    except OSError:
        return {}


def _archived_entries(database: sqlite3.Connection, session: str) -> list[Record]:
    newest = OF_SESSION + " ORDER BY created_at DESC LIMIT 1"
    row = next(select(database, ARCHIVES, ("encoding", "archive_blob"), newest, session), {})
    blob = row.get("archive_blob")
    return _lines(_unpacked(blob) if row.get("encoding") == "zstd" else blob)


def _cold_entries(database: sqlite3.Connection, path: str, session: str) -> list[Record]:
    row = next(select(database, COLD, ("archive_name", "archive_blob"), OF_SESSION, session), None)
    if row is None:
        return []
    name = os.path.basename(as_text(row["archive_name"]))
    folder = os.path.join(os.path.dirname(os.path.dirname(path)), "sessions", "cold")
    lines = _lines(_unpacked(row["archive_blob"] or read_bytes(os.path.join(folder, name))))
    # The rows of several tables are packed together, and only those of events matter.
    rows = (as_record(line.get("row")) or line for line in lines)
    entries = [
        embedded_record(row.get("event_json", row)) for row in rows if row.keys() & {"event_json", "type"}
    ]
    if not entries:
        raise OSError("the session's cold archive is in a newer or unknown format")
    return entries


def _unpacked(blob: object) -> bytes:
    return decompress(blob) if type(blob) is bytes else b""


def _lines(content: object) -> list[Record]:
    return [embedded_record(line) for line in content.split(b"\n") if line] if type(content) is bytes else []
