"""Notes that came from another machine, and whose project has no counterpart here yet."""

import sqlite3
from collections.abc import Callable, Iterable
from functools import cache

from dejatui.index.notes.note import Note
from dejatui.index.notes.table import NoteTable, id_of, number_of
from dejatui.index.projects import IMPORTED

Matcher = Callable[[str, str | None], str]
"""The path here for a project there, given its remote. Without a match, the same path."""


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


def new_matches(db: sqlite3.Connection, match: Matcher) -> list[Note]:
    """Those that a checkout or the settings now give a project. No stamp changes, so this does not travel."""
    pairs = ((note, match(recorded_project(note), remote)) for note, remote in unmatched_notes(db))
    return [note._replace(project=ours) for note, ours in pairs if ours != note.project]


def rematch_notes(db: sqlite3.Connection, match: Matcher) -> None:
    """Inside the caller's transaction."""
    moved = new_matches(db, match)
    NoteTable(db).put(moved)
    matched = (number_of(note.id) for note in moved if not note.project.startswith(IMPORTED))
    db.executemany("DELETE FROM unmatched_notes WHERE number = ?", zip(matched))


def awaited_remotes(db: sqlite3.Connection, checkout: str) -> set[str]:
    """Those of the checkout that unmatched notes name."""
    awaited = {
        one for [one] in db.execute("SELECT DISTINCT remote FROM unmatched_notes WHERE remote NOT NULL")
    }
    if awaited:
        from dejatui.index.exchange.remotes import remotes_of

        awaited &= set(remotes_of(checkout))
    return awaited


def adopt_notes(db: sqlite3.Connection, checkout: str, project: str) -> None:
    """Give its project those that await the checkout, unless their own path has become one."""
    from dejatui.index.exchange.remotes import remotes_of

    awaited, remotes = awaited_remotes(db, checkout), cache(remotes_of)
    arriving = [(note, remote) for note, remote in unmatched_notes(db) if remote in awaited]
    NoteTable(db).put(
        [
            note._replace(
                project=recorded_project(note) if remote in remotes(recorded_project(note)) else project
            )
            for note, remote in arriving
        ]
    )
    db.executemany("DELETE FROM unmatched_notes WHERE remote = ?", zip(awaited))


def project_stamp(note: Note) -> int:
    return note.stamps.get("project", 0)
