"""How a note reads: as a row above the sessions, and in full."""

from rich.text import Text

from dejatui.index.notes.note import OUTCOMES, Note, owner_of
from dejatui.index.projects import project_label
from dejatui.search.matchers import Matcher
from dejatui.search.results import Hit
from dejatui.text.labels import counted, day_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.typeset import fitted, highlighted, rule, spread, wrapped

_LEAD = 16
"""Characters kept before a match that would otherwise be out of sight."""
_MARGIN = 10


def project_of(note: Note) -> str:
    return project_label(note.project) or "global"


def note_line(note: Note, hit: Hit | None, room: int, ink: str = "match") -> Text:
    """Its text on one line, with the first match in sight."""
    line, matcher = one_line(note.text), hit.matcher if hit else Matcher()
    start, end = next(iter(matcher.spans(line)), (0, 0))
    if end >= room and start > _LEAD:
        line = "…" + line[line.find(" ", start - _LEAD, start) + 1 or start :]
    return highlighted(line[: 2 * room], matcher, ink)


def leading_row(note: Note, hit: Hit, width: int, selected: bool) -> Text:
    left = Text.assemble(f"{hit.mark} ", ("note", "" if selected else "assistant"), " ")
    right = Text(f"{owner_of(note)} · {fitted(project_of(note), 12).plain}", "" if selected else "muted")
    room = width - left.cell_len - right.cell_len - 2
    row = spread(
        left + note_line(note, hit, room, "selected-match" if selected else "match"), right, width - 1
    )
    if selected:
        row.stylize_before("selected")
    return Text.assemble(("▌", "key") if selected else " ", row)


def note_details(note: Note, hit: Hit | None, width: int, height: int, source: str = "") -> list[Text]:
    """`source` names the session that it was made from. The facts give way to the text."""
    matcher = hit.matcher if hit else Matcher()
    about = (note.type, owner_of(note), project_of(note), note.state * (note.state != "active"))
    applied = [use for use in note.uses if use.kind in OUTCOMES]
    standing = (
        f"confidence {note.confidence:.2f}",
        f"applied {counted(len(applied), 'time')}" * bool(applied),
        f"saved {day_label(note.created)}" * bool(note.created),
    )
    facts = [
        ("close", hit.reason if hit else ""),
        ("from", source),
        ("triggers", " · ".join(note.triggers)),
        ("standing", " · ".join(filter(None, standing))),
        ("topic", note.topic),
        ("related", " ".join(note.related)),
        *((use.kind, f"{day_label(use.time)}  {use.remark}") for use in reversed(applied[-3:])),
    ]
    below = [
        fitted(Text.assemble((f"{name:{_MARGIN}}", "muted"), highlighted(one_line(value), matcher)), width)
        for name, value in facts
        if value
    ]
    text = wrapped(highlighted(note.text, matcher), width)
    room = max(height - 1 - min(len(below), 1), 1)
    if len(text) > room:
        text[room - 1 :] = [fitted(Text(f"… `dejatui notes show {note.id}` prints it all", "muted"), width)]
    return [rule(Text(" · ".join(filter(None, about)), "strong"), note.id, width), *text, *below]
