"""Where notes are kept: the archive's tables, and three files. Every search loads this, so it is small."""

import os
import sqlite3

from dejatui.config import Folders, path_from_env, xdg_folder

MEMORY = ".agents/MEMORY.md"

NOTE_COPY_TABLES = """
CREATE TABLE notes (
    number INTEGER PRIMARY KEY,  -- the id, read as hexadecimal
    text TEXT NOT NULL,
    type TEXT NOT NULL,
    project TEXT NOT NULL,
    origin TEXT NOT NULL,
    created INTEGER NOT NULL,
    state TEXT NOT NULL,
    confidence REAL NOT NULL,
    weighed INTEGER NOT NULL,
    session TEXT NOT NULL,
    message INTEGER,
    topic TEXT NOT NULL,
    deja_key TEXT NOT NULL,
    shared INTEGER NOT NULL,
    merged_into TEXT NOT NULL,
    triggers TEXT NOT NULL,  -- this and the next three have an item a line
    related TEXT NOT NULL,
    uses TEXT NOT NULL,
    stamps TEXT NOT NULL,
    fades INTEGER,  -- when its confidence will have run out; null unless it is recalled
    gist INTEGER NOT NULL,  -- a hash that other spellings of the same fact share
    revision INTEGER NOT NULL
);
CREATE INDEX notes_by_standing ON notes (project, type, fades);
CREATE INDEX notes_by_gist ON notes (gist);
CREATE INDEX notes_by_revision ON notes (revision);
CREATE TABLE note_triggers (
    word TEXT, note INTEGER, phrase TEXT, PRIMARY KEY (word, note, phrase)
) WITHOUT ROWID;
"""
"""These also serve the copies of notes that are kept outside the archive."""

NOTE_TABLES = f"""{NOTE_COPY_TABLES}
CREATE TABLE deleted_notes (number INTEGER PRIMARY KEY, time INTEGER NOT NULL);
CREATE TABLE unmatched_notes (number INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, remote TEXT);
CREATE TABLE note_sweeps (number INTEGER PRIMARY KEY, time INTEGER NOT NULL, undone INTEGER);
CREATE TABLE note_changes (
    sweep INTEGER NOT NULL,
    note INTEGER NOT NULL,
    action TEXT NOT NULL,
    checkout TEXT NOT NULL,  -- whose MEMORY.md was edited, if any was
    fields TEXT NOT NULL  -- JSON: each changed field's value before and after
);
"""


def waiting_path(folders: Folders) -> str:
    return os.path.join(folders.data, "notes-waiting.db")


def deja_notes_path() -> str:
    return path_from_env("DEJA_NOTES_FILE") or xdg_folder("DATA", "deja", "notes.jsonl")


def may_have_notes(db: sqlite3.Connection, folders: Folders, folder: str | None) -> bool:
    """False only if a notebook for that folder, which is an absolute path, would be empty."""
    paths = [waiting_path(folders), deja_notes_path()]
    while folder:
        paths.append(os.path.join(folder, MEMORY))
        folder = folder.rpartition("/")[0]
    return any(map(os.path.lexists, paths)) or bool(db.execute("SELECT 1 FROM notes").fetchone())


def working_folder(demo: bool) -> str | None:
    """Whose team's notes are in sight. The demo sees no real repository, and a folder can be deleted."""
    try:
        return os.path.expanduser("~") if demo else os.getcwd()
    except FileNotFoundError:
        return None
