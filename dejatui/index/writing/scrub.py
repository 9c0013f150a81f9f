"""Redacting stored text again, when the rules have come to mask more. It needs no source."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator

from dejatui.config import Folders
from dejatui.index import archive, blocks
from dejatui.index.clean import Cleaner, Found
from dejatui.index.note_schema import waiting_path
from dejatui.index.notes.cache import discard_note_cache
from dejatui.index.notes.note import masked
from dejatui.index.notes.sweeps import mask_sweeps
from dejatui.index.notes.table import NoteTable
from dejatui.index.notes.waiting import writing_waiting_notes
from dejatui.index.rules import Policy, fingerprint
from dejatui.index.schema import COMMAND_CAP
from dejatui.index.transcript import transcript
from dejatui.index.writing.store import count_secrets, record_change
from dejatui.index.writing.tally import tally_of
from dejatui.model import WITHDRAWN, Message
from dejatui.text.versions import MARKER_PATTERN

_LABELS = (
    "cwd",
    "project",
    "project_path",
    "origin_project",
    "branch",
    "model",
    "side_title",
    "given_title",
    "own_title",
    "path",
)


def follow_rules(
    db: sqlite3.Connection,
    policy: Policy,
    on_fraction: Callable[[float], None],
    folders: Folders,
) -> None:
    """Bring the archive to the wanted rules, inside the caller's transaction."""
    wanted, stored = policy.wanted, policy.stored
    if not holds_text(db):
        policy.approve_all()
    if wanted.masks_more_than(stored) or wanted.approved - stored.approved:
        for fraction in _scrub(db, Cleaner(policy.approved_masking), policy.key):
            on_fraction(fraction)
        _scrub_notes(db, Cleaner(policy.approved_masking._replace(enabled=True)), folders)
    if wanted.masks_less_than(stored):
        # Only the agents' files can give the values back.
        db.execute("UPDATE sources SET version = -1")
        db.execute("DELETE FROM cursors")
    policy.save(db)


def holds_text(db: sqlite3.Connection) -> bool:
    """Until it does, a new pattern has nothing to rewrite, and needs no approval."""
    return bool(db.execute("SELECT 1 FROM sessions UNION ALL SELECT 1 FROM notes LIMIT 1").fetchone())


def _scrub_notes(db: sqlite3.Connection, cleaner: Cleaner, folders: Folders) -> None:
    def scrub(table: NoteTable) -> None:
        pairs = ((note, masked(note, cleaner.text)) for note in table.of_projects(None))
        table.put([clean for note, clean in pairs if clean != note])

    before = db.total_changes
    scrub(NoteTable(db))
    mask_sweeps(db, cleaner.label)
    if db.total_changes > before:
        archive.request_purge(db)
    if os.path.exists(waiting_path(folders)):
        with writing_waiting_notes(folders) as waiting:
            scrub(waiting)
    discard_note_cache(folders)


def _scrub(db: sqlite3.Connection, cleaner: Cleaner, key: bytes) -> Iterator[float]:
    before = db.total_changes
    sessions = db.execute(f"SELECT number, {', '.join(_LABELS)} FROM sessions").fetchall()
    for done, (session, *labels) in enumerate(sessions):
        clean = [label and cleaner.label(label) for label in labels]
        if _scrub_messages(db, session, cleaner, key) or clean != labels:
            tally = tally_of(message for _, message in transcript(db, session).between(0, WITHDRAWN))
            assignments = ", ".join(f"{name} = ?" for name in (*_LABELS, "opening", "characters"))
            values = [*clean, tally.opening, tally.characters, session]
            db.execute(f"UPDATE sessions SET {assignments} WHERE number = ?", values)
            count_secrets(db, session)
            record_change(db, session, 0, replaced=True)
        yield done / len(sessions)
    for number, path in db.execute("SELECT number, path FROM files").fetchall():
        if (clean_path := cleaner.label(path)) != path:
            db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (clean_path,))
            for column in ("file", "moved_to"):
                new = "(SELECT number FROM files WHERE path = ?)"
                db.execute(
                    f"UPDATE file_events SET {column} = {new} WHERE {column} = ?", (clean_path, number)
                )
    if db.total_changes > before:
        # A parser's state may hold the same text. Without it, a source that changes is read from its start.
        db.execute("DELETE FROM cursors")
        archive.request_purge(db)


def _scrub_messages(db: sqlite3.Connection, session: int, cleaner: Cleaner, key: bytes) -> bool:
    changed = False
    for [first] in db.execute("SELECT first FROM blocks WHERE session = ?", (session,)).fetchall():
        [block] = db.execute(
            "SELECT data FROM blocks WHERE session = ? AND first = ?", (session, first)
        ).fetchone()
        old = blocks.unpack(block)
        new, found = cleaner.messages(old)
        if new == old:
            continue
        changed = True
        rows = [(session, *packed) for packed in blocks.pack(new, first)]
        db.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", rows)
        for place, (before, after) in enumerate(zip(old, new, strict=True)):
            if before != after:
                own = [one for one in found if one[0] == place]
                _mend_rows(db, (session, first + place), before, after, own, key)
    return changed


def _mend_rows(
    db: sqlite3.Connection,
    place: tuple[int, int],
    before: Message,
    after: Message,
    found: list[Found],
    key: bytes,
) -> None:
    at = "session = ? AND message = ?"
    db.execute(f"UPDATE commands SET text = ? WHERE {at}", (after.text[:COMMAND_CAP], *place))
    # The earlier markers have moved, but are still in order among the new ones.
    added = {start for _, start, _ in found}
    earlier = (
        marker.start() for marker in re.finditer(MARKER_PATTERN, after.text) if marker.start() not in added
    )
    moved = dict(
        zip((marker.start() for marker in re.finditer(MARKER_PATTERN, before.text)), earlier, strict=False)
    )
    for row, start in db.execute(f"SELECT rowid, start FROM secrets WHERE {at}", place).fetchall():
        db.execute("UPDATE secrets SET start = ? WHERE rowid = ?", (moved.get(start), row))
    db.executemany(
        "INSERT INTO secrets VALUES (?, ?, ?, ?, ?, ?)",
        [
            (*place, start, secret.kind, fingerprint(secret.value, key), after.time)
            for _, start, secret in found
        ],
    )
