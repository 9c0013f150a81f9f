"""Copilot's tools in VS Code: their two sets of names, their arguments and their output."""

import re
from urllib.parse import unquote

from dejatui.sources.calls import COMMON_TOOLS, Meaning, as_addition, as_edit
from dejatui.sources.files import resolve
from dejatui.sources.patches import Change
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text

RENAMED = {
    "findtextinfiles": "grepsearch",
    "findfiles": "filesearch",
    "searchcodebase": "semanticsearch",
    "listdirectory": "listdir",
    "editfile": "insertedit",
}
"""From the panel's name for a tool to the model's, where they differ in more than spelling."""

_URI = re.compile(r"[a-z][a-z+.-]+://[^/]*([^#?]*)")


def uri_path(uri: object) -> str:
    """The path in a URI, which VS Code stores as text or as an object. It may be of a remote host."""
    if found := _URI.match(as_text(uri)):
        path = unquote(found[1])
    else:
        path = as_text(uri) or first_text(as_record(uri), ("fsPath", "path"))
    return path and resolve(path[1:] if path[:1] == "/" and path[2:3] == ":" else path, None)


def is_same_tool(shown: str, called: str) -> bool:
    """Such as `copilot_replaceString` and `replace_string_in_file`."""
    shown, called = (name.removeprefix("copilot_").replace("_", "").lower() for name in (shown, called))
    return bool(shown) and called.startswith(RENAMED.get(shown, shown))


def tree_text(tree: object) -> str:
    """A result's text, from the tree that it was rendered from."""
    pieces: list[str] = []
    stack = [tree]
    while stack:
        node = stack.pop()
        if type(node) is list:
            stack.extend(reversed(node))
            continue
        record = as_record(node)
        if text := as_text(node) or as_text(record.get("text")):
            if pieces and record.get("lineBreakBefore") is not False and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            pieces.append(text)
        elif "mimeType" not in record or record.get("isText") is True:
            stack.extend(record[key] for key in ("children", "node", "value", "content") if key in record)
    return "".join(pieces)


def _as_replacements(arguments: Record, folder: str | None) -> Meaning:
    changes: list[Change] = []
    for one in as_list(arguments.get("replacements")):
        if isinstance(meaning := as_edit(as_record(one), folder), list):
            changes += meaning
    return changes


TOOLS = COMMON_TOOLS | {
    "insert_edit_into_file": as_addition("code", "newCode"),
    "edit_notebook_file": as_addition("code", "newCode"),
    "replace_string_in_file": as_edit,
    "multi_replace_string_in_file": _as_replacements,
}
