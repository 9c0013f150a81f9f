"""Turns the ways in which agents describe an edit into one layout: `*** <path>`, then diff lines."""

import re
from collections.abc import Iterable

from dejatui.model import FileAction, FileEvent
from dejatui.sources.files import resolve

Change = tuple[FileEvent, str]
"""A file and its diff lines."""

_SECTION = re.compile(r"\n[ \t]?\*\*\* (Add|Update|Delete) File: *([^\n]*)")
_ACTIONS: dict[str, FileAction] = {"Add": "write", "Update": "edit", "Delete": "delete"}
_MOVE = "\n*** Move to: "
_SEARCH = re.compile(r"[<-]{3,} SEARCH>?")
_DIVIDER = re.compile(r"={5,9}")
_REPLACE = re.compile(r"[>+]{3,} REPLACE>?")
_LINE_HINTS = re.compile(r"\A(?::(?:start|end)_line:.*\n)+(?:-------\n)?")


def change(action: FileAction, path: str, diff: str, moved_to: str | None = None) -> Change:
    first = diff[:1]
    added, removed = diff.count("\n+") + (first == "+"), diff.count("\n-") + (first == "-")
    return tuple.__new__(FileEvent, (action, path, added, removed, moved_to)), diff


def lay_out(changes: Iterable[Change]) -> tuple[str, tuple[FileEvent, ...]]:
    """The text of an edit, and the files that it names."""
    lines, files = [], []
    for event, diff in changes:
        _, path, _, _, moved_to = event
        lines.append(f"*** {path}\n@@ moved to {moved_to}" if moved_to else "*** " + path)
        if diff:
            lines.append(diff)
        if path:
            files.append(event)
    return "\n".join(lines), tuple(files)


def marked(sign: str, content: str) -> str:
    """Every line of `content` behind a diff sign."""
    return sign + content.removesuffix("\n").replace("\n", "\n" + sign) if content else ""


def whole_file(sign: str, content: str) -> str:
    """The numbered hunk that creates a file (`+`) or deletes it (`-`)."""
    if not (lines := marked(sign, content)):
        return ""
    count = lines.count("\n") + 1
    return (f"@@ -0,0 +1,{count} @@\n" if sign == "+" else f"@@ -1,{count} +0,0 @@\n") + lines


def replacement(old: str, new: str) -> str:
    """A diff in linear time: lines shared at either end are context, and all between have changed."""
    if old[-1:] in ("\n", "") and new[-1:] in ("\n", ""):
        before, after = old.split("\n")[:-1], new.split("\n")[:-1]
    else:
        before, after = old.split("\n") if old else [], new.split("\n") if new else []
    shortest = min(len(before), len(after))
    head = tail = 0
    while head < shortest and before[head] == after[head]:
        head += 1
    while head + tail < shortest and before[~tail] == after[~tail]:
        tail += 1
    old_end, new_end = len(before) - tail, len(after) - tail
    diff = "\n ".join(["", *before[:head]]) + "\n-".join(["", *before[head:old_end]])
    diff += "\n+".join(["", *after[head:new_end]]) + "\n ".join(["", *after[new_end:]])
    return diff[1:]


def unified_hunks(diff: str) -> str:
    """A unified diff without the header that names its files."""
    if diff.startswith(("--- ", "diff ", "Index: ")) and (start := diff.find("\n@@")) >= 0:
        diff = diff[start + 1 :]
    return diff.removesuffix("\n")


def parse_patch(patch: str, folder: str | None) -> list[Change]:
    """Reads the `*** Begin Patch` format. Text in another format gives no changes."""
    if "\r" in patch:
        patch = patch.replace("\r\n", "\n")
    body = "\n" + patch.rstrip("\n ").removesuffix("\n*** End Patch")
    pieces = _SECTION.split(body)
    changes = []
    for at in range(1, len(pieces), 3):
        verb, path, diff = pieces[at : at + 3]
        moved_to = None
        if diff.startswith(_MOVE):
            target, newline, rest = diff[len(_MOVE) :].partition("\n")
            moved_to, diff = resolve(target.strip(), folder), newline + rest
        if "*" in diff and "\n***" in diff:
            for marker in ("End of File", "End Patch", "Begin Patch"):
                diff = diff.replace("\n*** " + marker, "")
        path = path.strip()
        changes.append(change(_ACTIONS[verb], path and resolve(path, folder), diff[1:], moved_to))
    return changes


def search_replace_diff(blocks: str) -> str:
    """The diff of each whole SEARCH/REPLACE block in the text."""
    diffs = []
    old: list[str] | None = None
    new: list[str] | None = None
    for line in blocks.replace("\r\n", "\n").split("\n"):
        marker = line.strip()
        if _SEARCH.fullmatch(marker):
            old, new = [], None
        elif old is None:
            continue
        elif new is not None and _REPLACE.fullmatch(marker):
            diffs.append(replacement(_LINE_HINTS.sub("", "".join(old)), "".join(new)))
            old = None
        elif new is None and _DIVIDER.fullmatch(marker):
            new = []
        else:
            (old if new is None else new).append(line + "\n")
    return "\n@@\n".join(diffs)
