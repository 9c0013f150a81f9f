"""Copilot CLI's events."""

import os
import re
from typing import Any

from dejatui.sources.base import Facts
from dejatui.sources.calls import COMMON_TOOLS, as_command
from dejatui.sources.conversation import Conversation
from dejatui.sources.copilot import EVENTS, WORKSPACE
from dejatui.sources.copilot.usage import Usage
from dejatui.sources.documents import embedded, read_side_text
from dejatui.sources.files import printable_path
from dejatui.sources.recorder import Recorder
from dejatui.sources.remembering import Remembering
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, digest, first_text

NOTICES = {
    "session.error": "message",
    "session.compaction_complete": "summaryContent",
    "session.task_complete": "summary",
}
"""And the field that holds the text."""
FORK_MARGIN = 250
"""Milliseconds by which a fork's copies, which keep their times, must predate its start."""

_FORKED_FROM = re.compile(r"Forked from .*?\(([0-9a-f-]{36})\) as ")


class CopilotParser(Conversation, Remembering):
    REMEMBERED = ("session_id", "cwd", "folder", "branch", "model", "parent_id", "copies_before", "thought")
    tools = COMMON_TOOLS | {"local_shell": as_command}

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        super().__init__(Recorder(state and state["recorder"]))
        self.session_id: str | None = None
        self.cwd: str | None = None
        """Where the session began. `folder` follows it when it moves."""
        self.branch: str | None = None
        self.model: str | None = None
        self.parent_id: str | None = None
        self.copies_before: int | None = None
        """The time before which an event is a copy, until one is not."""
        self.thought: int | None = None
        """The digest of the last reasoning, until its second copy comes."""
        self.usage = Usage(state and state["usage"])
        self.restore(state)
        folder, name = os.path.split(path)
        self._in_folder = name == EVENTS
        self._file_id = printable_path(
            os.path.basename(folder) if self._in_folder else name.removesuffix(".jsonl")
        )
        self._workspace = read_side_text(os.path.join(folder, WORKSPACE)) if self._in_folder else ""

    def state(self) -> dict[str, Any]:
        return self.remembered() | {"recorder": self.recorder.state(), "usage": self.usage.state()}

    def facts(self) -> Facts:
        return Facts(
            session_id=self.session_id or self._file_id or EVENTS,
            cwd=self.cwd or _scalar(self._workspace, "cwd"),
            title=_scalar(self._workspace, "name") or _scalar(self._workspace, "summary"),
            branch=self.branch,
            model=self.model,
            parent_id=self.parent_id,
            usage=self.usage.by_model(),
            generation=int(self._in_folder),
        )

    def feed(self, record: Record) -> None:
        kind, data = as_text(record.get("type")), as_record(record.get("data"))
        self._date(kind, parse_time(record.get("timestamp")))
        of_subagent = bool(record.get("agentId") or data.get("parentToolCallId"))
        if kind == "user.message":
            injected = data.get("source") not in (None, "", "user") or data.get("isAutopilotContinuation")
            self.say("system" if of_subagent or injected else "user", data.get("content"))
        elif kind == "assistant.message":
            self._reply(data, of_subagent)
        elif kind == "assistant.reasoning":
            self._think(as_text(data.get("content")), 1)
        elif kind in ("tool.execution_start", "tool.user_requested"):
            if as_text(data.get("toolCallId")) not in self.recorder.open_calls and "arguments" in data:
                self.call(data.get("toolName"), data.get("toolCallId"), data["arguments"])
        elif kind == "tool.execution_complete":
            self._complete(data)
        elif kind in NOTICES:
            self.say("system", data.get(NOTICES[kind]))
        elif kind == "session.usage_record":
            self.usage.add_request(as_record(data.get("usage")), self.recorder.replayed)
        elif not of_subagent:
            self._describe(kind, data)

    def _date(self, kind: str, time: int | None) -> None:
        self.recorder.time = time
        self.recorder.replayed = bool(time and self.copies_before and time < self.copies_before)
        if kind == "session.start" and time and not self.session_id:
            self.copies_before = time - FORK_MARGIN
        elif not self.recorder.replayed:
            self.copies_before = None

    def _describe(self, kind: str, data: Record) -> None:
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = as_record(data.get("context")) or data
            self.session_id = self.session_id or as_text(data.get("sessionId")) or None
            self.folder = as_text(context.get("cwd")) or self.folder
            self.cwd = self.cwd or self.folder
            self.branch = as_text(context.get("branch")) or self.branch
        elif kind == "session.shutdown":
            self.usage.add_exit(as_record(data.get("modelMetrics")), self.recorder.replayed)
        elif kind == "session.info" and (fork := _FORKED_FROM.match(as_text(data.get("message")))):
            self.parent_id = fork[1]
        if (model := first_text(data, ("newModel", "selectedModel", "chosenModel"))) not in ("", "auto"):
            self.model = model

    def _reply(self, data: Record, of_subagent: bool) -> None:
        model = as_text(data.get("model")) or self.model
        if not of_subagent:
            self.model = model
        if not self.recorder.replayed:
            self.usage.add_reply(model or "unknown", data.get("outputTokens"))
        self._think(as_text(data.get("reasoningText")), -1)
        self.say("assistant", data.get("content"))
        for request in filter(None, map(as_record, as_list(data.get("toolRequests")))):
            self.call(request.get("name"), request.get("toolCallId"), request.get("arguments"))

    def _think(self, text: str, form: int) -> None:
        """Reasoning can be both an event and a field of its reply. `form` is 1 for one, -1 for the other."""
        if text:
            mark = digest(text) * form
            self.thought = None if self.thought == -mark else mark
            if self.thought is not None:
                self.recorder.say("thinking", text)

    def _complete(self, data: Record) -> None:
        result, error, success = data.get("result"), data.get("error"), data.get("success")
        texts = (
            as_text(result) or first_text(as_record(result), ("content", "detailedContent")),
            as_text(error) or as_text(as_record(error).get("message")),
        )
        metrics = as_record(as_record(data.get("toolTelemetry")).get("metrics"))
        ok = success if type(success) is bool else None
        text = "\n".join(filter(None, dict.fromkeys(texts)))
        self.result(data.get("toolCallId"), text, ok, as_integer(metrics.get("exit_code")))


def _scalar(yaml: str, key: str) -> str | None:
    """A top-level string of the flat YAML that the CLI writes, on one line."""
    found = re.search(
        rf"^{key}:[ \t]*(?:[|>][+-]?\d?(?=\r?\n))?(.*(?:\n(?:[ \t].*|\r?$))*)", yaml, re.MULTILINE
    )
    value = " ".join(found[1].split()) if found else ""
    if value[:1] == '"':
        return as_text(embedded(value)) or value.strip('"') or None
    if value[:1] == "'":
        return value[1:-1].replace("''", "'") or None
    return None if value in ("", "null", "~") else value
