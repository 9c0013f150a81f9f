"""Replacing a damaged archive with one made from all that can be read of it. The damaged file is kept."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.note_schema import waiting_path
from dejatui.index.notes.cache import discard_note_cache
from dejatui.index.notes.note import TYPES
from dejatui.index.notes.store import notes_lock
from dejatui.index.notes.table import NoteTable
from dejatui.index.repair.remains import Remains, opened_pages
from dejatui.index.repair.salvaged_sessions import SessionSalvage, insert_row, is_duplicate
from dejatui.index.repair.soundness import check_archive, is_sound_meta, waiting_notes_are_damaged
from dejatui.index.term_schema import terms_folder
from dejatui.index.updates.status import OnProgress, Progress
from dejatui.index.visibility import Gate
from dejatui.index.writing.marks import writing
from dejatui.index.writing.store import delete_rows, has_gaps
from dejatui.model import Session
from dejatui.settings import load_settings

_PLAIN_TABLES = ("leak_states", "copies", "deleted_notes", "unmatched_notes", "note_sweeps")


class Salvaged(NamedTuple):
    reason: str
    kept: str
    """The folder that holds the damaged file."""
    sessions: int
    notes: int
    lost_notes: int
    withheld: int
    """Sessions of which only messages remain, and which may be forgotten or excluded ones."""
    kept_machine_id: bool
    kept_fingerprint_key: bool
    incomplete: list[int]
    """The numbers of sessions that lack messages, until their transcripts are read again."""
    nameless: list[int]


def salvage(folders: Folders, on_progress: OnProgress) -> Salvaged | None:
    """None if the archive is sound. An update must follow, to read the agents' files and make the terms."""
    with closing(WriterLock(folders)) as lock, notes_lock(folders):
        lock.acquire(lambda: on_progress(Progress("waiting")))
        try:
            check_archive(folders)
        except archive.Damaged as damage:
            reason = damage.reason
        else:
            return None
        staging = os.path.join(archive.damaged_folder(folders), "unfinished")
        shutil.rmtree(staging, ignore_errors=True)
        try:
            return _replace(folders, staging, reason, lambda done: on_progress(Progress("rebuilding", done)))
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def conclude(library: Library, salvaged: Salvaged) -> list[Session]:
    """Call after the update. Returns the sessions that still lack messages."""
    with writing(library) as db:
        for session in salvaged.nameless:
            if is_duplicate(db, session):
                delete_rows(db, session)
    return [one for one in library.catalog.among(salvaged.incomplete) if has_gaps(library.db, one.number)]


def _replace(folders: Folders, staging: str, reason: str, on_fraction: Callable[[float], None]) -> Salvaged:
    path, root = archive.archive_path(folders), archive.damaged_folder(folders)
    aside, new = os.path.join(staging, "kept"), os.path.join(staging, "new.db")
    for folder in (root, staging, aside):
        os.makedirs(folder, 0o700, exist_ok=True)
    waiting = [waiting_path(folders)] * waiting_notes_are_damaged(folders)
    for original in filter(os.path.exists, (path, f"{path}-wal", *waiting)):
        _copy(original, os.path.join(aside, os.path.basename(original)))
    kept = os.path.join(root, time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex())
    with opened_pages(os.path.join(aside, "archive.db")) as pages, closing(archive.create(new)) as db:
        archive.refuse_if_newer(pages.user_version, folders)
        remains = Remains(pages)
        for file in waiting:
            with opened_pages(file) as more:
                remains.rows["notes"] += Remains(more).rows["notes"]
        with archive.transaction(db):
            salvaged = _fill(db, remains, folders, on_fraction)._replace(reason=reason, kept=kept)
    # These carry the archive's id, which stays, so they would be taken for the new archive's own.
    with suppress(FileNotFoundError):
        shutil.rmtree(terms_folder(folders))
    discard_note_cache(folders)
    os.rename(aside, kept)
    archive.put_in_place(new, folders)
    for file in waiting:
        os.remove(file)
    return salvaged


def _copy(original: str, copy: str) -> None:
    os.close(os.open(copy, os.O_WRONLY | os.O_CREAT, 0o600))
    shutil.copyfile(original, copy)
    with open(copy, "rb") as file:
        os.fsync(file.fileno())


def _fill(
    db: sqlite3.Connection, remains: Remains, folders: Folders, on_fraction: Callable[[float], None]
) -> Salvaged:
    meta = _meta_in(remains)
    for key, value in meta.items():
        archive.set_meta(db, key, value)
    for table in _PLAIN_TABLES:
        for row in remains.rows[table]:
            insert_row(db, table, row)
    notes = _fill_notes(db, remains)
    sessions = SessionSalvage(db, remains, load_settings(folders), Gate(folders))
    for fraction in sessions.run():
        on_fraction(fraction)
    lost_notes = len({*remains.listed["notes"], *(row["number"] for row in remains.rows["notes"])}) - notes
    return Salvaged(
        reason="",
        kept="",
        sessions=sessions.count,
        notes=notes,
        lost_notes=lost_notes,
        withheld=sessions.withheld,
        kept_machine_id="archive_id" in meta,
        kept_fingerprint_key="fingerprint_key" in meta,
        incomplete=sessions.incomplete,
        nameless=sessions.nameless,
    )


def _meta_in(remains: Remains) -> dict[str, object]:
    own = {row["number"] for row in remains.rows["sessions"] if row["machine"] is None}
    # The editions of our own sessions name this machine too.
    pairs = [("archive_id", row["origin"]) for row in remains.rows["editions"] if row["session"] in own]
    pairs += [(row["key"], row["value"]) for row in remains.rows["meta"]]
    return {key: value for key, value in pairs if is_sound_meta(key, value)}


def _fill_notes(db: sqlite3.Connection, remains: Remains) -> int:
    """How many. Each is read as a note and written again, which sifts out those that make no sense."""
    table, notes = NoteTable(db), []
    for row in remains.rows["notes"]:
        insert_row(db, "notes", row)
        with suppress(ValueError, TypeError, LookupError, OverflowError):
            [note] = table.of_projects(None)
            if note.type in TYPES:
                table.add([note])
                notes.append(note)
        db.execute("DELETE FROM notes")
    db.execute("DELETE FROM note_triggers")
    deleted = table.deleted()
    wanted = {note.id: note for note in notes if note.id not in deleted}
    table.add(list(wanted.values()))
    for row in remains.rows["note_changes"]:
        if db.execute("SELECT json_valid(?)", (row["fields"],)).fetchone()[0]:
            insert_row(db, "note_changes", row)
    return len(wanted)
