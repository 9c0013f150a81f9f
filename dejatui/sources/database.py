"""Reads an agent's SQLite database without changing it or leaving files beside it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from dejatui.sources.files import open_regular

BUSY_SECONDS = 0.25
WAL_VERSION_OFFSET = 18


@contextmanager
def open_read_only(path: str) -> Iterator[sqlite3.Connection]:
    """Any failure, of a query inside the block too, is raised as `OSError`."""
    try:
        with ExitStack() as stack:
            address = _address(os.path.realpath(path), stack)
            database = stack.enter_context(closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)))
            database.text_factory = lambda stored: stored.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise OSError(f"cannot read {path}: {error}") from error


def _address(path: str, stack: ExitStack) -> str:
    """Even in read-only mode, SQLite creates whichever of `-wal` and `-shm` is missing."""
    with open_regular(path) as file:
        uses_wal = file.read(WAL_VERSION_OFFSET + 1)[WAL_VERSION_OFFSET:] == b"\x02"
    options = "mode=ro"
    if not os.path.exists(path + "-wal"):
        options += "&immutable=1" if uses_wal else ""
    elif os.path.exists(path + "-shm"):
        options += "&readonly_shm=1"
    else:
        # A log without its index, as a backup leaves it, can only be replayed somewhere writable.
        copy = os.path.join(stack.enter_context(TemporaryDirectory()), "copy")
        for suffix in ("", "-wal"):
            shutil.copyfile(path + suffix, copy + suffix)
        path = copy
    return f"file:{quote(os.fsencode(path))}?{options}"


def table_names(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def column_names(database: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def select(
    database: sqlite3.Connection, table: str, columns: Sequence[str], rest: str = "", *values: object
) -> Iterator[dict[str, Any]]:
    """Rows by column name, with None for columns that this version lacks. `rest` follows the table."""
    present = column_names(database, table) | {"rowid"}
    listed = ", ".join(f'"{column}"' if column in present else "NULL" for column in columns)
    for row in database.execute(f'SELECT {listed} FROM "{table}" {rest}', values):
        yield dict(zip(columns, row, strict=True))
