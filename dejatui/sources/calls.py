"""Gives a tool call its shared kind, from its name and arguments.

A reader adds or overrides names with `COMMON_TOOLS | {"name": interpreter}`.
"""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dejatui.model import FileEvent
from dejatui.sources.files import resolve
from dejatui.sources.mcp_names import DISPATCHERS, dispatched
from dejatui.sources.patches import Change, change, marked, parse_patch, replacement, search_replace_diff
from dejatui.sources.recorder import Recorder
from dejatui.sources.repair import decode
from dejatui.sources.values import Record, as_list, as_record, first_text, render


class Reading(NamedTuple):
    paths: list[str]
    options: object = None


Meaning = str | Reading | list[Change] | None
"""A command line, a read, an edit, or None for a call to be shown as it came."""
Interpreter = Callable[[Record, str | None], Meaning]
"""Takes the arguments, and the folder that their paths are relative to."""
Tools = Mapping[str, Interpreter]

PATH_KEYS = (
    *("file_path", "path", "filePath", "filepath", "target_file", "targetFile", "TargetFile"),
    *("absolute_path", "absolutePath", "AbsolutePath", "notebook_path", "relativeWorkspacePath"),
)
COMMAND_KEYS = ("command", "cmd", "CommandLine")
CONTENT_KEYS = ("content", "contents", "file_text", "CodeContent")
PATCH_KEYS = ("input", "patch", "patchText")
REPLACEMENT_KEYS = (
    *(("old_string", "new_string"), ("oldString", "newString"), ("old_str", "new_str")),
    *(("oldText", "newText"), ("old_text", "new_text"), ("before", "after")),
    ("TargetContent", "ReplacementContent"),
)
PURPOSE_KEYS = (
    *("description", "explanation", "instruction", "instructions"),
    *("display_description", "Description", "Instruction"),
)
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")


def command_line(command: object) -> str:
    """A command as a person would type it, without the shell that was started to run it."""
    if type(command) is str:
        return command
    words = [word for word in as_list(command) if type(word) is str]
    if len(words) >= 3 and words[-2] in _SHELL_FLAGS and all(word[:1] in "-/" for word in words[1:-1]):
        program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe")
        if program.endswith("sh") or program in ("powershell", "cmd"):
            return words[-1]
    if len(words) == 2 and words[0] in ("apply_patch", "applypatch"):
        return " ".join(words)
    # Quoting a quote would put characters into the text that nobody could search for.
    return " ".join(f'"{word}"' if "'" in word else shlex.quote(word) for word in words)


def named_path(arguments: Record, folder: str | None) -> str:
    """The absolute path of the file that the arguments name, or nothing."""
    path = first_text(arguments, PATH_KEYS)
    return path and resolve(path, folder)


def as_command(arguments: Record, folder: str | None) -> Meaning:
    for key in COMMAND_KEYS:
        if (line := command_line(arguments.get(key))).strip():
            return line
    return None


def as_read(arguments: Record, folder: str | None) -> Meaning:
    for key in PATH_KEYS:
        if type(path := arguments.get(key)) is str and path:
            options = arguments.copy()
            del options[key]
            return Reading([resolve(path, folder)], options)
    return None


def as_write(arguments: Record, folder: str | None) -> Meaning:
    path = named_path(arguments, folder)
    return [change("write", path, marked("+", first_text(arguments, CONTENT_KEYS)))] if path else None


def as_addition(*keys: str) -> Interpreter:
    """For an edit that gives no old text. Its new text, if it has any, is under one of `keys`."""

    def interpret(arguments: Record, folder: str | None) -> Meaning:
        path = named_path(arguments, folder)
        return [change("edit", path, marked("+", first_text(arguments, keys)))] if path else None

    return interpret


def as_delete(arguments: Record, folder: str | None) -> Meaning:
    path = named_path(arguments, folder)
    return [change("delete", path, "")] if path else None


def as_patch(arguments: Record, folder: str | None) -> Meaning:
    return parse_patch(first_text(arguments, PATCH_KEYS), folder) or None


def as_edit(arguments: Record, folder: str | None) -> Meaning:
    """One replacement, a list of them, SEARCH/REPLACE blocks, or a patch."""
    diff = _replaced(arguments)
    if edits := arguments.get("edits") or arguments.get("ReplacementChunks"):
        # pi also accepts the list as JSON text, one edit in its place, and a replacement beside it.
        edits = decode(edits) if type(edits) is str else edits
        diffs = [_replaced(as_record(edit)) for edit in as_list(edits) or [edits]]
        diff = "\n@@\n".join(filter(None, [*diffs, diff])) or diff
    if diff is None:
        diff = search_replace_diff(first_text(arguments, ("diff",))) or None
    if diff is not None and (path := named_path(arguments, folder)):
        return [change("edit", path, diff)]
    return as_patch(arguments, folder)


def as_text_editor(arguments: Record, folder: str | None) -> Meaning:
    """One tool whose `command` says whether it views, creates or edits."""
    verb = arguments.get("command")
    interpret = as_read if verb == "view" else as_write if verb in ("create", "write") else as_edit
    return interpret(arguments, folder)


def _replaced(edit: Record) -> str | None:
    for old_key, new_key in REPLACEMENT_KEYS:
        old, new = edit.get(old_key), edit.get(new_key)
        if type(old) is str or type(new) is str:
            return replacement(old if type(old) is str else "", new if type(new) is str else "")
    return None


_NAMES: dict[Interpreter, str] = {
    as_command: "bash shell powershell terminal exec execute execute_command run_command run_shell_command"
    " run_terminal_cmd run_terminal_command run_terminal_command_v2 run_in_terminal",
    as_read: "read read_file read_file_v2 readfile view view_file",
    as_write: "write write_file writefile write_to_file create create_file",
    as_edit: "edit edit_file editor multiedit patch replace search_replace search_and_replace strreplace"
    " str_replace replace_in_file apply_diff replace_file_content multi_replace_file_content",
    as_patch: "apply_patch applypatch",
    as_delete: "delete delete_file",
    as_text_editor: "str_replace_editor str_replace_based_edit_tool text_editor",
}
COMMON_TOOLS: dict[str, Interpreter] = {
    name: interpret for interpret, names in _NAMES.items() for name in names.split()
}
"""A name in lower case matches in any case."""


def record_call(
    recorder: Recorder,
    tool: str,
    call_id: str,
    arguments: object,
    folder: str | None,
    tools: Tools = COMMON_TOOLS,
) -> int:
    """Returns the call's position. `arguments` may be JSON text; other text counts as `input`."""
    if type(arguments) is str and type(decoded := decode(arguments)) is dict:
        arguments = decoded
    if tool in DISPATCHERS and type(arguments) is dict:
        tool, arguments = dispatched(tool, arguments)
    meaning = None
    if interpret := tools.get(tool) or tools.get(tool.lower()):
        meaning = interpret(arguments if type(arguments) is dict else {"input": arguments}, folder)
    if isinstance(meaning, str):
        if meaning.strip():
            record_purpose(recorder, arguments)
            return recorder.command(tool, call_id, meaning)
    elif isinstance(meaning, Reading):
        return _record_reading(recorder, tool, call_id, meaning)
    elif meaning:
        record_purpose(recorder, arguments)
        return recorder.edit(tool, call_id, meaning)
    return recorder.other(tool, call_id, arguments)


def record_purpose(recorder: Recorder, arguments: object) -> None:
    """What a command or an edit is said to be for. Their own texts hold only the line and the diff."""
    if type(arguments) is dict:
        recorder.say("thinking", first_text(arguments, PURPOSE_KEYS))


def _record_reading(recorder: Recorder, tool: str, call_id: str, reading: Reading) -> int:
    paths, options = reading
    if len(paths) == 1:
        return recorder.read(tool, call_id, paths[0], options)
    text = f"{' '.join([tool, *paths])}\n{render(options)}".rstrip()
    return recorder.call("tool", tool, call_id, text, tuple(FileEvent("read", path) for path in paths))
