"""The lines of the neutral format."""

import errno
import os
from typing import Any

from dejatui.model import FileAction, Role, Tokens
from dejatui.sources.base import Facts
from dejatui.sources.conversation import output_text
from dejatui.sources.documents import embedded
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.patches import Change, change, marked, replacement, unified_hunks
from dejatui.sources.recorder import Recorder
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_integer, as_record, as_text, text_parts

VERSION = 1
VERSION_KEY = "dejatui"
HEADER_TEXTS = ("id", "folder", "title", "branch", "model", "parent")
SPEAKERS: dict[str, Role] = {role: role for role in ("user", "assistant", "thinking", "system")}


class CustomParser:
    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.recorder = Recorder(state and state["recorder"])
        self._tokens = TokenSums(state and state["tokens"])
        self._header: Record = state["header"] if state else {}
        self._path = path

    def state(self) -> dict[str, Any]:
        return {"recorder": self.recorder.state(), "tokens": self._tokens.state(), "header": self._header}

    def facts(self) -> Facts:
        header = self._header
        return Facts(
            session_id=header.get("id") or printable_path(os.path.splitext(os.path.basename(self._path))[0]),
            cwd=header.get("folder"),
            title=header.get("title"),
            branch=header.get("branch"),
            model=header.get("model"),
            subagent=header.get("subagent", False),
            parent_id=header.get("parent"),
            usage=self._tokens.by_model(),
        )

    def feed(self, record: Record) -> None:
        if VERSION_KEY in record:
            self._feed_header(record)
            return
        recorder, role = self.recorder, as_text(record.get("role")).strip().lower()
        recorder.time = parse_time(record.get("time"))
        recorder.replayed = record.get("replayed") is True
        if model := as_text(record.get("model")):
            self._header["model"] = model
        if not recorder.replayed:
            counts = map(as_record(record.get("tokens")).get, Tokens._fields)
            self._tokens.add(self._header.get("model"), *map(_whole_number, counts))
        text = "\n".join(text_parts(record.get("text") or record.get("content")))
        call_id, output = _label(record.get("call")), output_text(record.get("output"))
        if role in SPEAKERS:
            recorder.say(SPEAKERS[role], text)
        elif role == "output":
            self._conclude(recorder.close(call_id)[0], text or output, record)
        elif (position := self._call(role, call_id, text, record)) is None:
            recorder.say("system", text)
        elif role == "edit" and not call_id:
            self._conclude(position, output, record, otherwise=True)
        elif any(record.get(key) is not None for key in ("output", "ok", "exit_code")):
            self._conclude(position, output, record)

    def _feed_header(self, record: Record) -> None:
        version = _whole_number(record[VERSION_KEY])
        if version is None or version < 1:
            raise OSError(
                errno.EINVAL, f'The header\'s "{VERSION_KEY}" must be the number {VERSION}', self._path
            )
        if version > VERSION:
            reason = f"It is in format {version}, and this dejatui reads format {VERSION}. Upgrade dejatui"
            raise OSError(errno.EINVAL, reason, self._path)
        given: Record = {key: text for key in HEADER_TEXTS if (text := _label(record.get(key)))}
        if type(record.get("subagent")) is bool:
            given["subagent"] = record["subagent"]
        if self.recorder.position:
            # Messages may be stored under the earlier id already.
            given.pop("id", None)
        self._header |= given

    def _call(self, role: str, call_id: str, text: str, record: Record) -> int | None:
        """Its position, or None if the line is no call or lacks what its role needs."""
        recorder, folder = self.recorder, self._header.get("folder")
        name, path = as_text(record.get("name")) or role, as_text(record.get("path"))
        if role == "command" and text.strip():
            return recorder.command(name, call_id, text)
        if role == "edit" and path:
            return recorder.edit(name, call_id, [_change(record, resolve(path, folder), folder)])
        if role == "read" and path:
            return recorder.read(name, call_id, resolve(path, folder))
        if role == "tool":
            return recorder.other(name, call_id, [text or None, record.get("arguments")])
        return None

    def _conclude(
        self, position: int | None, output: str, record: Record, otherwise: bool | None = None
    ) -> None:
        exit_code, ok = _whole_number(record.get("exit_code")), record.get("ok")
        if type(ok) is not bool:
            ok = otherwise if exit_code is None else exit_code == 0
        self.recorder.result(position, output, ok, exit_code)


def _label(value: object) -> str:
    """Ids are as often numbers as they are text."""
    return str(value) if type(value) is int else as_text(value)


def _whole_number(value: object) -> int | None:
    """Scripts that write this format give `2.0` and `"2"` as readily as `2`."""
    number = embedded(value)
    return as_integer(int(number) if type(number) is float and number.is_integer() else number)


def _change(record: Record, path: str, folder: str | None) -> Change:
    action: FileAction = "delete" if record.get("deleted") is True else "edit"
    if type(content := record.get("content")) is str:
        action, diff = "write", marked("+", content)
    else:
        diff = unified_hunks(as_text(record.get("diff")))
        diff = diff or replacement(as_text(record.get("old")), as_text(record.get("new")))
    moved_to = as_text(record.get("moved_to"))
    return change(action, path, diff, resolve(moved_to, folder) if moved_to else None)
