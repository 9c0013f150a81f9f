"""Hermes's messages: OpenAI's shape, with injected prompts and results that are JSON."""

import re

from dejatui.sources import calls
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.patches import Change, change, unified_hunks
from dejatui.sources.values import Record, as_integer, as_list, as_text, first_text, render

ENCODED = "\0json:"
"""Comes before content that is a list of blocks."""
INJECTED = (
    *("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[IMPORTANT: ", "[SYSTEM: ", "[System: "),
    *("[Your active task list was preserved", "You've reached the maximum number of tool-calling"),
    "[ASYNC DELEGATION ",
)
SUMMARIES = INJECTED[:2]
INSTRUCTION = "The user has provided the following instruction alongside the skill invocation:"
_SKILL = re.compile(r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "([^"\n]+)" skill')
_BUNDLE_INSTRUCTION = re.compile(r"\nUser instruction: (.*?)(?=\n\n\[Loaded as part of|\Z)", re.DOTALL)
_SCHEDULED = re.compile(
    r"\[(?:IMPORTANT|SYSTEM): You are running as a scheduled cron job.*?\]\n\n", re.DOTALL
)
_NOTE = re.compile(r"\[System note: .*?\]\n\n", re.DOTALL)


class HermesConversation(Conversation):
    marks_failed_commands = True

    def __init__(self, folder: str | None = None) -> None:
        super().__init__(folder=folder)
        self._writes: dict[str, Record] = {}

    def message(self, message: Record) -> None:
        role, content = message.get("role"), message.get("content")
        if type(content) is str and content.startswith(ENCODED):
            content = embedded(content.removeprefix(ENCODED))
        if role == "tool":
            self._tool_result(as_text(message.get("tool_call_id")), output_text(content))
            return
        if role == "assistant" and as_text(content).startswith(SUMMARIES):
            self.say("system", content)
            content = None
        self.chat_message({**message, "content": content, "tool_calls": embedded(message.get("tool_calls"))})

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        if tool == "write_file":
            self._writes[as_text(call_id)] = embedded_record(arguments)
        return super().call(tool, call_id, arguments)

    def prompt(self, text: str) -> None:
        text = text.strip()
        if skill := _SKILL.match(text):
            injected, typed = _split_skill(text)
            super().prompt(f"/{skill[1]} {typed}")
            self.say("system", injected)
        elif preamble := _NOTE.match(text) or _SCHEDULED.match(text):
            self.say("system", preamble[0].strip())
            super().prompt(text[preamble.end() :])
        elif text.startswith(INJECTED):
            injected, _, typed = text.partition(INSTRUCTION)
            self.say("system", injected.strip())
            scheduled = _SCHEDULED.match(typed.lstrip())
            self.say("system", scheduled and scheduled[0].strip())
            super().prompt(typed.lstrip()[scheduled.end() :] if scheduled else typed)
        else:
            super().prompt(text)

    def _tool_result(self, call_id: str, text: str) -> None:
        # Hints for the model can follow the JSON, on lines of their own.
        first, _, hints = text.partition("\n")
        if not (result := embedded_record(first)):
            result, hints = embedded_record(text), ""
        if not result:
            self.result(call_id, text, False if text.startswith("Error") else None)
            return
        ok = not result.get("error") and result.get("success") is not False
        code, applied = as_integer(result.get("exit_code")), self._applied(call_id, result)
        body = first_text(result, ("output", "content"))
        shown_apart = ("output", "content") * bool(body) + ("exit_code",) + ("diff",) * bool(applied)
        rest = render({key: value for key, value in result.items() if key not in shown_apart and value != ""})
        self.result(call_id, "\n".join(filter(None, (body, rest, hints.strip()))), ok, code, applied)

    def _applied(self, call_id: str, result: Record) -> list[Change]:
        """The result has the absolute path, which the call can lack: a session need not have a folder."""
        written, modified = self._writes.pop(call_id, None), as_list(result.get("files_modified"))
        path = as_text(result.get("resolved_path") or (modified[0] if len(modified) == 1 else ""))
        if not path or len(modified) > 1 or result.get("files_created") or result.get("files_deleted"):
            return []
        if written is not None:
            meaning = calls.as_write({"path": path, "content": written.get("content")}, self.folder)
            return meaning if type(meaning) is list else []
        diff = unified_hunks(as_text(result.get("diff")))
        return [change("edit", calls.named_path({"path": path}, self.folder), diff)] if diff else []


def _split_skill(text: str) -> tuple[str, str]:
    """The skill's own text, and what was typed after its name."""
    if INSTRUCTION in text:
        skill, _, rest = text.rpartition(INSTRUCTION)
        typed, mark, note = rest.partition("\n\n[Runtime note:")
        return skill.rstrip() + mark + note, typed.strip()
    if found := _BUNDLE_INSTRUCTION.search(text):
        return text[: found.start()] + text[found.end() :], found[1]
    return text, ""
