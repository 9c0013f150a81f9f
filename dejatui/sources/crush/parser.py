"""Reads the sessions in one project's Crush database."""

import os
from collections.abc import Iterator
from contextlib import suppress

from dejatui.model import Role
from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.calls import named_path
from dejatui.sources.conversation import Conversation
from dejatui.sources.crush import projects
from dejatui.sources.database import select
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.exit_codes import succeeded
from dejatui.sources.files import printable_path
from dejatui.sources.patches import change, unified_hunks
from dejatui.sources.session_tables import (
    list_sessions,
    require,
    rows_of,
    rows_stamp,
    session_row,
    snapshot,
    with_digests,
)
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text
from dejatui.sources.whole import whole_batches

SESSION = ("title", "parent_session_id", "prompt_tokens", "completion_tokens", "summary_message_id")
MESSAGE = ("id", "role", "parts", "model", "created_at", "is_summary_message")
PLACEHOLDERS = ("New Session", "Untitled Session", "New Agent Session")
ROLES: dict[object, Role] = {"user": "user", "assistant": "assistant"}
ABORTED = "Command was aborted before completion"


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, _):
        require(database, "messages", "session_id", "role", "parts")
        # Times are whole seconds, in which a streaming reply is rewritten many times.
        rows = rows_stamp("messages", "updated_at", "length(parts)", newest=4)
        listed = list_sessions(database, "sessions", "updated_at", SESSION, [rows])
        chats = [member for member in listed if not member.key.startswith("title-")]
        return with_digests(database, chats, rows_of("messages"))


def read_member(path: str, key: str) -> Iterator[Batch]:
    talk, model, skipped = _Crush(_working_folder(path)), None, 0
    with snapshot(path) as (database, _):
        session = session_row(database, "sessions", SESSION, key)
        for row in select(
            database, "messages", MESSAGE, "WHERE session_id = ? ORDER BY created_at, rowid", key
        ):
            talk.recorder.time = parse_time(row["created_at"])
            model = as_text(row["model"]) or model
            is_summary = row["is_summary_message"] == 1 or row["id"] == session["summary_message_id"]
            role = "system" if is_summary else ROLES.get(row["role"], "system")
            parts = embedded(row["parts"])
            skipped += type(parts) is not list
            for part in map(as_record, as_list(parts)):
                talk.part(role, part.get("type"), as_record(part.get("data")))
    usage = TokenSums()
    usage.add(model, session["prompt_tokens"], session["completion_tokens"])
    title, parent = as_text(session["title"]), as_text(session["parent_session_id"])
    facts = Facts(
        key,
        talk.folder,
        None if title in PLACEHOLDERS else title or None,
        model=model,
        subagent=bool(parent),
        parent_id=parent or None,
        usage=usage.by_model(),
    )
    return whole_batches(talk.recorder, facts, skipped)


def _working_folder(path: str) -> str | None:
    # The scan reports a damaged list, and a database that the settings name can do without it.
    with suppress(OSError):
        if listed := projects().get(path):
            return listed.encode(errors="replace").decode()
    project, data = os.path.split(os.path.dirname(path))
    return printable_path(project) if data == ".crush" else None


class _Crush(Conversation):
    def __init__(self, folder: str | None) -> None:
        super().__init__(folder=folder)
        self._written: dict[str, str] = {}
        """The file of each `write` call, whose result has a diff but no usable path."""

    def part(self, role: Role, kind: object, data: Record) -> None:
        if kind == "text":
            self.say(role, data.get("text"))
        elif kind == "reasoning":
            self.say("thinking", data.get("thinking"))
        elif kind == "tool_call" and (
            data.get("finished") is not False or embedded_record(data.get("input"))
        ):
            self.call(data.get("name"), data.get("id"), data.get("input"))
            if data.get("name") == "write":
                path = named_path(embedded_record(data.get("input")), self.folder)
                self._written[as_text(data.get("id"))] = path
        elif kind == "tool_result":
            self._tool_result(data)
        elif kind == "shell_command" and (command := as_text(data.get("command")).strip()):
            position = self.recorder.command("shell", "", command)
            code = as_integer(data.get("exit_code"))
            self.recorder.result(position, as_text(data.get("output")), succeeded(code), code)
        elif kind == "finish" and data.get("reason") == "error":
            self.say("system", f"{as_text(data.get('message'))}\n{as_text(data.get('details'))}".strip())

    def _tool_result(self, data: Record) -> None:
        call_id, text = as_text(data.get("tool_call_id")), as_text(data.get("content"))
        metadata = embedded_record(data.get("metadata"))
        ok: bool | None = data.get("is_error") is not True
        if "start_time" in metadata and ABORTED in text:
            ok = False
        elif ok and metadata.get("background") is True:
            ok = None
        path, diff = self._written.pop(call_id, ""), unified_hunks(as_text(metadata.get("diff")))
        self.result(call_id, text, ok, applied=[change("write", path, diff)] if path and diff else ())
