"""Reading a SQLite file page by page, for when SQLite will not. The layout is at sqlite.org/fileformat.html.

No page depends on another's being sound, so damage costs only the rows that it touches.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

_PAGE = 4096
_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_BRANCHES = (_INDEX_BRANCH, _TABLE_BRANCH)
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_MALFORMED = (ValueError, IndexError, struct.error)


class Record(NamedTuple):
    rowid: int | None
    """None in an index, and in a table without rowids."""
    values: list[Any]
    place: tuple[int, int]
    """Its page, and its offset there."""


class Pages:
    def __init__(self, file: BinaryIO, log: BinaryIO | None = None) -> None:
        self._file, self._log = file, log
        self._logged, count = _committed_frames(log) if log else ({}, 0)
        on_disk = -(-os.fstat(file.fileno()).st_size // _PAGE)
        # Past the length that the log gives are pages that a vacuum has left behind.
        self._count = min(on_disk, count or on_disk)
        self.faults = 0
        """Pages that a tree leads to, and that cannot be part of it."""
        self._owners: dict[int, str] = {}
        for _, values, _ in (one for page in self._numbers() for one in self._records(page, columns=5)):
            if values[0] in ("table", "index") and isinstance(values[3], int):
                self._claim(values[3], values[1])

    @property
    def user_version(self) -> int:
        page = self._page(1)
        return int.from_bytes(page[60:64]) if page.startswith(b"SQLite format 3\0") else 0

    def records(self) -> Iterator[tuple[str | None, Record]]:
        """All that can be read, each with the name of its table or index if a tree still leads to it."""
        for page in self._numbers():
            yield from ((self._owners.get(page), record) for record in self._records(page))

    def records_of(self, name: str) -> Iterator[Record]:
        for page in [page for page, owner in self._owners.items() if owner == name]:
            yield from self._records(page)

    def values_at(self, place: tuple[int, int]) -> list[Any]:
        number, offset = place
        return _values(self._cell(self._page(number), number, offset)[1])

    def _numbers(self) -> list[int]:
        return sorted({*range(1, self._count + 1), *self._logged})

    def _page(self, number: int) -> bytes:
        """Zeros stand for what is past the end, or on a bad sector."""
        page = b""
        with suppress(OSError):
            if self._log and number in self._logged:
                page = os.pread(self._log.fileno(), _PAGE, self._logged[number])
            else:
                page = os.pread(self._file.fileno(), _PAGE, (number - 1) * _PAGE)
        return page.ljust(_PAGE, b"\0")

    def _claim(self, root: int, name: str) -> None:
        waiting = [root]
        while waiting:
            number = waiting.pop()
            page = self._page(number) if 0 < number < 1 << 32 else bytes(_PAGE)
            if number in self._owners or page[0] not in (*_BRANCHES, _INDEX_LEAF, _TABLE_LEAF):
                self.faults += 1
                continue
            self._owners[number] = name
            if page[0] in _BRANCHES:
                waiting += [int.from_bytes(page[at : at + 4]) for at in (8, *_offsets(page, number))]

    def _records(self, number: int, columns: int | None = None) -> Iterator[Record]:
        """`columns` keeps to the rows of tables that are this wide."""
        page = self._page(number)
        kinds = (_TABLE_LEAF,) if columns else (_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH)
        for offset in _offsets(page, number) if page[_start(number)] in kinds else ():
            with suppress(*_MALFORMED):
                rowid, payload = self._cell(page, number, offset)
                values = _values(payload)
                if columns not in (None, len(values)):
                    return
                yield Record(rowid, values, (number, offset))

    def _cell(self, page: bytes, number: int, offset: int) -> tuple[int | None, bytes]:
        kind = page[_start(number)]
        size, offset = _varint(page, offset + 4 * (kind == _INDEX_BRANCH))
        rowid, offset = _varint(page, offset) if kind == _TABLE_LEAF else (None, offset)
        most = _PAGE - 35 if kind == _TABLE_LEAF else (_PAGE - 12) * 64 // 255 - 23
        if size <= most:
            return rowid, page[offset : offset + size]
        least = (_PAGE - 12) * 32 // 255 - 23
        local = least + (size - least) % (_PAGE - 4)
        local = local if local <= most else least
        pieces, seen = [page[offset : offset + local]], {0}
        [following] = struct.unpack_from(">I", page, offset + local)
        for _ in range(local, size, _PAGE - 4):
            if following in seen:
                raise ValueError
            seen.add(following)
            overflow = self._page(following)
            pieces.append(overflow[4:])
            following = int.from_bytes(overflow[:4])
        return rowid, b"".join(pieces)[:size]


def _start(number: int) -> int:
    return _HEADER * (number == 1)


def _offsets(page: bytes, number: int) -> list[int]:
    start = _start(number)
    first = start + (12 if page[start] in _BRANCHES else 8)
    count = min(int.from_bytes(page[start + 3 : start + 5]), (_PAGE - first) // 2)
    return [one for one in struct.unpack_from(f">{count}H", page, first) if first < one < _PAGE]


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for place in range(offset, offset + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    value = value << 8 | data[offset + 8]
    return value - (value >> 63 << 64), offset + 9


def _values(payload: bytes) -> list[Any]:
    values: list[Any] = []
    header, offset = _varint(payload, 0)
    start = header
    while offset < header:
        kind, offset = _varint(payload, offset)
        size = (kind - 12) // 2 if kind >= 12 else 8 if kind == 7 else _INTEGER_BYTES.get(kind, 0)
        data = payload[start : start + size]
        start += size
        if kind >= 12:
            values.append(data.decode() if kind % 2 else data)
        elif kind == 7:
            values += struct.unpack(">d", data)
        else:
            values.append(int.from_bytes(data, signed=True) if size else {8: 0, 9: 1}.get(kind))
    if start != len(payload) or not values:
        raise ValueError
    return values


def _committed_frames(log: BinaryIO) -> tuple[dict[int, int], int]:
    """Where the log holds the latest committed copy of each page, and how many pages the file then has."""
    salt = os.pread(log.fileno(), 8, 16)
    committed: dict[int, int] = {}
    pending: dict[int, int] = {}
    count = 0
    last = os.fstat(log.fileno()).st_size - _FRAME_HEADER - _PAGE
    for offset in range(_LOG_HEADER, last + 1, _FRAME_HEADER + _PAGE):
        number, ends_commit, own_salt = struct.unpack(">II8s", os.pread(log.fileno(), 16, offset))
        if own_salt != salt or not number:
            break
        pending[number] = offset + _FRAME_HEADER
        if ends_commit:
            committed |= pending
            pending, count = {}, ends_commit
    return {number: offset for number, offset in committed.items() if number <= count}, count
