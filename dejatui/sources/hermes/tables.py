"""Reads the sessions in one profile's Hermes database."""

import sqlite3
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.database import column_names, select
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.hermes.messages import SUMMARIES, HermesConversation
from dejatui.sources.session_tables import (
    as_members,
    list_sessions,
    require,
    rows_of,
    rows_stamp,
    snapshot,
    with_digests,
)
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
FOLDERS = ("cwd", "git_repo_root")
SESSION = ("title", "source", "model", "parent_session_id", *FOLDERS, "git_branch", *TOKENS)
MESSAGE = (
    *("role", "content", "tool_calls", "tool_call_id", "timestamp"),
    *("reasoning", "reasoning_content", "active", "compacted"),
)
HANDOVERS = ("compression", "branched", "session_reset", "session_switch", "new_session")
"""Why a session ended, when its child carries on in its place."""
BURST = 10
"""Milliseconds. A compaction writes all its rows in less."""


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, tables):
        require(database, "messages", "session_id", "role", "content", "timestamp")
        described = {}
        if "sessions" in tables:
            columns = (*SESSION, "message_count", "rewind_count")
            described = {
                one.key: one.stamp for one in list_sessions(database, "sessions", "started_at", columns)
            }
        # An undo clears `active` from the end. The sessions come from the messages, as some have no row.
        watched = ["active"] if "active" in column_names(database, "messages") else []
        rows = database.execute(
            f"SELECT id, (SELECT timestamp FROM messages WHERE rowid = last), "
            f"{rows_stamp('messages', *watched, newest=8)} "
            "FROM (SELECT session_id AS id, max(rowid) AS last FROM messages GROUP BY session_id) AS listed"
        )
        listed = as_members(row + described.get(row[0], ()) for row in rows)
        return with_digests(database, listed, rows_of("messages"))


def read_member(path: str, key: str) -> Iterator[Batch]:
    with snapshot(path) as (database, tables):
        columns = (*SESSION, "started_at", "model_config")
        found = (
            select(database, "sessions", columns, "WHERE id = ?", key) if "sessions" in tables else iter(())
        )
        session: Record = next(found, {})
        parent = as_text(session.get("parent_session_id"))
        marks = embedded_record(session.get("model_config"))
        subagent = _is_subagent(database, session, marks)
        rows = _once_each(
            [*select(database, "messages", MESSAGE, "WHERE session_id = ? ORDER BY rowid", key)]
        )
        folder = first_text(session, FOLDERS)
        if subagent and not folder:
            folder = first_text(
                next(select(database, "sessions", FOLDERS, "WHERE id = ?", parent), {}), FOLDERS
            )
    talk = HermesConversation(folder or None)
    inherits = parent and not subagent and "_reset_from" not in marks
    _record(talk, rows, (parse_time(session.get("started_at")) or 0) if inherits else 0)
    model, usage = as_text(session.get("model")) or None, TokenSums()
    usage.add_fields(model, session, TOKENS)
    facts = Facts(
        key,
        talk.folder,
        as_text(session.get("title")) or None,
        as_text(session.get("git_branch")) or None,
        model,
        subagent,
        parent or None,
        usage=usage.by_model(),
        generation=2,
    )
    return whole_batches(talk.recorder, facts)


def _is_subagent(database: sqlite3.Connection, session: Record, marks: Record) -> bool:
    if session.get("source") == "subagent" or "_delegate_from" in marks:
        return True
    parent = session.get("parent_session_id")
    if not parent or "_branched_from" in marks or "_reset_from" in marks:
        return False
    # Older builds mark nothing on the child.
    if "end_reason" not in column_names(database, "sessions"):
        return False
    parents = select(database, "sessions", ("end_reason",), "WHERE id = ?", parent)
    return any(row["end_reason"] not in HANDOVERS for row in parents)


def _is_undone(row: Record) -> bool:
    return bool(row["active"] == 0 and row["compacted"] == 0)


def _moment(row: Record) -> int:
    return (parse_time(row["timestamp"]) or 0) // BURST


def _once_each(rows: list[Record]) -> list[Record]:
    """Compaction retires rows and inserts again those it keeps, sometimes with their output cut.

    A copy has the time of its original, or that of the summary.
    """
    summaries = [_moment(row) for row in rows if as_text(row["content"]).startswith(SUMMARIES)]
    compactions = {moment + step for moment in summaries if moment for step in (-1, 0, 1)}
    kept: list[Record] = []
    retired: dict[object, Record] = {}
    for row in rows:
        if not retired and row["active"] != 0:
            kept.append(row)
            continue
        calls = [as_text(as_record(call).get("id")) for call in as_list(embedded(row["tool_calls"]))]
        said = (row["role"], row["tool_call_id"] or row["content"], *calls)
        restamped = _moment(row) in compactions
        if original := retired.get(said if restamped else (said, row["timestamp"])):
            if not _is_undone(row):
                original["compacted"] = 1
            retired[said, row["timestamp"]] = original
            continue
        if row["active"] == 0:
            retired[said] = retired[said, row["timestamp"]] = row
        kept.append(row)
    return kept


def _record(talk: HermesConversation, rows: list[Record], forked_at: int) -> None:
    recorder, undone_from = talk.recorder, None
    for row in rows:
        if not _is_undone(row) and undone_from is not None:
            recorder.withdraw(undone_from)
            undone_from = None
        elif _is_undone(row) and undone_from is None:
            undone_from = recorder.position
        time = recorder.time = parse_time(row["timestamp"])
        recorder.replayed = bool(time and time < forked_at)
        if not recorder.replayed:
            forked_at = 0
        talk.message(row)
    if undone_from is not None:
        recorder.withdraw(undone_from)
