"""Deleting forgotten sessions from the archive, and then every byte that they left behind."""

import os
import shutil
import sqlite3
from contextlib import suppress

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index import archive
from dejatui.index.locators import private_name
from dejatui.index.notes.cache import discard_note_cache
from dejatui.index.tombstones import session_key
from dejatui.index.vectors.sidecar import changing, delete_vectors, vectors_path
from dejatui.index.writing.store import delete_rows

_TRIES = 5


def delete_sessions(db: sqlite3.Connection, sessions: set[int]) -> None:
    """Inside the caller's transaction, which also records that a purge is owed."""
    for session in sessions:
        [(our_id, harness, session_id, pinned)] = db.execute(
            "SELECT id, harness, session_id, pinned FROM sessions WHERE number = ?", (session,)
        )
        delete_rows(db, session)
        if pinned:
            archive.set_meta(db, f"pinned:{our_id}", 1)
        own = "FROM sources WHERE session = ? OR shadowed_by = ?"
        for [locator] in db.execute(f"SELECT locator {own}", (session, session)).fetchall():
            db.execute("DELETE FROM cursors WHERE locator = ?", (locator,))
            key = session_key(harness, session_id)
            db.execute("INSERT OR REPLACE INTO withheld VALUES (?, 0, ?)", (private_name(locator), key))
        db.execute(f"DELETE {own}", (session, session))
    if sessions:
        archive.request_purge(db)


def purge_archive(db: sqlite3.Connection, folders: Folders) -> None:
    """The last step of a purge, after the term index and the vocabulary have been made afresh."""
    _purge_sidecar(db, folders)
    _purge_note_cache(folders)
    # Text cannot be picked out of a damaged file.
    with suppress(FileNotFoundError):
        shutil.rmtree(archive.damaged_folder(folders))
    db.execute(
        "DELETE FROM files WHERE number NOT IN "
        "(SELECT file FROM file_events UNION SELECT moved_to FROM file_events WHERE moved_to IS NOT NULL)"
    )
    db.execute("DELETE FROM leak_states WHERE fingerprint NOT IN (SELECT fingerprint FROM secrets)")
    # `secure_delete` clears what is freed, but not the copies that moving rows between pages leaves.
    db.execute("VACUUM")
    blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise DejatuiError(
            "Another process is still reading the archive, so forgotten text remains in its log. "
            "The next run will remove it."
        )
    db.execute("DELETE FROM meta WHERE key = 'purge'")


def _purge_note_cache(folders: Folders) -> None:
    """Another process may be adding to it, under a lock whose holder may be waiting for ours."""
    for _ in range(_TRIES):
        with suppress(OSError):
            return discard_note_cache(folders)
    return discard_note_cache(folders)


def _purge_sidecar(db: sqlite3.Connection, folders: Folders) -> None:
    with changing(folders):
        if os.path.exists(vectors_path(folders)):
            from dejatui.index.vectors.rows import purge_vectors

            purge_vectors(db, folders)
        else:
            delete_vectors(folders)
