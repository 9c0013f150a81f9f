"""The messages that Cursor's agent exchanges with the model, as transcripts and the CLI store them."""

import re
from collections.abc import Iterable, Iterator

from dejatui.model import FileAction, Role
from dejatui.sources.calls import named_path
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.exit_codes import find_exit_code
from dejatui.sources.patches import change, unified_hunks
from dejatui.sources.tags import inside, split_tagged, without
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text, text_parts

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
FAILURES = frozenset({"error", "failure", "rejected"})

_LOCAL_TIME = re.compile(
    rf"({'|'.join(MONTHS)})[a-z]* (\d\d?), (\d{{4}}),? (?:at )?(\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_INJECTED = re.compile(r"<[a-z]+_[a-z_]+[ >]|<rules>|\[Previous conversation summary\]")
_BLOCK = re.compile(r"(?:^|(?<=>))[ \t]*<([a-z_]+)[ >]", re.MULTILINE)
_PLACEHOLDER = re.compile(r"(?:^|(?<=\s))\[REDACTED\]\s*\Z|^\[REDACTED\]$", re.MULTILINE)
_SHELL_FRAME = re.compile(r"Exit code: -?\d+\s+Command output:\s+```\n(.*)```", re.DOTALL)


def call_arguments(messages: Iterable[Record]) -> Iterator[object]:
    for message in messages:
        for block in map(as_record, as_list(message.get("content"))):
            yield block.get("input") or block.get("args")


class CursorTalk(Conversation):
    def message(self, message: Record) -> None:
        role, content = message.get("role"), message.get("content")
        options = as_record(as_record(message.get("providerOptions")).get("cursor"))
        if options.get("isSummary") is True:
            self.blocks("system", content)
        elif role == "user":
            self.prompt("\n".join(text_parts(content)))
        elif role == "assistant":
            self.blocks("assistant", content)
        elif role == "tool":
            for block in filter(None, map(as_record, as_list(content))):
                self._tool_result(block, as_record(options.get("highLevelToolCallResult")))

    def prompt(self, text: str) -> None:
        text = text.strip()
        start = _query_start(text)
        if start is None and text.startswith("<user_info>"):
            return
        queries, context = split_tagged(text[start:], "user_query")
        context = text[: start or 0] + context
        if sent := _local_time(inside(context, "timestamp") or ""):
            self.recorder.time = max(sent, self.recorder.time or 0)
        if queries:
            self.recorder.say("user", "\n".join(queries))
            self.say("system", inside(context, "attached_files", "code_selection"))
        elif rest := without(context, "timestamp", "system_reminder"):
            self.recorder.say("system" if _INJECTED.match(rest) else "user", rest)

    def say(self, role: Role, text: object) -> None:
        if role == "assistant" and "[REDACTED]" in as_text(text):
            text = _PLACEHOLDER.sub("", as_text(text)).strip()
        super().say(role, text)

    def _tool_result(self, block: Record, outcome: Record) -> None:
        result = block.get("result", block.get("output"))
        text = output_text(result or block.get("experimental_content"))
        output = as_record(outcome.get("output"))
        failed = any(holder.get("isError") is True for holder in (block, outcome, output))
        failed = failed or not FAILURES.isdisjoint(output)
        call_id, exit_code = first_text(block, ("toolCallId",)), None
        kind = self.recorder.kind_of(call_id)
        if kind == "command" and (framed := _SHELL_FRAME.match(text)):
            text, exit_code = framed[1].rstrip("\n"), find_exit_code(text.partition("\n")[0])
        elif kind == "edit" and not outcome:
            failed = failed or text.startswith("Error")
        edit = as_record(output.get("success"))
        path, diff = named_path(edit, self.folder), as_text(edit.get("diffString"))
        action: FileAction = "write" if diff.startswith("--- /dev/null") else "edit"
        applied = [change(action, path, unified_hunks(diff))] if path and "@@" in diff else []
        self.result(call_id, text, not failed, exit_code, applied)


def _query_start(text: str) -> int | None:
    """Rules and attached files can mention the tag that prompts come in, so other blocks are passed over."""
    position, unclosed = 0, set()
    while block := _BLOCK.search(text, position):
        tag, position = block[1], block.end()
        if tag == "user_query":
            return block.start()
        if tag not in unclosed and (end := text.find(f"</{tag}>", position)) >= 0:
            position = end
        else:
            unclosed.add(tag)
    return None


def _local_time(text: str) -> int | None:
    """Reads `Sunday, Jul 26, 2026, 1:06 PM (UTC+3)`. `strptime` would depend on our own locale."""
    if not (found := _LOCAL_TIME.search(text)):
        return parse_time(text)
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups("0")
    date = f"{year}-{MONTHS.index(month) + 1:02}-{day:0>2}"
    zone = f"{'-' if sign == '-' else '+'}{zone_hours:0>2}:{zone_minutes:0>2}"
    return parse_time(f"{date}T{int(hour) % 12 + 12 * (half == 'P'):02}:{minute}{zone}")
