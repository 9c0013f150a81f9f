"""The tools of Cline's extension and its forks, and how their results report an outcome."""

import re

from dejatui.sources.calls import (
    COMMON_TOOLS,
    Meaning,
    Reading,
    as_addition,
    as_edit,
    as_read,
    as_write,
    named_path,
)
from dejatui.sources.files import resolve
from dejatui.sources.patches import change, replacement, search_replace_diff
from dejatui.sources.tags import inside, split_tagged
from dejatui.sources.values import Record, as_list, as_record, as_text

SPEECH = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
"""Tools through which the model speaks to the person, and the argument that holds its words."""

_FAILURE = re.compile(
    r"The tool execution failed|The user denied|Skipping tool|Tool \[.*\] was not executed|Error\b"
    r"|Task was interrupted|Tool was interrupted|Unable to apply|<error_details>|No changes needed"
    r'|\{\s*"status":\s*"(?:error|denied)"|Access to .* is blocked|File does not exist|No match found'
)
_WRAPPING = re.compile(r"<content>(?:\s*<!\[CDATA\[)?|(?:]]>\s*)?</content>")
_EXIT_CODE = re.compile(r"[Ee]xit code:? (-?[0-9]{1,10})\b")


def outcome(text: str, is_command: bool) -> tuple[bool | None, int | None]:
    """Whether the call succeeded, and a command's exit code, which many versions leave out."""
    if is_command and (status := _EXIT_CODE.search(text[:1000].partition("Output:")[0])):
        return int(status[1]) == 0, int(status[1])
    if _FAILURE.match(text):
        return False, None
    return None if is_command else True, None


def _files(arguments: Record) -> list[str]:
    """The inside of each `<file>` in a call about several."""
    return split_tagged(as_text(arguments.get("args")), "file")[0]


def _as_reads(arguments: Record, folder: str | None) -> Meaning:
    paths = [as_text(as_record(file).get("path")) for file in as_list(arguments.get("files"))]
    paths += [inside(file, "path") or "" for file in _files(arguments)]
    return (
        Reading([resolve(path, folder) for path in paths if path])
        if any(paths)
        else as_read(arguments, folder)
    )


def _as_diffs(arguments: Record, folder: str | None) -> Meaning:
    changes = [
        change(
            "edit",
            resolve(path, folder),
            search_replace_diff(_WRAPPING.sub("\n", file)),
        )
        for file in _files(arguments)
        if (path := inside(file, "path"))
    ]
    return changes or as_edit(arguments, folder)


def _as_search_and_replace(arguments: Record, folder: str | None) -> Meaning:
    pairs = [as_record(one) for one in as_list(arguments.get("operations")) or [arguments]]
    diffs = [replacement(as_text(one.get("search")), as_text(one.get("replace"))) for one in pairs]
    if any(diffs) and (path := named_path(arguments, folder)):
        return [change("edit", path, "\n@@\n".join(diffs))]
    return as_edit(arguments, folder)


TOOLS = COMMON_TOOLS | {
    "read_file": _as_reads,
    "apply_diff": _as_diffs,
    "insert_content": as_addition("content"),
    "search_and_replace": _as_search_and_replace,
    "new_rule": as_write,
}
