"""Saving a note, or strengthening the one that already says it."""

import os
from collections.abc import Sequence

from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.index.notes.note import FADED, ID_DIGITS, LONGEST_TEXT, SAVED_AGAIN, Note, now, revised
from dejatui.index.projects import is_path
from dejatui.index.tombstones import session_key
from dejatui.model import Session
from dejatui.notes.lifecycle import checked_type, in_state, keep, project_to_write, used, with_links
from dejatui.notes.notebook import Notebook
from dejatui.notes.places import GLOBAL
from dejatui.notes.refreshing import editing
from dejatui.text.sanitise import one_line, sanitise

USUAL_TYPE = "pattern"
LONGEST_INPUT = 16 * LONGEST_TEXT
"""With room for white space and escapes, which do not count."""


def remember_for_agent(
    library: Library, folder: str, text: str, type: str | None = None, triggers: Sequence[str] = ()
) -> tuple[Note, bool]:
    """A personal note for this project only, and whether it is new. Raises `UsageError`."""
    return save_note(library, folder, text, type=type, triggers=triggers, origin="agent")


def note_from_message(
    library: Library,
    session: Session,
    message: int | None,
    text: str,
    type: str | None = None,
    *,
    everywhere: bool = False,
) -> tuple[Note, bool]:
    """For the session's project, with a link back to the message."""
    project = GLOBAL if everywhere else session.project_path
    # An imported session's project may be no folder here.
    folder, label = (project, None) if is_path(project) else (None, project)
    source = session_key(session.harness, session.session_id), message
    return save_note(library, folder, text, type=type, everywhere=everywhere, source=source, label=label)


def draft_of(library: Library, text: str) -> str:
    """As much of a message as a note can hold, on one line. It is masked before it is joined or cut."""
    line = one_line(Notebook(library, None).mask(text[:LONGEST_INPUT]))
    if len(line) <= LONGEST_TEXT:
        return line
    start = line[: LONGEST_TEXT - 1]
    return start[: max(start.rfind(" "), LONGEST_TEXT // 2)] + "…"


def save_note(
    library: Library,
    folder: str | None,
    text: str,
    *,
    type: str | None = None,
    everywhere: bool = False,
    triggers: Sequence[str] = (),
    related: Sequence[str] = (),
    origin: str = "user",
    source: tuple[str, int | None] = ("", None),
    team: bool = False,
    label: str | None = None,
) -> tuple[Note, bool]:
    """The note, and whether it is new. `label` names a project that has no folder."""
    text, kind = checked_text(text), checked_type(type or USUAL_TYPE)
    if team and everywhere:
        raise UsageError("A team's note belongs to its repository, so it cannot be global.")
    with editing(library, folder) as notebook:
        text, project, moment = notebook.mask(text), label or project_to_write(notebook, everywhere), now()
        held = _saying(notebook, text, project, team or None)
        if origin == "agent":
            _refuse_overruling(held or _saying(notebook, text, GLOBAL, None))
        if held and held.shared and not team and (triggers or related or not held.is_live):
            held = None  # That would take an edit to the team's file.
        if held:
            note = _strengthened(held, type, origin)
        else:
            note_id = os.urandom(ID_DIGITS // 2).hex()
            note = Note(note_id, text, kind, project, origin, moment, weighed=moment)
            note = note._replace(session=source[0], message=source[1])
        note = with_links(notebook, note, triggers, related)
        if team:
            from dejatui.notes.sharing import put_in_memory_file

            note, _ = put_in_memory_file(notebook, note)
        else:
            keep(notebook, note)
    return note, held is None


def checked_text(text: str) -> str:
    clean = sanitise(text).strip() if len(text) <= LONGEST_INPUT else text
    if not clean:
        raise UsageError("The note is empty.")
    if len(clean) > LONGEST_TEXT:
        raise UsageError(f"A note is one fact of up to {LONGEST_TEXT:,} characters, and that is longer.")
    return clean


def _saying(notebook: Notebook, text: str, project: str, prefer_team: bool | None) -> Note | None:
    projects = [GLOBAL] if project == GLOBAL else [project, *filter(None, notebook.here.projects or ())]
    selection = notebook.here._replace(projects=projects, retired=True)
    same = notebook.gathered(selection, lambda table: table.saying(text))
    note = min(
        same, key=lambda one: (one.shared != bool(prefer_team), not one.is_live, one.created), default=None
    )
    survivor = note and note.merged_into and notebook.get(note.merged_into)
    return survivor if survivor and (survivor.is_live or survivor.state == "invalidated") else note


def _refuse_overruling(note: Note | None) -> None:
    """An agent may bring back what faded for want of use, and nothing that a person turned down."""
    if note is None or note.is_live:
        return
    failed = any(use.kind == "failure" for use in note.uses[-1:])
    if note.state == "invalidated" or note.shared or failed or note.confidence >= FADED:
        raise UsageError(
            f"That was saved before as {note.id}, which is {note.state}. Only the user can bring it back."
        )


def _strengthened(note: Note, kind: str | None, origin: str) -> Note:
    # Whoever saves it may not know that it proved wrong, and may be an agent at the command line.
    if note.state == "invalidated":
        raise UsageError(
            "That was saved before, and proved wrong. "
            f"`dejatui notes unarchive {note.id}{' --team' * note.shared}` takes that back."
        )
    note = used(in_state(note, "active"), SAVED_AGAIN)
    return revised(note, type=kind) if kind and (origin != "agent" or note.origin == "agent") else note
