"""Reads an agent's SQLite database without changing it or leaving files beside it."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from dejatui.sources.files import open_regular
from dejatui.sources.stamps import stamp_of_paths

BUSY_SECONDS = 0.25
WAL_VERSION_OFFSET = 18


@contextmanager
def open_read_only(path: str) -> Iterator[sqlite3.Connection]:
    """Any failure, of a query inside the block too, is raised as `OSError`."""
    real = os.path.realpath(path)
    try:
        if os.path.exists(real + "-wal") and not os.path.exists(real + "-shm"):
            yield _replayed_copy(real, stamp_of_paths([real, real + "-wal"]), threading.get_ident())
        else:
            with closing(_connect(_address(real))) as database:
                yield database
    except sqlite3.Error as error:
        raise OSError(f"cannot read {path}: {error}") from error
    except UnicodeDecodeError as error:
        # SQLite's complaint quotes the damaged bytes, which Python then fails to decode.
        raise OSError(f"cannot read {path}: its schema is damaged") from error


def _connect(address: str) -> sqlite3.Connection:
    database = sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)
    database.text_factory = lambda stored: stored.decode(errors="replace")
    return database


def _address(path: str) -> str:
    """Even in read-only mode, SQLite creates whichever of `-wal` and `-shm` is missing."""
    with open_regular(path) as file:
        uses_wal = file.read(WAL_VERSION_OFFSET + 1)[WAL_VERSION_OFFSET:] == b"\x02"
    options = "&readonly_shm=1" if os.path.exists(path + "-wal") else "&immutable=1" * uses_wal
    return f"file:{quote(os.fsencode(path))}?mode=ro{options}"


@lru_cache(maxsize=2)
def _replayed_copy(path: str, _stamp: int, _thread: int) -> sqlite3.Connection:
    """A log without its index, as a backup leaves it, can only be replayed somewhere writable.

    The copy serves each session of the database in turn. It is deleted once open, so that no exit
    can leave unredacted text behind.
    """
    with TemporaryDirectory() as folder:
        copy = os.path.join(folder, "copy")
        for suffix in ("", "-wal"):
            with open_regular(path + suffix) as original, open(copy + suffix, "wb") as file:
                shutil.copyfileobj(original, file)
        database = _connect(f"file:{quote(copy)}?mode=ro")
        table_names(database)
    return database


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
