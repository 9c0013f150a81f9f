"""What happens to a note after it is saved: use, edits to its details, and retirement."""

from collections.abc import Sequence
from typing import Any

from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.index.notes.note import (
    LONGEST_REMARK,
    MOST_RELATED,
    MOST_TRIGGERS,
    OUTCOMES,
    SAVED_AGAIN,
    TYPES,
    Note,
    Use,
    now,
    revised,
)
from dejatui.index.notes.store import store_notes
from dejatui.notes.notebook import Notebook
from dejatui.notes.places import GLOBAL, MEMORY
from dejatui.notes.refreshing import editing
from dejatui.text.sanitise import one_line

_GAINS = {SAVED_AGAIN: 0.25, "success": 0.35, "partial": 0.1}
"""The share of the way to certainty that each kind of use goes."""
_AFTER_FAILURE = 0.6
_REVIVED = 0.5


def used(note: Note, kind: str, remark: str = "") -> Note:
    """It gains from the confidence on show, so that a use never seems to have lowered it."""
    moment = max([now(), *(use.time + 1 for use in note.uses)])
    old = note.confidence
    confidence = old + (1 - old) * _GAINS[kind] if kind in _GAINS else old * _AFTER_FAILURE
    weighed = moment if kind in _GAINS else note.weighed
    uses = (*note.uses, Use(moment, kind, remark))
    return revised(note, confidence=round(confidence, 4), weighed=weighed, uses=uses)


def in_state(note: Note, state: str) -> Note:
    """One that is brought back starts afresh, or the next sweep would archive it again."""
    if state != "active":
        return revised(note, state=state)
    if note.is_live:
        return note
    return revised(
        note, state=state, merged_into="", confidence=max(note.confidence, _REVIVED), weighed=now()
    )


def keep(notebook: Notebook, note: Note) -> None:
    """Of a team's note, this keeps its use. One of deja's becomes a personal note with the same id."""
    own = notebook.own(note.id)
    if note.shared and own:
        note = revised(own, confidence=note.confidence, weighed=note.weighed, uses=note.uses)
    store_notes(notebook.library.folders, [note])


def record_applied(library: Library, folder: str, reference: str, outcome: str, remark: str = "") -> Note:
    if outcome not in OUTCOMES:
        raise UsageError(f"An outcome is one of {', '.join(OUTCOMES)}.")
    if len(remark) > LONGEST_REMARK:
        raise UsageError(f"A remark takes up to {LONGEST_REMARK} characters.")
    with editing(library, folder) as notebook:
        note = used(notebook.find(reference), outcome, one_line(notebook.mask(remark)))
        if note.id in notebook.deleted:
            raise UsageError(
                f"Your record of {note.id} was deleted with its session, so its uses are not kept. "
                "Unshare it and share it again for a new one."
            )
        keep(notebook, note)
    return note


def set_state(library: Library, folder: str, reference: str, state: str, *, team: bool = False) -> Note:
    """`state` is active, archived or invalidated."""
    with editing(library, folder) as notebook:
        note = in_state(_editable(notebook, reference, team), state)
        _write(notebook, note)
    return note


def update_note(
    library: Library,
    folder: str,
    reference: str,
    *,
    type: str | None = None,
    everywhere: bool | None = None,
    triggers: Sequence[str] = (),
    related: Sequence[str] = (),
    drop_triggers: Sequence[str] = (),
    drop_related: Sequence[str] = (),
    team: bool = False,
) -> Note:
    """`everywhere` makes it global, or if false this project's. Its text never changes."""
    with editing(library, folder) as notebook:
        note = _editable(notebook, reference, team)
        changes: dict[str, Any] = {
            "type": checked_type(type or note.type),
            "triggers": _without(note.triggers, [one_line(one) for one in drop_triggers], "trigger", False),
            "related": _without(note.related, drop_related, "related note", True),
        }
        if everywhere is not None and note.shared:
            raise UsageError("A team's note belongs to its repository. `dejatui notes unshare` takes it out.")
        if everywhere is not None:
            changes["project"] = project_to_write(notebook, everywhere)
        note = with_links(notebook, revised(note, **changes), triggers, related)
        _write(notebook, note)
    return note


def checked_type(name: str) -> str:
    if name not in TYPES:
        raise UsageError(f"A note's type is one of {', '.join(TYPES)}.")
    return name


def project_to_write(notebook: Notebook, everywhere: bool) -> str:
    if everywhere:
        return GLOBAL
    if notebook.place and notebook.excludes(notebook.place.project):
        raise UsageError("This project is excluded, so nothing of it is stored or shown.")
    return notebook.mask(notebook.project)


def with_links(notebook: Notebook, note: Note, triggers: Sequence[str], related: Sequence[str]) -> Note:
    """With more triggers, and more related notes."""
    if any(not one_line(one) or len(one) > LONGEST_REMARK for one in triggers):
        raise UsageError(f"A trigger takes from 1 to {LONGEST_REMARK} characters.")
    phrases = {one.casefold(): one for one in note.triggers}
    for phrase in (one_line(notebook.mask(one)) for one in triggers):
        phrases.setdefault(phrase.casefold(), phrase)
    others = dict.fromkeys([*note.related, *(notebook.find(one).id for one in related)])
    others.pop(note.id, None)
    if len(phrases) > MOST_TRIGGERS or len(others) > MOST_RELATED:
        raise UsageError(f"A note takes up to {MOST_TRIGGERS} triggers and {MOST_RELATED} related notes.")
    return revised(note, triggers=tuple(phrases.values()), related=tuple(others))


def _without(held: tuple[str, ...], dropped: Sequence[str], noun: str, by_prefix: bool) -> tuple[str, ...]:
    for text in dropped:
        wanted = text.casefold()
        same = [one for one in held if one.casefold() == wanted or (by_prefix and one.startswith(wanted))]
        if len(same) != 1:
            raise UsageError(f"That names no one {noun} of the note. `dejatui notes show` lists them.")
        held = tuple(one for one in held if one not in same)
    return held


def _editable(notebook: Notebook, reference: str, team: bool) -> Note:
    note = notebook.find(reference)
    if note.shared and not team:
        raise UsageError(f"The note {note.id} is in {MEMORY}. Add --team to edit that file.")
    if team and not note.shared:
        raise UsageError(f"The note {note.id} is personal. Leave --team out, or share it first.")
    return note


def _write(notebook: Notebook, note: Note) -> None:
    if note.shared:
        from dejatui.notes.memory_edits import rewrite_entries

        assert notebook.place
        rewrite_entries(notebook.place.checkout, [note])
    keep(notebook, note)
