"""How the `notes` commands print a note."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options
from dejatui.cli.output import Ink, iso_time, print_json, tell
from dejatui.index.notes.note import OUTCOMES, Note, owner_of
from dejatui.index.projects import project_label
from dejatui.text.labels import first_line
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.notes.reflection import Step
    from dejatui.search.results import Hit

_LEADING_LENGTH = 200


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
    origin = owner_of(note) * (note.shared or note.origin != "user")
    marks = ", ".join(filter(None, (project, origin, note.state * (note.state != "active"))))
    columns = (ink.dim(note.id), f"{note.type:10}", f"{note.confidence:.2f}", text or one_line(note.text))
    return "  ".join([*columns, ink.dim(f"({marks})")] if marks else columns)


def note_hit_json(hit: "Hit | None") -> dict[str, Any]:
    if hit is None:
        return {}
    variants = {typed: [used] for typed, used in hit.variants}
    return {
        "tier": hit.tier,
        "score": float(f"{hit.score:.4g}"),
        "variants": variants,
        "missing": hit.missing,
    }


def note_hit_row(note: Note, hit: "Hit | None", ink: Ink, with_project: bool) -> str:
    if hit is None:
        return note_row(note, ink, with_project=with_project)
    line = one_line(note.text)
    spans = hit.matcher.spans(line)
    rows = [f"{hit.mark} {note_row(note, ink, ink.highlighted(line, spans), with_project=with_project)}"]
    if hit.reason:
        rows.append(ink.dim(f"close: {hit.reason}"))
    beside = [one for one in (*note.triggers, note.topic) if not spans and hit.matcher.spans(one)]
    return "\n    ".join(rows + [ink.highlighted(one, hit.matcher.spans(one)) for one in beside])


def leading_row(note: Note, hit: "Hit", ink: Ink) -> str:
    """Among sessions, where it must be plain what it is and whose."""
    line = first_line(one_line(note.text), _LEADING_LENGTH)
    if line.endswith("…") and hit.snippets:
        line = hit.snippets[0].text
    facts = (note.type, owner_of(note), project_label(note.project) or "global")
    heading = "  ".join([hit.mark, ink.dim(note.id), ink.bold("note"), ", ".join(facts)])
    reason = [ink.dim(f"{hit.tier}: {hit.reason}")] * bool(hit.reason)
    return "\n    ".join([heading, *reason, ink.highlighted(line, hit.matcher.spans(line))])


def print_changed(options: Options, note: Note, told: Iterable[str], **more: Any) -> None:
    if options.json:
        print_json({"notes": [note_json(note)], **more})
    else:
        print(note_row(note, Ink()))
        sys.stdout.flush()
        tell(told)


def print_tally(options: Options, tally: dict[str, Any]) -> None:
    if options.json:
        print_json(tally)
        return
    for name, value in tally.items():
        if isinstance(value, dict):
            value = ", ".join(f"{number:,} {kind}" for kind, number in value.items() if number) or "none"
        if value is not None:
            print(f"{name.replace('_', ' '):15}{value:{',' * isinstance(value, int)}}")


def step_json(step: "Step") -> dict[str, Any]:
    return {
        "action": step.action,
        **note_json(step.after),
        "confidence_before": round(step.before.confidence, 3),
    }
