"""Droid's records."""

import os
import re
from typing import Any

from dejatui.sources.base import Facts
from dejatui.sources.conversation import output_text
from dejatui.sources.documents import embedded_record, read_side_file
from dejatui.sources.droid import settings_file
from dejatui.sources.files import printable_path
from dejatui.sources.log_parser import LogParser
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text

KNOWN_VERSION = 2
UNTITLED = "New Session"
USAGE_FIELDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
SIGNS = {"added": "+", "removed": "-"}

_INJECTED = re.compile(r"Contents of [^\n]+ \(lines [0-9]|Request (?:cancelled|interrupted) by user\s*\Z")
_EXIT = re.compile(r"^\[Process exited with code (-?[0-9]{1,10})\]\s*\Z", re.MULTILINE)


class DroidParser(LogParser):
    REMEMBERED = (*LogParser.REMEMBERED, "header_id", "title", "started_by")
    CONTEXT_TAGS = ("system-notification",)

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.header_id = ""
        self.title: str | None = None
        self.started_by: str | None = None
        super().__init__(state)
        self.file_name = printable_path(os.path.basename(path))
        self.settings = as_record(read_side_file(settings_file(path)))

    def facts(self) -> Facts:
        self.refuse_unknown_format()
        model = as_text(self.settings.get("model")).removeprefix("custom:") or None
        totals = TokenSums()
        totals.add_fields(model, self.settings.get("tokenUsage"), USAGE_FIELDS)
        return Facts(
            session_id=self.header_id or self.file_name.removesuffix(".jsonl") or self.file_name,
            cwd=self.folder,
            title=self.title,
            model=model,
            subagent=bool(self.started_by),
            parent_id=self.started_by,
            usage=totals.by_model(),
        )

    def feed(self, record: Record) -> None:
        kind = record.get("type")
        self.recorder.time = parse_time(record.get("timestamp"))
        if kind == "message":
            message = as_record(record.get("message"))
            role = message.get("role")
            spoken = role in ("user", "assistant") and not _is_notice(message)
            self.blocks(role if spoken and role else "system", message.get("content"))
        elif kind == "compaction_state":
            self.say("system", record.get("summaryText"))
        elif kind == "session_start" and not self.header_id:
            self.header_id = as_text(record.get("id"))
            self.folder = as_text(record.get("cwd")) or None
            self.started_by = as_text(record.get("callingSessionId")) or None
            self.newer_format = as_count(record.get("version")) > KNOWN_VERSION
            titles = (as_text(record.get(key)).strip() for key in ("sessionTitle", "title"))
            self.title = next(
                (one for one in titles if one not in ("", UNTITLED) and "<system-" not in one), None
            )

    def prompt(self, text: str) -> None:
        text = self.without_context(text).strip()
        self.recorder.say("system" if _INJECTED.match(text) else "user", text)

    def result_block(self, block: Record) -> None:
        """Not every version marks a failure, which then shows only in the text."""
        call_id, text = as_text(block.get("tool_use_id")), output_text(block.get("content"))
        kind = self.recorder.kind_of(call_id)
        failed, code = block.get("is_error") is True, None
        if kind == "edit":
            report = embedded_record(text)
            failed = failed or text.startswith("Error:") or report.get("success") is False
            text = "\n".join(map(_diff_line, as_list(report.get("diffLines")))) or text
        elif kind == "command":
            failed = failed or text.startswith("Error: Command failed")
            if ending := _EXIT.search(text, max(len(text) - 100, 0)):
                code = int(ending[1])
        self.result(call_id, text, not failed, code)


def _diff_line(line: object) -> str:
    return SIGNS.get(as_text(as_record(line).get("type")), " ") + as_text(as_record(line).get("content"))


def _is_notice(message: Record) -> bool:
    """Meant for the model alone or the screen alone, so nobody said it."""
    return message.get("visibility") in ("llm_only", "user_only")
