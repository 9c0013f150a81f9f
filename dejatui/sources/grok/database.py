"""The database of a community CLI that shares Grok Build's folder."""

from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.conversation import Conversation
from dejatui.sources.database import open_read_only, select
from dejatui.sources.documents import embedded_record
from dejatui.sources.session_tables import as_members, require, rows_of, with_digests
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

REQUIRED = ("session_id", "seq", "message_json")


def members(path: str) -> list[Member]:
    with open_read_only(path) as database:
        require(database, "messages", *REQUIRED)
        own = "FROM messages WHERE session_id = s.id"
        rows = database.execute(
            f"SELECT id, (SELECT created_at {own} ORDER BY seq DESC LIMIT 1), (SELECT count(*) {own}), "
            "title, cwd_last FROM sessions s"
        ).fetchall()
        return with_digests(database, as_members(rows), rows_of("messages"))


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
        require(database, "messages", *REQUIRED)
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
