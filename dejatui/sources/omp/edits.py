"""The shapes that omp's `edit` takes in its different modes."""

import re

from dejatui.model import FileAction
from dejatui.sources.calls import Meaning, as_edit, named_path
from dejatui.sources.files import resolve
from dejatui.sources.patches import Change, change, marked
from dejatui.sources.values import Record, as_list, as_record, as_text, text_parts

_SECTION = re.compile(r"^\[([^\n]+)#[0-9A-Fa-f]{4}\][ \t\r]*$", re.MULTILINE)


def as_any_edit(arguments: Record, folder: str | None) -> Meaning:
    anchored = anchored_changes(as_text(arguments.get("input")), folder)
    return anchored or as_edit(arguments, folder) or _patch_changes(arguments, folder)


def anchored_changes(patch: str, folder: str | None) -> list[Change]:
    """Sections of operations on line numbers, which give the new text and not the old."""
    pieces = _SECTION.split(patch)
    changes = []
    for path, body in zip(pieces[1::2], pieces[2::2], strict=True):
        action: FileAction = "edit"
        lines, moved_to = [], None
        for line in body.split("\n"):
            if line.startswith("+"):
                lines.append(line)
            elif line.strip() == "REM":
                action = "delete"
            elif line.startswith("MV "):
                moved_to = resolve(line[3:].strip().strip("\"'"), folder)
            elif line.strip() and not line.startswith("*** "):
                lines.append("@@ " + line)
        changes.append(change(action, resolve(path, folder), "\n".join(lines), moved_to))
    return changes


def _patch_changes(arguments: Record, folder: str | None) -> list[Change]:
    path, changes = named_path(arguments, folder), []
    for edit in map(as_record, as_list(arguments.get("edits")) if path else ()):
        diff, renamed = as_text(edit.get("diff")).removesuffix("\n"), as_text(edit.get("rename"))
        if edit.get("op") == "create":
            changes.append(change("write", path, diff if diff.startswith("+") else marked("+", diff)))
        elif edit.get("op") == "delete":
            changes.append(change("delete", path, ""))
        elif diff or renamed:
            changes.append(change("edit", path, diff, resolve(renamed, folder) if renamed else None))
        else:
            changes.append(change("edit", path, marked("+", _written(edit))))
    return changes


def _written(edit: Record) -> str:
    return "\n".join(text_parts(edit.get("lines") or edit.get("content")))
