"""Notes that came from another machine, and whose project has no counterpart here yet."""

import sqlite3
from collections.abc import Iterable

from dejatui.index.counterparts import Counterparts
from dejatui.index.note import Note
from dejatui.index.note_table import NoteTable, id_of, number_of
from dejatui.index.projects import IMPORTED


def recorded_project(note: Note) -> str:
    return note.project.removeprefix(IMPORTED)


def unmatched_notes(db: sqlite3.Connection) -> list[tuple[Note, str | None]]:
    """Each with its project's remote. One that was moved to another project since is not among them."""
    table = NoteTable(db)
    rows = db.execute("SELECT number, stamp, remote FROM unmatched_notes").fetchall()
    notes = ((table.get(id_of(number)), stamp, remote) for number, stamp, remote in rows)
    return [(note, remote) for note, stamp, remote in notes if note and project_stamp(note) == stamp]


def note_unmatched(db: sqlite3.Connection, notes: Iterable[tuple[Note, str | None]]) -> None:
    rows = ((number_of(note.id), project_stamp(note), remote) for note, remote in notes)
    db.executemany("INSERT OR REPLACE INTO unmatched_notes VALUES (?, ?, ?)", rows)


def new_matches(db: sqlite3.Connection, counterparts: Counterparts) -> list[Note]:
    """Those that a checkout or the settings now give a project. No stamp changes, so this does not travel."""
    pairs = (
        (note, counterparts.project(recorded_project(note), remote)) for note, remote in unmatched_notes(db)
    )
    return [note._replace(project=ours) for note, ours in pairs if ours != note.project]


def rematch_notes(db: sqlite3.Connection, counterparts: Counterparts) -> None:
    """Inside the caller's transaction."""
    moved = new_matches(db, counterparts)
    NoteTable(db).put(moved)
    matched = (number_of(note.id) for note in moved if not note.project.startswith(IMPORTED))
    db.executemany("DELETE FROM unmatched_notes WHERE number = ?", zip(matched))


def project_stamp(note: Note) -> int:
    return note.stamps.get("project", 0)
