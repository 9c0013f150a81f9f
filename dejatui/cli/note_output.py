"""How the `notes` commands print a note."""

import sys
from collections.abc import Iterable
from typing import Any

from dejatui.cli.arguments import Options
from dejatui.cli.output import Ink, iso_time, print_json, tell
from dejatui.index.note import OUTCOMES, Note
from dejatui.index.projects import project_label
from dejatui.text.sanitise import one_line


def note_json(note: Note) -> dict[str, Any]:
    return {
        "id": note.id,
        "text": note.text,
        "type": note.type,
        "project": project_label(note.project) or None,
        "state": note.state,
        "confidence": round(note.confidence, 3),
        "project_path": note.project or None,
        "scope": "team" if note.shared else "personal",
        "origin": note.origin,
        "created": iso_time(note.created or None),
        "topic": note.topic or None,
        "triggers": note.triggers,
        "related": note.related,
        "merged_into": note.merged_into or None,
        "session": note.session or None,
        "message": note.message,
        "applied": sum(use.kind in OUTCOMES for use in note.uses),
        "uses": [
            {"time": iso_time(time), "outcome": kind, "remark": remark or None}
            for time, kind, remark in note.uses
        ],
    }


def note_row(note: Note, ink: Ink, text: str | None = None, *, with_project: bool = False) -> str:
    """`text` stands in for the note's own, if that is highlighted."""
    project = project_label(note.project) * with_project if note.project else "global"
    origin = "team" if note.shared else "" if note.origin == "user" else f"from {note.origin}"
    marks = ", ".join(filter(None, (project, origin, note.state * (note.state != "active"))))
    columns = (ink.dim(note.id), f"{note.type:10}", f"{note.confidence:.2f}", text or one_line(note.text))
    return "  ".join([*columns, ink.dim(f"({marks})")] if marks else columns)


def print_changed(options: Options, note: Note, told: Iterable[str], **more: Any) -> None:
    if options.json:
        print_json({"notes": [note_json(note)], **more})
    else:
        print(note_row(note, Ink()))
        sys.stdout.flush()
        tell(told)
