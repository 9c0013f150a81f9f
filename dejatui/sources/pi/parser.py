"""pi's entries, which omp and OpenClaw also write."""

import os
import re
from collections.abc import Iterable
from typing import Any

from dejatui.sources.base import Facts
from dejatui.sources.calls import named_path
from dejatui.sources.exit_codes import succeeded
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import read_records
from dejatui.sources.log_parser import LogParser
from dejatui.sources.patches import Change, change
from dejatui.sources.pi.diffs import applied_diff
from dejatui.sources.pi.tree import Tree
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_count, as_integer, as_record, as_text, first_text, text_parts

KNOWN_VERSION = 3
USAGE_FIELDS = ("input", "output", "cacheRead", "cacheWrite")
SPEAKING = ("message", "compaction", "branch_summary", "custom_message")

_STAMPED_NAME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9-]+Z_(.+)")
_SKILL = re.compile(r'<skill name="([^"\n]*)"[^>\n]*>(.*?)</skill>(.*)', re.DOTALL)


def id_in(path: str) -> str:
    """The id in a session's path, written on any system. An id is returned as it is."""
    stem = re.split(r"[/\\]", path)[-1].partition(".jsonl")[0]
    stamped = _STAMPED_NAME.fullmatch(stem)
    return stamped[1] if stamped else stem


class PiParser(LogParser):
    REMEMBERED: tuple[str, ...] = (
        *LogParser.REMEMBERED,
        "header_id",
        "parent_id",
        "forked_at",
        "title",
        "edited",
    )
    CONTEXT_TAGS: tuple[str, ...] = ("file",)
    marks_failed_commands = True
    has_many_roots = True
    """Whether a null parent begins the conversation again, as editing the first prompt does."""

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.header_id = ""
        self.parent_id: str | None = None
        self.forked_at: int | None = None
        """A fork's copies keep their times, so they are older than this."""
        self.title: str | None = None
        self.edited: dict[str, str] = {}
        """The file of each unanswered edit, which its result does not name."""
        super().__init__(state)
        self.path = path
        self.tree = Tree(state and state["tree"])
        self.ordinal = 0
        # A subagent's file lies in a folder that is named as its parent's file is.
        folders = reversed(printable_path(path).split(os.sep)[:-1])
        enclosing = next(filter(None, map(_STAMPED_NAME.fullmatch, folders)), None)
        self.started_by = enclosing[1] if enclosing else None
        self.subagent = bool(enclosing)

    def state(self) -> dict[str, Any]:
        self.edited = {call: path for call, path in self.edited.items() if call in self.recorder.open_calls}
        return super().state() | {"tree": self.tree.state()}

    def facts(self) -> Facts:
        self.refuse_unknown_format()
        name = printable_path(self.path)
        return Facts(
            session_id=self.header_id or id_in(name) or name,
            cwd=self.folder,
            title=self.title,
            model=self.model,
            subagent=self.subagent,
            parent_id=self.started_by or self.parent_id,
            usage=self.tokens.by_model(),
        )

    def records(self) -> Iterable[Record]:
        """All that `feed` was given, once more."""
        return read_records(self.path)

    def feed(self, record: Record) -> None:
        self.ordinal += 1
        kind = record.get("type")
        if kind == "session":
            self._feed_header(record)
            return
        node = self._parent_of(record)
        if kind in SPEAKING:
            if node != self.tree.leaf:
                self._turn_to(node)
            node = self.ordinal
            self._speak(node, record)
            self._count_tokens(record)
        else:
            self._stamp(record)
            self.feed_silent(kind, record)
        self.tree.name(as_text(record.get("id")), node)

    def _feed_header(self, header: Record) -> None:
        if self.header_id:
            return
        self.header_id = as_text(header.get("id"))
        self.folder = as_text(header.get("cwd")) or None
        self.title = as_text(header.get("title")).strip() or self.title
        self.newer_format = as_count(header.get("version")) > KNOWN_VERSION
        self.use_model(header.get("modelId"))
        if parent := first_text(header, ("parentSession", "branchedFrom")):
            self.parent_id = id_in(parent) or None
            self.forked_at = parse_time(header.get("timestamp"))

    def _parent_of(self, entry: Record) -> int:
        parent = entry.get("parentId", "")
        if (parent and type(parent) is str) or (parent is None and self.has_many_roots):
            return self.tree.find(parent)
        return self.tree.leaf

    def _turn_to(self, node: int) -> None:
        cut, abandoned = self.tree.turn_to(node)
        if cut is not None:
            self.recorder.withdraw(cut)
        # Going back to an abandoned branch is too rare to hold every entry in memory for.
        if wanted := set(abandoned):
            for ordinal, record in zip(range(1, abandoned[-1] + 1), self.records(), strict=False):
                if ordinal in wanted:
                    self._speak(ordinal, record)

    def _stamp(self, entry: Record) -> None:
        time = parse_time(entry.get("timestamp"))
        time = time or parse_time(as_record(entry.get("message")).get("timestamp"))
        self.recorder.time = time
        self.recorder.replayed = bool(time and self.forked_at and time < self.forked_at)

    def _speak(self, node: int, entry: Record) -> None:
        self.tree.add(node, self.recorder.position)
        self._stamp(entry)
        if entry.get("type") == "message":
            self.feed_message(as_record(entry.get("message")))
        else:
            self._say_injected(entry)

    def _count_tokens(self, entry: Record) -> None:
        holder = as_record(entry.get("message")) or entry
        if "usage" in holder:
            self.spend(holder.get("model"), holder["usage"], USAGE_FIELDS)

    def feed_silent(self, kind: object, entry: Record) -> None:
        if kind == "session_info":
            self.title = as_text(entry.get("name")).strip() or None
        elif kind == "model_change":
            self.use_model(entry.get("modelId") or as_text(entry.get("model")).split("/", 1)[-1])
        elif kind == "usage" or kind == "model_usage":
            self._count_tokens(entry)

    def feed_message(self, message: Record) -> None:
        role = message.get("role")
        if role == "assistant":
            self.use_model(message.get("model"))
            self.blocks("assistant", message.get("content"))
            self.say("system", message.get("errorMessage"))
        elif role == "toolResult":
            self._feed_result(message)
        elif role == "user" and self.is_typed(message):
            self.prompt("\n".join(text_parts(message.get("content"))))
        elif role == "bashExecution" or role == "pythonExecution":
            self._feed_execution(role.removesuffix("Execution"), message)
        elif role != "system":
            self._say_injected(message)

    def is_typed(self, message: Record) -> bool:
        return True

    def _say_injected(self, holder: Record) -> None:
        self.say("system", as_text(holder.get("summary")) or "\n".join(text_parts(holder.get("content"))))

    def prompt(self, text: str) -> None:
        if skill := _SKILL.match(text):
            self.say("user", f"/skill:{skill[1]} {skill[3].strip()}")
            self.say("system", skill[2].strip())
        else:
            super().prompt(text)

    def _feed_execution(self, tool: str, message: Record) -> None:
        """Something that the person ran directly."""
        line, code = first_text(message, ("command", "code")), as_integer(message.get("exitCode"))
        position = self.recorder.command(tool, "", line) if line.strip() else None
        ok = False if message.get("cancelled") is True else succeeded(code)
        self.recorder.result(position, as_text(message.get("output")), ok, code)

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        if tool == "edit":
            self.edited[as_text(call_id)] = self.edited_path(as_record(arguments))
        return super().call(tool, call_id, arguments)

    def edited_path(self, arguments: Record) -> str:
        return named_path(arguments, self.folder)

    def _feed_result(self, message: Record) -> None:
        call_id, details = as_text(message.get("toolCallId")), as_record(message.get("details"))
        path = self.edited.pop(call_id, "")
        kind = self.recorder.kind_of(call_id)
        code = as_integer(details.get("exitCode")) if kind == "command" else None
        applied = self.applied(path, details) if kind == "edit" else []
        self.result(call_id, message.get("content"), self.outcome(message, details), code, applied)

    def outcome(self, message: Record, details: Record) -> bool | None:
        return message.get("isError") is not True

    def applied(self, path: str, details: Record) -> list[Change]:
        diff = applied_diff(details)
        return [change("edit", path, diff)] if path and diff else []
