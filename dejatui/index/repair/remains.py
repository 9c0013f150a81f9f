"""Sorting the records of a damaged archive into its tables. Only what cannot be worked out again is kept."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from dejatui.index import archive
from dejatui.index.repair.pages import Pages, Record

Row = dict[str, Any]

_TABLES = (
    *("sessions", "blocks", "tokens", "secrets", "editions", "leak_states", "meta", "copies"),
    *("notes", "deleted_notes", "unmatched_notes", "note_sweeps", "note_changes"),
)
_TYPES: dict[str, tuple[type, ...]] = {
    "INTEGER": (int,),
    "TEXT": (str,),
    "BLOB": (bytes,),
    "REAL": (float, int),
}
_WIDEST_OTHER_TABLE, _CHANGE_COLUMNS = 25, 5
"""While a log is half copied in, the file's trees lead to pages of other tables."""
_TELLTALES = {
    "leak_states": ("state", "open|rotated|not-a-secret"),
    "meta": ("key", "archive_id|fingerprint_key|rules|purge|edition|(pinned|tombstones):[0-9a-f]+"),
    "copies": ("id", "[0-9a-f]{10}"),
}
"""For tables that their columns' types do not tell apart."""


class _Layout(NamedTuple):
    columns: list[str]
    types: list[tuple[type, ...]]
    has_rowid: bool
    rowid_column: str | None


class Remains:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        with closing(archive.empty()) as db:
            self._layouts = {table: _layout(db, table) for table in _TABLES}
            indexes = {table: _indexes(db, table) for table in ("sessions", "notes")}
        self.rows: dict[str, list[Row]] = defaultdict(list)
        """By table. A block has its place in the file for its `data`, to keep it out of memory."""
        for owner, record in pages.records():
            for table in _TABLES if owner is None else [owner] * (owner in _TABLES):
                if row := self._row(table, record):
                    self.rows[table].append(row | {"data": record.place} if table == "blocks" else row)
                    break
        self.listed = {table: self._listed(own) for table, own in indexes.items()}
        """What the indexes say of each session and note, by number. It outlasts the loss of a row."""

    def block(self, row: Row) -> bytes:
        data: bytes = self._pages.values_at(row["data"])[2]
        return data

    def _row(self, table: str, record: Record) -> Row | None:
        columns, types, has_rowid, rowid_column = self._layouts[table]
        if len(record.values) != len(columns) or has_rowid == (record.rowid is None):
            return None
        row = dict(zip(columns, record.values, strict=True))
        if rowid_column:
            row[rowid_column] = record.rowid
        if not all(map(isinstance, row.values(), types)):
            return None
        column, pattern = _TELLTALES.get(table, ("", ""))
        return None if column and not re.fullmatch(pattern, row[column]) else row

    def _listed(self, indexes: dict[str, list[str]]) -> dict[int, Row]:
        listed: dict[int, Row] = defaultdict(dict)
        for name, columns in indexes.items():
            for _, (*values, number), _ in self._pages.records_of(name):
                if len(values) == len(columns) and isinstance(number, int):
                    listed[number].update(zip(columns, values, strict=True))
                    listed[number].update({"pinned": 1} if name == "pinned_sessions" else {})
        return listed

    def fitting(self, table: str, row: Row) -> Row:
        """Those of its values that are of their columns' types."""
        layout = self._layouts[table]
        types = dict(zip(layout.columns, layout.types, strict=True))
        return {column: value for column, value in row.items() if isinstance(value, types[column])}


@contextmanager
def opened_pages(path: str) -> Iterator[Pages]:
    """With the log applied, unless that is another file's or older than this one."""
    with ExitStack() as files:
        file = files.enter_context(open(path, "rb"))
        pages = Pages(file)
        if os.path.exists(f"{path}-wal"):
            logged = Pages(file, files.enter_context(open(f"{path}-wal", "rb")))
            pages = logged if _continues(logged, pages) else pages
        yield pages


def _continues(logged: Pages, alone: Pages) -> bool:
    def names(pages: Pages) -> dict[object, object]:
        """These never change in the life of an archive."""
        sessions = (one for one in pages.records_of("sessions") if len(one.values) > _WIDEST_OTHER_TABLE)
        found: dict[object, object] = {one.rowid: one.values[1] for one in sessions}
        found["archive"] = [one.values for one in pages.records_of("meta") if one.values[0] == "archive_id"]
        return {key: name for key, name in found.items() if name}

    def revision(pages: Pages) -> int | None:
        changes = (one for one in pages.records_of("changes") if len(one.values) == _CHANGE_COLUMNS)
        return max((one.rowid or 0 for one in changes), default=None)

    before, after = names(alone), names(logged)
    old, new = revision(alone), revision(logged)
    return (
        logged.faults <= alone.faults
        and (old is None or new is None or new >= old or logged.faults < alone.faults)
        and all(before[key] == after[key] for key in before.keys() & after.keys())
    )


def _layout(db: sqlite3.Connection, table: str) -> _Layout:
    """Each of our tables without rowids declares its key first, which is the order that it is stored in."""
    info = db.execute('SELECT name, type, "notnull", pk FROM pragma_table_info(?)', (table,)).fetchall()
    [sql] = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    has_rowid = not sql.endswith("WITHOUT ROWID")
    types = [
        _TYPES.get(kind, (object,)) + (type(None),) * (not (needed or key)) for _, kind, needed, key in info
    ]
    rowid_column = next((name for name, _, _, key in info if key and has_rowid), None)
    return _Layout([name for name, *_ in info], types, has_rowid, rowid_column)


def _indexes(db: sqlite3.Connection, table: str) -> dict[str, list[str]]:
    return {
        name: [column for [column] in db.execute("SELECT name FROM pragma_index_info(?)", (name,))]
        for [name] in db.execute("SELECT name FROM pragma_index_list(?)", (table,)).fetchall()
    }
