"""The database of a community CLI that shares Grok Build's folder."""

import sqlite3
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.conversation import Conversation
from dejatui.sources.database import column_names, open_read_only, select
from dejatui.sources.documents import embedded_record
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches


def _check_schema(database: sqlite3.Connection) -> None:
    if not {"session_id", "seq", "message_json"} <= column_names(database, "messages"):
        raise OSError("it has no table of messages, so its schema is newer or unknown")


def members(path: str) -> list[Member]:
    with open_read_only(path) as database:
        _check_schema(database)
        own = "FROM messages WHERE session_id = s.id"
        rows = database.execute(
            f"SELECT id, (SELECT created_at {own} ORDER BY seq DESC LIMIT 1), (SELECT count(*) {own}), "
            "title, cwd_last FROM sessions s"
        ).fetchall()
    return [Member(key, tuple(stamp), parse_time(stamp[0]) or 0) for key, *stamp in rows if as_text(key)]


class _Talk(Conversation):
    def result_block(self, block: Record) -> None:
        """A tool's answer is wrapped in a note of its type."""
        output = block.get("output", block.get("result"))
        wrapper = as_record(output)
        value = wrapper.get("value", output)
        answer = as_record(value)
        failed = answer.get("success") is False or as_text(wrapper.get("type")).startswith("error")
        text = "\n".join(
            dict.fromkeys(filter(None, (as_text(answer.get(key)) for key in ("output", "error"))))
        )
        self.result(first_text(block, ("toolCallId", "tool_use_id")), text or value, not failed)


def read_member(path: str, key: str) -> Iterator[Batch]:
    skipped = 0
    with open_read_only(path) as database:
        _check_schema(database)
        session = next(select(database, "sessions", ("title", "cwd_last", "model"), "WHERE id = ?", key), {})
        talk = _Talk(folder=as_text(session.get("cwd_last")) or None)
        columns = ("role", "message_json", "created_at")
        for row in select(database, "messages", columns, "WHERE session_id = ? ORDER BY seq", key):
            message = embedded_record(row["message_json"])
            skipped += not message
            talk.recorder.time = parse_time(row["created_at"])
            role = row["role"]
            talk.blocks(role if role in ("user", "assistant") else "system", message.get("content"))
    title, model = as_text(session.get("title")) or None, as_text(session.get("model")) or None
    return whole_batches(talk.recorder, Facts(key, talk.folder, title, model=model), skipped)
