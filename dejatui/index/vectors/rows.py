"""Reading and writing the sidecar's rows. A vector is kept as a byte a dimension and one scale."""

import os
import sqlite3
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.vectors.origins import Origin, still_stored, turns_of
from dejatui.index.vectors.sidecar import (
    FINISHED,
    HEADER,
    Header,
    changing,
    delete_vectors,
    mapped,
    private,
    read_header,
    vectors_path,
)
from dejatui.model import ROLES, Role

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.void]

_ERASED = 0
"""No session has this number."""
_ROWS_AT_ONCE = 256
"""Widened to floats, this many still fit a core's cache."""
_ROWS_A_WRITE = 16_384
_MOST_ERASED = 0.25


class Place(NamedTuple):
    origin: Origin
    start: int
    """Where the passage starts in its message."""
    role: Role


class Vectors:
    """The sidecar as it was when this was made. It is empty unless it is of this model."""

    def __init__(self, library: Library, space: str, dimensions: int) -> None:
        self._library, self._folders = library, library.folders
        self._header = Header(dimensions, archive.archive_id(library.db), space)
        self._rows = self._rows_now()

    @cached_property
    def sessions(self) -> NDArray[np.uint32]:
        """Of each row."""
        return np.ascontiguousarray(self._rows["session"])

    def cosines(self, query: Floats, sessions: Sequence[int], roles: Set[Role] | None) -> Floats:
        """For each row. It is minus infinity for one outside these sessions and roles."""
        rows = self._rows
        wanted = np.isin(self.sessions, sessions) & (rows["position"] != FINISHED)
        if roles is not None:
            wanted &= np.isin(rows["role"], [ROLES.index(role) for role in roles])
        products, vectors = np.zeros(len(rows), np.float32), rows["vector"]
        for first in np.unique(np.flatnonzero(wanted) // _ROWS_AT_ONCE) * _ROWS_AT_ONCE:
            some = slice(first, first + _ROWS_AT_ONCE)
            products[some] = vectors[some].astype(np.float32) @ query
        return np.where(wanted, np.minimum(products * rows["scale"], 1), np.float32(-np.inf))

    def positions(self, rows: list[int]) -> list[int]:
        positions: list[int] = self._rows["position"][rows].tolist()
        return positions

    def place(self, row: int) -> Place | None:
        """None when its text is no longer stored as it was embedded."""
        [origin], one = _origins(self._rows[row : row + 1]), self._rows[row]
        if not any(still_stored(self._library.db, [origin])):
            return None
        return Place(origin, int(one["start"]), ROLES[one["role"]])

    def finished(self) -> dict[int, int]:
        """For each session that was embedded to its end, its stamp at the time."""
        marks = self._rows[self._rows["position"] == FINISHED]
        return dict(zip(marks["session"].tolist(), marks["digest"].tolist(), strict=True))

    def reopen(self, session: int, current: Set[Origin]) -> set[Origin]:
        """Erases the session's rows but for those of `current` messages, and returns which those are."""
        if session not in self.sessions:
            return set()
        with changing(self._folders):
            rows = self._rows_now()
            numbers = np.flatnonzero(rows["session"] == session)
            origins = _origins(rows[numbers])
            if outdated := [int(n) for n, one in zip(numbers, origins, strict=True) if one not in current]:
                with open(vectors_path(self._folders), "r+b") as file:
                    for number in outdated:
                        os.pwrite(file.fileno(), bytes(rows.itemsize), HEADER.size + number * rows.itemsize)
        return {origin for origin in origins if origin in current}

    def add(self, places: Sequence[Place], vectors: Floats, finished: dict[int, int]) -> None:
        """Call while `changing`. Text that was forgotten or redacted since it was read leaves no row."""
        rows = np.zeros(len(places) + len(finished), self._rows.dtype)
        if places:
            levels = np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9))
            scales = 1 / np.maximum(np.linalg.norm(levels, axis=1), 1)
            for number, (origin, start, role) in enumerate(places):
                rows[number] = (*origin, start, scales[number], ROLES.index(role), levels[number])
        marks = rows[len(places) :]
        marks["session"], marks["position"], marks["digest"] = [*finished], FINISHED, [*finished.values()]
        intact = set(still_stored(self._library.db, [place.origin for place in places]))
        keep = [place.origin in intact for place in places] + [True] * len(finished)
        self._append(rows[np.array(keep, bool)])

    def tidy(self) -> None:
        """Gives back the room of erased rows, once there are enough of them."""
        with changing(self._folders):
            rows = self._rows_now()
            if (live := rows["session"] != _ERASED).sum() < len(rows) * (1 - _MOST_ERASED):
                _replace(self._folders, self._header, rows, live)

    def _rows_now(self) -> Rows:
        found = mapped(self._folders, self._header.archive_id)
        if found and found[0]._replace(rows=0) == self._header:
            return _rows_in(found[0], memoryview(found[1]))
        return np.zeros(0, _row_type(self._header.dimensions))

    def _append(self, rows: Rows) -> None:
        if not len(self._rows_now()):
            _replace(self._folders, self._header, rows, np.ones(len(rows), bool))
            return
        with open(vectors_path(self._folders), "r+b") as file:
            header = read_header(file)
            assert header
            file.seek(header.end)
            file.write(rows.tobytes())
            file.seek(0)
            file.write(header._replace(rows=header.rows + len(rows)).packed())


def purge_vectors(db: sqlite3.Connection, folders: Folders) -> None:
    """Keeps only the vectors of text that is still stored as it was. Call while `changing`."""
    found = None
    # A file that we cannot read may hold forgotten text too, and can be made again.
    with suppress(DejatuiError):
        found = mapped(folders, archive.archive_id(db))
    if found is None:
        delete_vectors(folders)
        return
    rows = _rows_in(found[0], memoryview(found[1]))
    sessions, keep = np.ascontiguousarray(rows["session"]), np.zeros(len(rows), bool)
    for session in np.unique(sessions).tolist():
        current = {turn.origin for turn in turns_of(db, session)}
        numbers = np.flatnonzero(sessions == session)
        is_mark = rows["position"][numbers] == FINISHED
        intact = np.array([origin in current for origin in _origins(rows[numbers])])
        keep[numbers] = intact | (is_mark & (intact | is_mark).all())
    stored = [number for [number] in db.execute("SELECT number FROM sessions")]
    _replace(folders, found[0], rows, keep & np.isin(sessions, stored))


def _row_type(dimensions: int) -> np.dtype[np.void]:
    origin = [("session", "<u4"), ("position", "<u4"), ("digest", "<u8")]
    passage = [("start", "<u4"), ("scale", "<f4"), ("role", "<u4")]
    return np.dtype([*origin, *passage, ("vector", "i1", (dimensions,))])


def _rows_in(header: Header, content: memoryview) -> Rows:
    return np.frombuffer(content, _row_type(header.dimensions), header.rows, HEADER.size)


def _origins(rows: Rows) -> list[Origin]:
    return list(map(Origin, *(rows[field].tolist() for field in Origin._fields)))


def _replace(folders: Folders, header: Header, rows: Rows, keep: NDArray[np.bool_]) -> None:
    os.makedirs(folders.cache, 0o700, exist_ok=True)
    path = vectors_path(folders)
    with open(f"{path}.new", "wb", opener=private) as file:
        file.write(header._replace(rows=int(keep.sum())).packed())
        for first in range(0, len(rows), _ROWS_A_WRITE):
            some = slice(first, first + _ROWS_A_WRITE)
            file.write(rows[some][keep[some]].tobytes())
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, path)
