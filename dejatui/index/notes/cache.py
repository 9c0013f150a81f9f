"""What is derived from notes: masked copies of outside files, and a term index. It is safe to delete."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from zlib import crc32

from dejatui.config import Folders
from dejatui.index.notes.note import Note
from dejatui.index.notes.table import NoteTable, in_memory
from dejatui.text.masking import Masking
from dejatui.text.versions import RULES_VERSION

FORMAT = 1


def cache_folder(folders: Folders, masking: Masking) -> str:
    """Named for the redaction rules, so that nothing masked by other ones is ever read."""
    rules = crc32(ascii((RULES_VERSION, masking.patterns, sorted(masking.allowed))).encode())
    return os.path.join(_root(folders), f"{FORMAT}-{rules:08x}")


def discard_note_cache(folders: Folders, but: str = "") -> None:
    """Removing its files is the only way to take words out of a term index."""
    root = _root(folders)
    if os.path.isdir(root) and (paths := {os.path.join(root, name) for name in os.listdir(root)} - {but}):
        import shutil

        for path in paths:
            with suppress(FileNotFoundError):
                shutil.rmtree(path)


def open_copy(folder: str, source: str, stamp: int) -> tuple[NoteTable, str] | None:
    """Its notes and the remark kept with them, if the copy is whole and was made at that stamp."""
    path = _copy_path(folder, source)
    if not os.path.exists(path):
        return None
    try:
        db = sqlite3.connect(path, isolation_level=None)
        db.execute("PRAGMA mmap_size = 200000000")
        row = db.execute(
            "SELECT remark FROM copy WHERE source = ? AND stamp = ?", (os.fsencode(source), stamp)
        )
        return next(((NoteTable(db), remark) for [remark] in row), None)
    except sqlite3.DatabaseError:
        return None


def write_copy(folder: str, source: str, stamp: int, notes: Iterable[Note], remark: str) -> None:
    """Call with the notes' lock held."""
    path = _copy_path(folder, source)
    with closing(in_memory(notes).db) as db, open(f"{path}.new", "wb") as file:
        db.execute("CREATE TABLE copy (source, stamp, remark)")
        db.execute("INSERT INTO copy VALUES (?, ?, ?)", (os.fsencode(source), stamp, remark))
        file.write(db.serialize())
    os.replace(file.name, path)


def _root(folders: Folders) -> str:
    return os.path.join(folders.cache, "notes")


def _copy_path(folder: str, source: str) -> str:
    return os.path.join(folder, f"{crc32(os.fsencode(source)):08x}.db")
