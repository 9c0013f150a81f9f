"""Opening the archive: the SQLite file that holds the user's data."""

import os
import sqlite3

from dejatui.config import Folders
from dejatui.errors import DejatuiError

FORMAT = 1

_SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('archive_id', lower(hex(randomblob(8)))), ('fingerprint_key', randomblob(32));

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    harness TEXT NOT NULL,
    session_id TEXT NOT NULL,
    path TEXT NOT NULL DEFAULT '',
    archived INTEGER NOT NULL DEFAULT 0,
    cwd TEXT,
    project TEXT NOT NULL DEFAULT '',
    project_path TEXT NOT NULL DEFAULT '',
    branch TEXT,
    model TEXT,
    subagent INTEGER NOT NULL DEFAULT 0,
    parent_id TEXT,
    lineage TEXT,
    side_title TEXT,  -- kept by the agent outside the transcript
    given_title TEXT,  -- written by the agent in the transcript
    opening TEXT NOT NULL DEFAULT '',  -- the prompt that serves as a title otherwise
    opening_rank INTEGER NOT NULL DEFAULT 0,
    started INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    dated INTEGER NOT NULL DEFAULT 0,  -- 0 when the two times are the file's
    messages INTEGER NOT NULL DEFAULT 0,
    replayed INTEGER NOT NULL DEFAULT 0,
    replies INTEGER NOT NULL DEFAULT 0,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0,
    secrets INTEGER NOT NULL DEFAULT 0,
    junk INTEGER NOT NULL DEFAULT 0,
    pinned INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_agent_id ON sessions (session_id);
CREATE INDEX sessions_by_time ON sessions (updated, subagent, junk, messages, withdrawn);

-- A row for each transcript on disk: what it looked like, and how far it was read.
CREATE TABLE sources (
    path BLOB PRIMARY KEY,
    harness TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    version INTEGER NOT NULL,
    session INTEGER,
    skipped INTEGER NOT NULL DEFAULT 0,
    error TEXT
) WITHOUT ROWID;
CREATE INDEX sources_by_session ON sources (session);
CREATE INDEX failed_sources ON sources (error) WHERE error IS NOT NULL;
CREATE TABLE cursors (path BLOB PRIMARY KEY, version INTEGER NOT NULL, cursor BLOB NOT NULL);

CREATE TABLE blocks (session INTEGER NOT NULL, first INTEGER NOT NULL, data BLOB NOT NULL);
CREATE UNIQUE INDEX blocks_by_place ON blocks (session, first);

CREATE TABLE files (number INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
CREATE TABLE file_events (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    file INTEGER NOT NULL,
    action TEXT NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    moved_to INTEGER,
    time INTEGER,
    replayed INTEGER NOT NULL,
    result INTEGER,  -- the position of the call's result, once there is one
    ok INTEGER,
    PRIMARY KEY (session, message, ordinal)
) WITHOUT ROWID;
CREATE INDEX file_events_by_file ON file_events (file);

CREATE TABLE commands (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    text TEXT NOT NULL,
    time INTEGER,
    replayed INTEGER NOT NULL,
    result INTEGER,
    ok INTEGER,
    exit_code INTEGER,
    PRIMARY KEY (session, message)
) WITHOUT ROWID;

CREATE TABLE tokens (
    session INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (session, model)
) WITHOUT ROWID;

CREATE TABLE secrets (
    session INTEGER NOT NULL,
    message INTEGER NOT NULL,
    start INTEGER,  -- of the marker in the message's text; null when it stands elsewhere in the message
    kind TEXT NOT NULL,
    fingerprint TEXT NOT NULL
);
CREATE INDEX secrets_by_place ON secrets (session, message);

-- What the term index has yet to follow. The last row that it did follow is kept.
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    first INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    retitled INTEGER NOT NULL
);
INSERT INTO changes VALUES (0, 0, 0, 0, 0);

PRAGMA user_version = {FORMAT};
"""


def archive_path(folders: Folders) -> str:
    return os.path.join(folders.data, "archive.db")


def open_for_writing(folders: Folders) -> sqlite3.Connection:
    """Call with the writer's lock held."""
    db = _connect(archive_path(folders))
    exists = _holds_archive(db, folders)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    if not exists:
        db.executescript(f"BEGIN; {_SCHEMA} COMMIT")
    return db


def open_for_reading(folders: Folders) -> sqlite3.Connection:
    """The archive, or an empty one in memory while there is none."""
    path = archive_path(folders)
    if os.path.exists(path):
        if os.access(folders.data, os.W_OK) or os.path.exists(path + "-wal"):
            db = _connect(path)
        else:
            from urllib.parse import quote

            # In a read-only folder SQLite cannot make the files that WAL readers share.
            db = _connect(f"file:{quote(os.fsencode(path))}?immutable=1")
        if _holds_archive(db, folders):
            db.executescript("PRAGMA query_only = ON; PRAGMA mmap_size = 2000000000")
            return db
    db = _connect(":memory:")
    db.executescript(_SCHEMA)
    return db


def revision(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT max(revision) FROM changes").fetchone()[0])


def archive_id(db: sqlite3.Connection) -> str:
    return str(db.execute("SELECT value FROM meta WHERE key = 'archive_id'").fetchone()[0])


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
