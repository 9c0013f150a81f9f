"""The log of `notes reflect`. It holds the fields that a sweep changed, and never a note's text."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dejatui.index.notes.table import id_of, number_of

SWEEPS_KEPT = 50


class Change(NamedTuple):
    note: str
    action: str
    fields: dict[str, tuple[Any, Any]]
    """Each one's value before and after."""
    checkout: str = ""
    """Set when the change is to that checkout's MEMORY.md."""


class Sweep(NamedTuple):
    number: int
    time: int
    undone: int | None
    counts: dict[str, int]
    """How many notes each action took."""


def log_sweep(db: sqlite3.Connection, time: int, changes: Iterable[Change]) -> int:
    number: int = db.execute(
        "INSERT INTO note_sweeps (time) VALUES (?) RETURNING number", (time,)
    ).fetchone()[0]
    rows = (
        (number, number_of(one.note), one.action, one.checkout, json.dumps(one.fields)) for one in changes
    )
    db.executemany("INSERT INTO note_changes VALUES (?, ?, ?, ?, ?)", rows)
    db.execute("DELETE FROM note_sweeps WHERE number <= ?", (number - SWEEPS_KEPT,))
    db.execute("DELETE FROM note_changes WHERE sweep <= ?", (number - SWEEPS_KEPT,))
    return number


def mark_undone(db: sqlite3.Connection, sweep: int, time: int) -> None:
    db.execute("UPDATE note_sweeps SET undone = ? WHERE number = ?", (time, sweep))


def sweeps(db: sqlite3.Connection) -> list[Sweep]:
    """Newest first."""
    counts: dict[int, dict[str, int]] = {}
    for sweep, action, count in db.execute("SELECT sweep, action, count(*) FROM note_changes GROUP BY 1, 2"):
        counts.setdefault(sweep, {})[action] = count
    rows = db.execute("SELECT number, time, undone FROM note_sweeps ORDER BY number DESC")
    return [Sweep(number, time, undone, counts.get(number, {})) for number, time, undone in rows]


def changes_of(db: sqlite3.Connection, sweep: int) -> list[Change]:
    rows = db.execute("SELECT note, action, fields, checkout FROM note_changes WHERE sweep = ?", (sweep,))
    return [Change(id_of(note), action, _fields(text), checkout) for note, action, text, checkout in rows]


def mask_sweeps(db: sqlite3.Connection, mask: Callable[[str], str]) -> None:
    rows = db.execute("SELECT rowid, fields, checkout FROM note_changes").fetchall()
    for row, text, checkout in rows:
        fields: dict[str, Any] = _fields(text)
        if "triggers" in fields:
            fields["triggers"] = [list(dict.fromkeys(map(mask, side))) for side in fields["triggers"]]
        if (clean := (json.dumps(fields), checkout and mask(checkout))) != (text, checkout):
            db.execute("UPDATE note_changes SET fields = ?, checkout = ? WHERE rowid = ?", (*clean, row))


def _fields(text: str) -> dict[str, tuple[Any, Any]]:
    def frozen(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    return {name: (frozen(before), frozen(after)) for name, (before, after) in json.loads(text).items()}
