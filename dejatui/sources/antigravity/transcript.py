"""The steps of a transcript. Calls have no ids, so a result goes to the first waiting call that it suits."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dejatui.sources.calls import named_path
from dejatui.sources.conversation import Conversation
from dejatui.sources.patches import Change, change, unified_hunks
from dejatui.sources.recorder import MAX_OPEN_CALLS
from dejatui.sources.repair import decode
from dejatui.sources.tags import inside, without
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text

INJECTED_TAGS = ("ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
OUTCOMES = {"DONE": True, "ERROR": False, "CANCELED": False, "INVALID": False, "INTERRUPTED": False}
ANSWERED_TOOLS = {
    "RUN_COMMAND": ("run_command",),
    "VIEW_FILE": ("view_file",),
    "LIST_DIRECTORY": ("list_dir",),
    "GREP_SEARCH": ("grep_search",),
    "SEARCH_WEB": ("search_web",),
    "CODE_ACTION": ("write_to_file", "write_file", "replace_file_content", "multi_replace_file_content"),
}
STATUS_MARGIN = 600

_TIMES = re.compile(r"\A(?:(?:Created|Completed) At: .*\n?)+")
_STATUS = re.compile(
    r"(?:failed with exit code:|command exited with code) (-?[0-9]{1,10})|completed successfully"
)
_MODEL = re.compile(r"`Model Selection` from .{1,100}? to (.{1,100}?)\.(?:\s|$)")
_ARTIFACT_COMMENT = re.compile(r"^Comments on artifact URI:.*", re.MULTILINE)


class Steps:
    """Steps can be written out of order, and again when their status changes."""

    def __init__(self) -> None:
        self._runs: list[dict[tuple[int, int], Record]] = [{}]
        self._index = 0

    def add(self, step: Record) -> None:
        run, index = self._runs[-1], as_integer(step.get("step_index"))
        self._index = self._index if index is None else index
        key = (self._index, len(run) + 1 if index is None else 0)
        if key in run and any(run[key].get(name) != step.get(name) for name in ("type", "created_at")):
            # Another step under a number in use: the numbering has begun again.
            self._runs.append(run := {})
        run[key] = step

    def in_order(self) -> Iterator[Record]:
        return (run[key] for run in self._runs for key in sorted(run))


class _Waiting(NamedTuple):
    call_id: str
    tool: str
    path: str


class TranscriptTalk(Conversation):
    def __init__(self, folder: str | None) -> None:
        super().__init__(folder=folder)
        self.model: str | None = None
        self._waiting: list[_Waiting] = []

    def step(self, step: Record) -> None:
        source, kind, text = step.get("source"), as_text(step.get("type")), as_text(step.get("content"))
        self.recorder.time = parse_time(step.get("created_at")) or self.recorder.time
        if source == "USER_EXPLICIT" and kind in ("USER_INPUT", ""):
            self._waiting = []
            self.prompt(text)
        elif source == "USER_EXPLICIT":
            self.say("system", text)
        elif source == "MODEL" and kind in ("PLANNER_RESPONSE", ""):
            self.say("thinking", as_text(step.get("thinking")).strip())
            self.say("assistant", text)
            if calls := list(filter(None, map(as_record, as_list(step.get("tool_calls"))))):
                self._waiting = list(map(self._call, calls))
        elif source == "MODEL":
            self._output(kind, text, OUTCOMES.get(as_text(step.get("status"))))
        elif kind == "ERROR_MESSAGE" and self._waiting:
            self._output(kind, text or as_text(step.get("error")), False)

    def prompt(self, text: str) -> None:
        if chosen := _MODEL.search(inside(text, "USER_SETTINGS_CHANGE") or ""):
            self.model = chosen[1]
        text = without(text, *INJECTED_TAGS)
        # A long prompt can be cut before its closing tag.
        request = inside(text, "USER_REQUEST")
        request = text.removeprefix("<USER_REQUEST>") if request is None else request
        super().prompt(_ARTIFACT_COMMENT.sub("", request))

    def result(
        self,
        call_id: object,
        content: object,
        ok: bool | None = None,
        exit_code: int | None = None,
        applied: Sequence[Change] = (),
    ) -> None:
        text = _TIMES.sub("", as_text(content)).strip()
        kind = self.recorder.kind_of(as_text(call_id))
        if text.startswith("Encountered error"):
            ok = False
        elif kind == "command" and (status := _STATUS.search(text[:STATUS_MARGIN].partition("Output:")[0])):
            exit_code = int(status[1] or 0)
        super().result(call_id, text, ok, exit_code, applied)

    def _call(self, call: Record) -> _Waiting:
        arguments = {key: _argument(key, value) for key, value in as_record(call.get("args")).items()}
        # Calls that share an id count as a fork's copies, so the time keeps sessions apart.
        call_id = f"{self.recorder.time}-{self.recorder.position}"
        self.call(call.get("name"), call_id, arguments)
        return _Waiting(call_id, as_text(call.get("name")), named_path(arguments, self.folder))

    def _output(self, kind: str, text: str, ok: bool | None) -> None:
        tools = ANSWERED_TOOLS.get(kind)
        suited = [call for call in self._waiting[:MAX_OPEN_CALLS] if tools is None or call.tool in tools]
        if not suited:
            self.result("", text, ok)
            return
        named = (call for call in suited if tools and call.path and call.path in text[:STATUS_MARGIN])
        call = next(named, suited[0])
        self._waiting.remove(call)
        diff = unified_hunks(text.partition("[diff_block_start]\n")[2].partition("[diff_block_end]")[0])
        applied = (
            [change("edit", call.path, diff)] if call.path and "[diff_block_end]" in text and diff else []
        )
        self.result(call.call_id, text, ok, applied=applied)


def _argument(key: str, value: object) -> object:
    """Values are JSON text, perhaps cut short. A file's content that is itself JSON must stay text."""
    if type(value) is not str:
        return value
    if key == "ReplacementChunks":
        return decode(value) or value
    if value.startswith('"'):
        for whole in (value, value + '"'):
            if type(decoded := decode(whole)) is str:
                return decoded
    return value
