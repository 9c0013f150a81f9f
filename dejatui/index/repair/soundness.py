"""Reading the whole archive and term index, to find damage before a search meets it. It changes nothing."""

import json
import mmap
import os
import re
import sqlite3
from contextlib import closing, suppress
from zlib import crc32

from dejatui.config import Folders
from dejatui.index import archive, blocks
from dejatui.index.faults import damage_behind
from dejatui.index.note_schema import waiting_path
from dejatui.index.term_schema import terms_folder
from dejatui.index.vocabulary import Vocabulary
from dejatui.model import WITHDRAWN

_SEGMENT_FILES = (".idx", ".term", ".pos", ".fast", ".fieldnorm", ".del")
_FOOTER_END = (1337).to_bytes(4, "little")
_SHAPES = {
    "archive_id": r"'[0-9a-f]{16}'",
    "rules": r"'\d{1,4}\|(on|off)(\|[0-9a-f ]*){3}'",
}


def check_archive(folders: Folders) -> None:
    """Raises `Damaged`."""
    try:
        archive.check_log(folders)
        with closing(archive.open_for_reading(folders, traceless=True)) as db:
            db.executescript("PRAGMA mmap_size = 0; BEGIN")
            reason = _fault_in(db)
    except UnicodeDecodeError:
        reason = "its tables are malformed"
    except Exception as error:
        if not (reason := damage_behind(error)):
            raise
    if not reason and waiting_notes_are_damaged(folders):
        reason = "notes-waiting.db, which holds its newest notes, is malformed"
    if reason:
        raise archive.Damaged(folders, reason)


def waiting_notes_are_damaged(folders: Folders) -> bool:
    try:
        with closing(archive.open_beside(waiting_path(folders))) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        return bool(damage_behind(error))


def terms_are_damaged(folders: Folders) -> bool:
    """Damage inside a file of the term index gives wrong answers, and tantivy does not look for it."""
    folder = terms_folder(folders)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    segments = (os.path.join(folder, name) for name in names if name.endswith(_SEGMENT_FILES))
    return Vocabulary(folder).has_holes or any(map(_fails_its_checksum, segments))


def _fails_its_checksum(path: str) -> bool:
    """One with no footer is still being written, or else keeps the index from opening, which remakes it."""
    with suppress(FileNotFoundError, ValueError), open(path, "rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content[-4:] == _FOOTER_END:
            end = -8 - int.from_bytes(content[-8:-4], "little")
            return bool(crc32(memoryview(content)[:end]) != json.loads(content[end:-8]).get("crc"))
    return False


def is_sound_meta(key: str, value: object) -> bool:
    if key == "fingerprint_key":
        return isinstance(value, bytes) and len(value) == 32
    return bool(re.fullmatch(_SHAPES.get(key, r"\d+"), repr(value)))


def _fault_in(db: sqlite3.Connection) -> str | None:
    with closing(archive.empty()) as new:
        columns = (
            "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        )
        if not set(new.execute(columns)) <= set(db.execute(columns)):
            return "its tables are malformed"
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        return "its pages are malformed"
    if not all(is_sound_meta(key, archive.get_meta(db, key)) for key in (*_SHAPES, "fingerprint_key")):
        return "its own description is malformed"
    # Text that is not UTF-8 raises an error as it is fetched.
    for table in ("sessions", "notes", "files", "commands", "sources", "secrets"):
        for _ in db.execute(f"SELECT * FROM {table}"):
            pass
    for session, *counts in db.execute("SELECT number, messages, withdrawn FROM sessions").fetchall():
        found = [0, 0]
        for first, data in db.execute("SELECT first, data FROM blocks WHERE session = ?", (session,)):
            if not isinstance(first, int) or not isinstance(data, bytes):
                return "its tables are malformed"
            found[first >= WITHDRAWN] += blocks.count_in(data)
        if found != counts:
            return "stored messages are missing"
    return None
