"""What omp adds to pi's entries."""

import re
from typing import Any

from dejatui.sources.base import Facts
from dejatui.sources.calls import COMMON_TOOLS, named_path
from dejatui.sources.omp.edits import as_any_edit
from dejatui.sources.patches import Change, change
from dejatui.sources.pi.diffs import applied_diff
from dejatui.sources.pi.parser import PiParser
from dejatui.sources.values import Record, as_list, as_record, as_text

DEVICE = "xd://"
"""Writing to such a path calls the tool that it names."""
_INTERNAL = re.compile(r"(?!file:)[a-z]{2,}://")


class OmpParser(PiParser):
    REMEMBERED = (*PiParser.REMEMBERED, "slot_title")
    tools = COMMON_TOOLS | {"edit": as_any_edit}

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.slot_title = ""
        """From the line before the header, which a rename overwrites."""
        super().__init__(path, state)

    def facts(self) -> Facts:
        # A fork copies its parent's subagents, which go on naming that parent.
        copied = self.subagent and self.parent_id not in (None, self.started_by)
        return super().facts()._replace(title=self.slot_title or self.title, generation=-1 if copied else 0)

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        path = as_text(as_record(arguments).get("path"))
        if tool == "write" and path.startswith(DEVICE):
            return super().call(path.removeprefix(DEVICE), call_id, as_record(arguments).get("content"))
        if _INTERNAL.match(path):
            return self.recorder.other(as_text(tool), as_text(call_id), arguments)
        return super().call(tool, call_id, arguments)

    def feed_silent(self, kind: object, entry: Record) -> None:
        if kind == "title" and not self.header_id:
            self.slot_title = as_text(entry.get("title")).strip()
        elif kind == "title" or kind == "title_change":
            self.title = as_text(entry.get("title")).strip() or self.title
        else:
            super().feed_silent(kind, entry)

    def feed_message(self, message: Record) -> None:
        if message.get("role") != "fileMention":
            super().feed_message(message)
            return
        for file in map(as_record, as_list(message.get("files"))):
            self.say("system", f"{as_text(file.get('path'))}\n{as_text(file.get('content'))}")

    def is_typed(self, message: Record) -> bool:
        """A subagent's task stands as its prompt."""
        by_agent = message.get("attribution") == "agent" and not self.subagent
        return not by_agent and message.get("synthetic") is not True

    def edited_path(self, arguments: Record) -> str:
        """Only where the call changes one file in place, since a result's diff tells no more than that."""
        changes = as_any_edit(arguments, self.folder)
        if not isinstance(changes, list):
            return ""
        targets = {
            event.path if event.action == "edit" and not event.moved_to else "" for event, _ in changes
        }
        return targets.pop() if len(targets) == 1 else ""

    def applied(self, path: str, details: Record) -> list[Change]:
        files = [as_record(file) for file in as_list(details.get("perFileResults"))]
        if not files or any(file.get("move") or file.get("op") not in (None, "update") for file in files):
            return super().applied(path, details)
        return [
            change("edit", named, applied_diff(file))
            for file in files
            if file.get("isError") is not True and (named := named_path(file, self.folder))
        ]
