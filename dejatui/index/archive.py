"""Opening the archive: the SQLite file that holds the user's data."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index.schema import FORMAT, SCHEMA

SALVAGE_ADVICE = "`dejatui index --salvage` keeps it aside and makes a new one from all that can be read."
_HIGHEST_FORMAT = 0xFFFF
"""A larger number in the header is damage, and not the work of a newer program."""


class Damaged(DejatuiError):
    def __init__(self, folders: Folders, reason: str) -> None:
        self.reason = reason
        self.problem = f"The archive {archive_path(folders)} is damaged ({reason})"
        super().__init__(f"{self.problem}, and was left as it is. {SALVAGE_ADVICE}")


def archive_path(folders: Folders) -> str:
    return os.path.join(folders.data, "archive.db")


def damaged_folder(folders: Folders) -> str:
    """Where a salvage keeps what it replaced."""
    return os.path.join(folders.data, "damaged")


def open_for_writing(folders: Folders) -> sqlite3.Connection:
    """Call with the writer's lock held."""
    path = archive_path(folders)
    if not _exists(folders):
        create(f"{path}.new").close()
        put_in_place(f"{path}.new", folders)
    check_log(folders)
    # So that a connection that may write never opens what is damaged or newer.
    open_for_reading(folders).close()
    db = _connect(path)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    # With the default 2 MB, storing many small sessions spends a fifth of its time on evicted index pages.
    db.execute("PRAGMA cache_size = -8000")
    return db


def open_for_reading(folders: Folders, *, traceless: bool = False) -> sqlite3.Connection:
    """The archive, or an empty one in memory while there is none. `traceless` creates no file beside it."""
    if not _exists(folders):
        return empty()
    path = archive_path(folders)
    if (os.access(folders.data, os.W_OK) and not traceless) or os.path.exists(path + "-wal"):
        # A connection that may write copies the log into the file when it closes, whoever's log it is.
        db = _connect(path, "mode=ro")
    else:
        # In a read-only folder SQLite cannot make the files that WAL readers share.
        db = _connect(path, "immutable=1")
    _check_format(db, folders)
    db.executescript("PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 2000000000")
    return db


def open_beside(path: str) -> sqlite3.Connection:
    """Another of our databases, only to read it. It is an error if there is none."""
    return _connect(path, "mode=ro")


def check_log(folders: Folders) -> None:
    """SQLite trusts any log that lies beside the file, and copying in the wrong one would ruin it."""
    path = archive_path(folders)
    if not (_exists(folders) and _has_log(path)):
        return
    with (
        closing(_connect(path, "immutable=1")) as alone,
        closing(_connect(path, "mode=ro")) as logged,
        # Alone, the file makes no sense while its log is half copied in.
        suppress(sqlite3.Error, UnicodeDecodeError, TypeError),
    ):
        if not _continues(logged, alone) and alone.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok":
            raise Damaged(folders, "its -wal file is an old one, or another archive's")


def _continues(logged: sqlite3.Connection, alone: sqlite3.Connection) -> bool:
    """The log is read second, since a writer may be at work."""
    before = archive_id(alone), revision(alone)
    first = alone.execute("SELECT number, id FROM sessions ORDER BY number LIMIT 1").fetchone() or (0, "")
    try:
        renamed = logged.execute("SELECT 1 FROM sessions WHERE number = ? AND id != ?", first).fetchone()
        return not renamed and archive_id(logged) == before[0] and revision(logged) >= before[1]
    except sqlite3.DatabaseError as error:
        return isinstance(error, sqlite3.OperationalError)


def create(path: str) -> sqlite3.Connection:
    """An empty archive that is not safe against a crash until it is `put_in_place`."""
    # SQLite would make it readable by all.
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    db = _connect(path)
    db.executescript(
        "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
        f"BEGIN; {SCHEMA} COMMIT"
    )
    return db


def put_in_place(staged: str, folders: Folders) -> None:
    """An archive gets its name only when it is whole, so one that is empty or half made is damaged."""
    with closing(_connect(staged)) as db:
        db.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
    with open(staged, "rb") as file:
        os.fsync(file.fileno())
    for ending in ("-wal", "-shm"):
        # SQLite would apply another file's log to this one.
        with suppress(FileNotFoundError):
            os.remove(archive_path(folders) + ending)
    os.replace(staged, archive_path(folders))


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


def _connect(path: str, option: str = "") -> sqlite3.Connection:
    if option:
        # By hand, since importing urllib would slow every command.
        path = f"file://{path.replace('%', '%25').replace('?', '%3F').replace('#', '%23')}?{option}"
    return sqlite3.connect(path, timeout=10, isolation_level=None, uri=bool(option))


def _has_log(path: str) -> bool:
    with suppress(FileNotFoundError):
        return os.path.getsize(path + "-wal") > 0
    return False


def _exists(folders: Folders) -> bool:
    try:
        size = os.stat(archive_path(folders)).st_size
    except (FileNotFoundError, NotADirectoryError):
        return False
    # SQLite would take it for a new database, and delete its log.
    if size < 2:
        raise Damaged(folders, "it is empty")
    return True


def _check_format(db: sqlite3.Connection, folders: Folders) -> None:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    refuse_if_newer(found, folders)
    if found != FORMAT:
        raise Damaged(folders, "its header names no format")


def refuse_if_newer(found: int, folders: Folders) -> None:
    if FORMAT < found <= _HIGHEST_FORMAT:
        raise DejatuiError(
            f"{archive_path(folders)} was written by a newer dejatui (format {found}; this one reads "
            f"{FORMAT}). It was left as it is. Upgrade dejatui to use it."
        )
