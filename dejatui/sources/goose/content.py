"""Goose's content blocks, which wrap the calls and results of MCP."""

from dejatui.model import Role
from dejatui.sources import calls
from dejatui.sources.conversation import Conversation
from dejatui.sources.patches import change, unified_hunks
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, render

EXTENSION = "developer__"
"""Older builds put this before the names of the built-in tools."""


def _as_text_editor(arguments: Record, folder: str | None) -> calls.Meaning:
    if meaning := calls.as_text_editor(arguments, folder):
        return meaning
    path, diff = calls.named_path(arguments, folder), as_text(arguments.get("diff"))
    return [change("edit", path, unified_hunks(diff))] if path and diff else None


_BUILT_IN = calls.COMMON_TOOLS | {"text_editor": _as_text_editor}


class GooseConversation(Conversation):
    tools = _BUILT_IN | {EXTENSION + name: interpret for name, interpret in _BUILT_IN.items()}

    def __init__(self, folder: str | None) -> None:
        super().__init__(folder=folder)
        self._last_prompt = ""

    def message(self, role: object, content: object, metadata: Record) -> None:
        hidden = metadata.get("userVisible") is False
        self.blocks("system" if hidden else "user" if role == "user" else "assistant", content)

    def say(self, role: Role, text: object) -> None:
        if role == "user":
            self._last_prompt = as_text(text)
        # Compaction files a hidden copy of the last prompt after its summary.
        if role != "system" or text != self._last_prompt:
            super().say(role, text)

    def block(self, role: Role, block: Record) -> None:
        kind = block.get("type")
        if kind in ("toolRequest", "frontendToolRequest"):
            outcome = as_record(block.get("toolCall"))
            call = as_record(outcome.get("value"))
            self.call(call.get("name"), block.get("id"), call.get("arguments") or outcome.get("error"))
        elif kind == "toolResponse":
            self._response(as_text(block.get("id")), as_record(block.get("toolResult")))
        elif kind == "systemNotification":
            self.say("system", block.get("msg"))
        else:
            super().block("system" if role == "user" and not _is_for("user", block) else role, block)

    def _response(self, call_id: str, outcome: Record) -> None:
        if outcome.get("status") == "error":
            error = outcome.get("error")
            self.result(call_id, as_record(error).get("message") or error, False)
            return
        value = outcome.get("value")
        result = as_record(value)
        structured = as_record(result.get("structuredContent"))
        blocks = [as_record(block) for block in as_list(result.get("content", value))]
        # A tool can give the same output twice: once for the model, and once for the screen.
        shown = [block for block in blocks if _is_for("assistant", block)] or blocks
        texts = (as_text((as_record(block.get("resource")) or block).get("text")) for block in shown)
        ok: bool | None = result.get("isError") is not True
        if not result and self.recorder.kind_of(call_id) == "command":
            # The builds that stored a bare list reported success whatever the exit code.
            ok = None
        text = "\n".join(filter(None, texts)) or render(structured)
        self.result(call_id, text, ok, as_integer(structured.get("exit_code")))


def _is_for(reader: str, block: Record) -> bool:
    audience = as_list(as_record(block.get("annotations")).get("audience"))
    return not audience or reader in audience
