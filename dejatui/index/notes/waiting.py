"""Notes that were written while a long index run held the archive. They are read like any others."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index import archive
from dejatui.index.note_schema import NOTE_COPY_TABLES, waiting_path
from dejatui.index.notes.table import NoteTable

FORMAT = 1


def waiting_notes(folders: Folders) -> NoteTable | None:
    if not os.path.exists(waiting_path(folders)):
        return None
    db = _connect(folders)
    return NoteTable(db) if _is_made(db, folders) else None


@contextmanager
def writing_waiting_notes(folders: Folders) -> Iterator[NoteTable]:
    with closing(_connect(folders)) as db:
        db.execute("PRAGMA secure_delete = ON")
        if not _is_made(db, folders):
            db.executescript(f"BEGIN; {NOTE_COPY_TABLES} PRAGMA user_version = {FORMAT}; COMMIT")
        with archive.transaction(db):
            yield NoteTable(db)


def _connect(folders: Folders) -> sqlite3.Connection:
    return sqlite3.connect(waiting_path(folders), timeout=10, isolation_level=None)


def _is_made(db: sqlite3.Connection, folders: Folders) -> bool:
    try:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        raise DejatuiError(f"{waiting_path(folders)} is damaged. Run `dejatui index --salvage`.") from None
    if found > FORMAT:
        raise DejatuiError(f"{waiting_path(folders)} was written by a newer dejatui. Upgrade to use it.")
    return found == FORMAT
