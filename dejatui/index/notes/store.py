"""Writing personal notes.

They need no turn at the writer's lock, only a moment of SQLite's. If an index run holds that, they wait in a
file beside the archive, which is safe because every write is a merge.
"""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.lock import WriterLock, make_private_folder
from dejatui.index.note_schema import waiting_path
from dejatui.index.notes.note import Note, merged
from dejatui.index.notes.table import NoteTable, number_of
from dejatui.index.notes.waiting import waiting_notes, writing_waiting_notes
from dejatui.index.rules import Policy
from dejatui.settings import load_settings

_PATIENCE_MILLISECONDS = 100


class Merged(NamedTuple):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    withheld: int = 0
    """Deleted here, or of an excluded project or a forgotten session."""
    deleted: int = 0


@contextmanager
def notes_lock(folders: Folders) -> Iterator[None]:
    """Held from reading a note to writing it back, and while anything derived is written. Not reentrant.

    It is on a file, since a sync takes it while holding the lock on the data folder itself.
    """
    make_private_folder(folders.data)
    lock = os.open(os.path.join(folders.data, "notes.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


@contextmanager
def private_files() -> Iterator[None]:
    """SQLite and tantivy choose their files' modes themselves."""
    mask = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(mask)


def store_notes(folders: Folders, notes: Iterable[Note]) -> None:
    """Call with the notes' lock held. It never waits long."""
    with suppress(BlockingIOError), writing_notes(folders, wait=False) as writer:
        writer.merge(notes)
        return
    with private_files(), writing_waiting_notes(folders) as table:
        _merge_into(table, notes)


def take_in_waiting_notes(folders: Folders) -> None:
    """Call with the notes' lock held. If the archive is busy or its disk is full, they wait on."""
    with suppress(BlockingIOError, sqlite3.OperationalError), writing_notes(folders, wait=False):
        pass


@contextmanager
def writing_notes(folders: Folders, *, wait: bool = True) -> Iterator["NoteWriter"]:
    """One transaction, which first takes in the waiting notes. Call with the notes' lock held."""
    with private_files(), closing(WriterLock(folders)) as lock, closing(_begin(folders, lock, wait)) as db:
        with db:
            _record_rules(db, folders)
            writer = NoteWriter(db)
            if waiting := waiting_notes(folders):
                with closing(waiting.db):
                    writer.merge(waiting.of_projects(None))
            yield writer
        with suppress(FileNotFoundError):
            os.unlink(waiting_path(folders))


class NoteWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self.table = db, NoteTable(db)

    def merge(self, notes: Iterable[Note]) -> Merged:
        """A deleted note never comes back."""
        deleted, offered = self.table.deleted(), list(notes)
        wanted = [note for note in offered if note.id not in deleted]
        return _merge_into(self.table, wanted)._replace(withheld=len(offered) - len(wanted))

    def delete(self, times: dict[str, int]) -> int:
        """By id. Gives how many were held, and asks for a purge if any was."""
        held = [note_id for note_id in times if self.table.get(note_id)]
        self.table.remove(held)
        self.db.executemany("DELETE FROM unmatched_notes WHERE number = ?", zip(map(number_of, held)))
        self.db.executemany("DELETE FROM note_changes WHERE note = ?", zip(map(number_of, held)))
        self.db.executemany(
            "INSERT INTO deleted_notes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = min(time, ?2)",
            [(number_of(note_id), time) for note_id, time in times.items()],
        )
        if held:
            archive.request_purge(self.db)
        return len(held)


def _merge_into(table: NoteTable, notes: Iterable[Note]) -> Merged:
    before: dict[str, Note | None] = {}
    after: dict[str, Note] = {}
    for note in notes:
        held = after.get(note.id) or before.setdefault(note.id, table.get(note.id))
        after[note.id] = merged(held, note) if held else note
    changed = [note for note in after.values() if note != before[note.id]]
    table.put(changed)
    added = sum(before[note.id] is None for note in changed)
    return Merged(added, len(changed) - added, len(after) - len(changed))


def _begin(folders: Folders, lock: WriterLock, wait: bool) -> sqlite3.Connection:
    """Raises `BlockingIOError` if an index run is in the way and it may not wait."""
    with closing(archive.open_for_reading(folders)) as reading:
        exists = reading.execute("PRAGMA database_list").fetchone()[2]
    if exists:
        with suppress(BlockingIOError):
            return _transaction_within(folders, _PATIENCE_MILLISECONDS)
    if wait:
        lock.acquire(lambda: None)
    elif exists or not lock.try_acquire():
        raise BlockingIOError
    return _transaction_within(folders, 10_000)


def _transaction_within(folders: Folders, milliseconds: int) -> sqlite3.Connection:
    db = archive.open_for_writing(folders)
    # Unlike a session, a note cannot be read again from a source after a power cut.
    db.executescript(f"PRAGMA synchronous = FULL; PRAGMA busy_timeout = {milliseconds}")
    try:
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        db.close()
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY and milliseconds == _PATIENCE_MILLISECONDS:
            raise BlockingIOError from None
        raise
    return db


def _record_rules(db: sqlite3.Connection, folders: Folders) -> None:
    """The archive must know of a value that is allowed now, to mask it in a note once it no longer is."""
    policy = Policy(db, load_settings(folders))
    wanted, stored = policy.wanted, policy.stored
    if wanted == stored:
        return

    from dejatui.index.writing.scrub import follow_rules, holds_text

    if not holds_text(db) or (wanted.allowed - stored.allowed and not wanted.masks_more_than(stored)):
        follow_rules(db, policy, lambda _: None, folders)
