"""Claude Code's tool calls and their results."""

import re

from dejatui.sources import calls
from dejatui.sources.claude.prompts import REMINDER_START, split_refusal, without_reminders
from dejatui.sources.files import resolve
from dejatui.sources.mcp_names import mcp_name
from dejatui.sources.patches import Change, change, lay_out, whole_file
from dejatui.sources.recorder import Recorder
from dejatui.sources.values import Record, as_count, as_list, as_text, text_parts

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?[0-9]{1,10})\b")


TOOLS: calls.Tools = {
    "Bash": calls.as_command,
    "PowerShell": calls.as_command,
    "Read": calls.as_read,
    "NotebookRead": calls.as_read,
    "Edit": calls.as_edit,
    "MultiEdit": calls.as_edit,
    "Write": calls.as_write,
    "NotebookEdit": calls.as_addition("new_source"),
}


def record_call(recorder: Recorder, block: Record, folder: str | None) -> None:
    tool, call_id, arguments = block.get("name"), block.get("id"), block.get("input")
    if type(tool) is not str or type(call_id) is not str:
        tool, call_id = as_text(tool), as_text(call_id)
    # Commands and reads are most calls, so their usual forms skip the general path.
    if type(arguments) is dict:
        if tool == "Bash" and type(line := arguments.get("command")) is str and line.strip():
            if type(purpose := arguments.get("description")) is str:
                recorder.say("thinking", purpose)
            recorder.command(tool, call_id, line)
            return
        if tool == "Read" and type(path := arguments.get("file_path")) is str and path:
            del arguments["file_path"]
            recorder.read(tool, call_id, resolve(path, folder), arguments)
            return
    tool = mcp_name(as_text(block.get("server_name")), tool)
    calls.record_call(recorder, tool, call_id, arguments, folder, TOOLS)


def record_result(recorder: Recorder, block: Record, details: object, folder: str | None) -> None:
    """`details` is the record's `toolUseResult`."""
    text, call_id = block.get("content"), block.get("tool_use_id")
    if type(text) is not str:
        text = "\n".join(text_parts(text))
    if REMINDER_START in text:
        text = without_reminders(text)
    position, kind = recorder.close(call_id if type(call_id) is str else "")
    if block.get("is_error") is True:
        status = _EXIT_CODE.match(text) if kind == "command" else None
        text, typed = split_refusal(text)
        recorder.result(position, text, False, int(status[1]) if status else None)
        recorder.say("user", typed)
    elif type(details) is not dict or kind == "tool":
        recorder.result(position, text, True)
    elif kind == "edit" and (applied := _applied(details, folder)):
        patch, files = lay_out((applied,))
        recorder.result(position, text, True, None, files, patch)
    elif details.get("backgroundTaskId"):
        recorder.result(position, text, None)
    else:
        if "persistedOutputPath" in details:
            text = _beyond_preview(text, details)
        recorder.result(position, text, details.get("interrupted") is not True)


def _beyond_preview(text: str, details: Record) -> str:
    """Of a large output the model is shown a little, and the details keep much more."""
    notice, marker, preview = text.partition("\n\nPreview (")
    printed = "\n".join(text_parts([details.get("stdout"), details.get("stderr")]))
    if not marker or len(printed) <= len(preview):
        return text
    return f"{printed.rstrip()}\n{notice.removeprefix('<persisted-output>').strip()}"


def _applied(details: Record, folder: str | None) -> Change | None:
    path, kind = as_text(details.get("filePath")), details.get("type")
    lines: list[str] = []
    for hunk in as_list(details.get("structuredPatch")):
        if type(hunk) is dict:
            lines.append(
                f"@@ -{as_count(hunk.get('oldStart'))},{as_count(hunk.get('oldLines'))}"
                f" +{as_count(hunk.get('newStart'))},{as_count(hunk.get('newLines'))} @@"
            )
            lines += as_list(hunk.get("lines"))
    try:
        diff = "\n".join(lines)
    except TypeError:
        return None
    if not diff and kind == "create":
        diff = whole_file("+", as_text(details.get("content")))
    if not (path and diff):
        return None
    return change("write" if kind in ("create", "update") else "edit", resolve(path, folder), diff)
