"""Opening the archive: the SQLite file that holds the user's data."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index.schema import FORMAT, SCHEMA


def archive_path(folders: Folders) -> str:
    return os.path.join(folders.data, "archive.db")


def open_for_writing(folders: Folders) -> sqlite3.Connection:
    """Call with the writer's lock held."""
    db = _connect(archive_path(folders))
    exists = _holds_archive(db, folders)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    if not exists:
        db.executescript(f"BEGIN; {SCHEMA} COMMIT")
    return db


def open_for_reading(folders: Folders, *, traceless: bool = False) -> sqlite3.Connection:
    """The archive, or an empty one in memory while there is none. `traceless` creates no file beside it."""
    path = archive_path(folders)
    if os.path.exists(path):
        if (os.access(folders.data, os.W_OK) and not traceless) or os.path.exists(path + "-wal"):
            db = _connect(path)
        else:
            from urllib.parse import quote

            # In a read-only folder SQLite cannot make the files that WAL readers share.
            db = _connect(f"file:{quote(os.fsencode(path))}?immutable=1")
        if _holds_archive(db, folders):
            db.executescript("PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 2000000000")
            return db
    return empty()


def empty() -> sqlite3.Connection:
    db = _connect(":memory:")
    db.executescript(SCHEMA)
    return db


def revision(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT max(revision) FROM changes").fetchone()[0])


def archive_id(db: sqlite3.Connection) -> str:
    return str(get_meta(db, "archive_id"))


def get_meta(db: sqlite3.Connection, key: str, default: object = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else default


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def request_purge(db: sqlite3.Connection) -> None:
    """Text was taken out that must not linger in any file. The request stands until that is so."""
    set_meta(db, "purge", 1)


def owes_purge(db: sqlite3.Connection) -> bool:
    return bool(get_meta(db, "purge"))


def count_projects(db: sqlite3.Connection) -> int:
    return int(
        db.execute("SELECT count(*) FROM (SELECT DISTINCT project_path, cwd FROM sessions)").fetchone()[0]
    )


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=10, isolation_level=None, uri=address.startswith("file:"))


def _holds_archive(db: sqlite3.Connection, folders: Folders) -> bool:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise DejatuiError(
            f"{archive_path(folders)} was written by a newer dejatui (format {found}; this one reads "
            f"{FORMAT}). It was left as it is. Upgrade dejatui to use it."
        )
    return found == FORMAT
