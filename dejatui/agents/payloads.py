"""What hosts send to a hook, in their several spellings, and the shapes that they want back."""

import json
import os
import select
import time
from contextlib import suppress
from typing import Any, NamedTuple

from dejatui.text.sanitise import sanitise

EVENTS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "compact": "PreCompact",
}
"""Ours, with Claude Code's name for each."""
FORMATS = ("claude", "copilot", "antigravity", "text")

LARGEST_PAYLOAD = 16_000_000
_PATIENCE = 0.3


class Payload(NamedTuple):
    event: str = ""
    """The host's own name for it."""
    folder: str = ""
    session_id: str = ""
    transcript: str = ""
    prompt: str = ""
    command: str = ""
    is_fresh: bool = False
    """The model's context was emptied, so what it was told before is gone."""
    is_tentative: bool = False
    """Gemini CLI announces a compaction before every call of the model, and mostly makes none."""


def read_payload(stream: int) -> Payload:
    """Whatever has come by the deadline, since some hosts never close the stream."""
    data, deadline = bytearray(), time.monotonic() + _PATIENCE
    with suppress(OSError):
        while select.select([stream], [], [], max(0, deadline - time.monotonic()))[0]:
            chunk = os.read(stream, 1 << 20)
            data += chunk
            if not chunk or len(data) > LARGEST_PAYLOAD:
                break
            if chunk.rstrip().endswith(b"}") and (fields := _parsed(data.decode(errors="replace"))):
                return payload_of(fields)
    return payload_of({})


def payload_of(fields: dict[str, Any]) -> Payload:
    def text(*names: str) -> str:
        values = (fields.get(name) for name in names)
        firsts = (value[0] if isinstance(value, list) and value else value for value in values)
        return next((sanitise(value) for value in firsts if isinstance(value, str) and value), "")

    folder = text("cwd", "workspace_roots", "workspacePaths", "workspaceRoot")
    event = text("hook_event_name")
    return Payload(
        event,
        folder or os.environ.get("CURSOR_PROJECT_DIR") or os.getcwd(),
        text("session_id", "sessionId", "conversation_id", "conversationId"),
        text("transcript_path", "transcriptPath"),
        text("submitted_prompt", "prompt") or _text_of_parts(fields.get("prompt")),
        _command_in(fields),
        # Antigravity asks before every call of the model, and keeps the answer for that call alone.
        text("source") in ("compact", "clear") or "invocationNum" in fields,
        event == "PreCompress" and text("trigger") == "auto",
    )


def reply(form: str, event: str, payload: Payload, text: str) -> str:
    """Never a decision: to allow a tool would skip the user's approval."""
    if form == "text":
        return text
    if not text:
        # Cursor, which also runs Claude Code's hooks, can block a command whose hook printed no JSON.
        return "{}" if form == "antigravity" or payload.event == "preToolUse" else ""
    if form == "antigravity":
        return json.dumps({"injectSteps": [{"ephemeralMessage": text}]})
    if form == "copilot":
        return json.dumps({"additionalContext": text})
    name = payload.event or EVENTS[event]
    fields: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
    # Cursor runs Claude Code's hooks under its own names for events. Codex refuses a key it does not know.
    if name[0].islower():
        fields["additional_context"] = text
    if name == "beforeSubmitPrompt":
        fields["continue"] = True
    return json.dumps(fields)


def _command_in(fields: dict[str, Any]) -> str:
    call = fields.get("toolCall")
    given = (fields.get(name) for name in ("tool_input", "toolInput", "toolArgs"))
    arguments = call.get("args") if isinstance(call, dict) else next(filter(None, given), None)
    if isinstance(arguments, str):
        arguments = _parsed(arguments)
    if not isinstance(arguments, dict):
        return ""
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("CommandLine")
    words = command if isinstance(command, list) else [command]
    return sanitise(" ".join(word for word in words if isinstance(word, str)))


def _text_of_parts(parts: object) -> str:
    texts = [part.get("text") for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    return sanitise("\n".join(text for text in texts if isinstance(text, str)))


def _parsed(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
