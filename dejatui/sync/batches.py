"""A batch: a header, a sequence of typed records, and a checksum of all of them."""

import os
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_128

from dejatui.index.exchange.editions import Carried, Extent, Head, Identity, Stamps
from dejatui.index.writing.reading import Unreadable
from dejatui.sources.files import open_regular
from dejatui.sources.stamps import stamp_of
from dejatui.sync import records
from dejatui.sync.records import Malformed, Record, Stretch

FORMAT = 1
BATCH_BYTES = 16_000_000
"""A batch ends with the record that takes it past this."""
LARGEST_BATCH = 100_000_000
_OPENING, _ENDING = b'{"kind":"batch"', b'{"kind":"end"'
_LONGEST_HEADER = 4096
_ALTERED = "it has been altered or damaged"


class CutShort(Exception):
    """The rest may still be on its way."""


class Refused(Exception):
    """The reason quotes nothing from the batch."""


class Header(NamedTuple):
    format: int
    origin: str
    """The id of the machine that wrote it."""
    machine: str
    written: int
    full: bool
    """It begins a full export, and so lists every tombstone."""


class Location(NamedTuple):
    file: str | int
    """A path, or the descriptor of a file that has none."""
    stamp: int | None = None
    """What the file looked like when it was checked."""


class Piece(NamedTuple):
    """A stretch, and where its messages are."""

    stretch: Stretch
    location: Location = Location("")
    offset: int = 0
    size: int = 0


class Listed(NamedTuple):
    """A `session` record of a batch that was checked, with the few fields that say if it is of interest."""

    identity: Identity
    stamps: Stamps
    start: tuple[int, str | None]
    end: tuple[int, str] | None
    """The session's length and digest, unless its messages go on in another batch."""
    line: bytes
    location: Location
    offset: int
    size: int

    def piece(self) -> Piece:
        return Piece(records.stretch_of(records.fields_of(self.line)), self.location, self.offset, self.size)


class Contents(NamedTuple):
    header: Header
    listed: list[Listed]
    others: list[Record]


class Packer:
    """Cuts records into batches, and hands each on as it fills, with the offsets that `check` would give."""

    def __init__(
        self, origin: str, machine: str, emit: Callable[[bytes, list[int]], None], *, full: bool = False
    ) -> None:
        self._header = Header(FORMAT, origin, machine, time.time_ns() // 1_000_000, full)
        self._emit = emit
        self._lines: list[bytes] = []
        """A record each, and with a session's, its messages."""
        self._size = 0

    def add(self, line: bytes) -> None:
        """A record of any kind but a session. The caller flushes if these may fill a batch."""
        self._lines.append(line)
        self._size += len(line)

    def add_session(self, head: Head, start: Extent, messages: Iterable[Carried]) -> None:
        """The messages that follow `start`. A long session goes on in the next batch."""
        stretch = Stretch(head, start.length, 0, start.digest)
        lines: list[bytes] = []
        for line in map(records.message_line, messages):
            if self._size >= BATCH_BYTES:
                if lines:
                    self._add_stretch(stretch, lines)
                    stretch, lines = Stretch(head, stretch.first + len(lines), 0, None), []
                self.flush()
            lines.append(line)
            self._size += len(line)
        self._add_stretch(stretch, lines)
        self.flush_if_full()

    def flush_if_full(self) -> None:
        if self._size >= BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._lines or self._header.full:
            lines = [records.line_of("batch", self._header._asdict()), *self._lines]
            checksum, offsets = xxh3_128(), [0]
            for line in lines:
                checksum.update(line)
                offsets.append(offsets[-1] + len(line))
            self._emit(b"".join([*lines, _end_line(checksum)]), offsets)
            self._header, self._lines, self._size = self._header._replace(full=False), [], 0

    def _add_stretch(self, stretch: Stretch, lines: list[bytes]) -> None:
        line = records.stretch_line(stretch._replace(messages=len(lines)))
        self._lines.append(b"".join([line, *lines]))
        self._size += len(line)


def begins_as_ours(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(len(BOM_UTF8 + _OPENING)).removeprefix(BOM_UTF8).startswith(_OPENING)


def check(file: BinaryIO, start: int = 0) -> list[int]:
    """Where the header, each record other than a message, and the end are. Raises `CutShort` or `Refused`."""
    size = file.seek(0, os.SEEK_END) - start
    if size > LARGEST_BATCH:
        raise Refused(f"it is larger than a batch can be ({LARGEST_BATCH // 1_000_000} MB)")
    file.seek(start)
    line = file.readline(_LONGEST_HEADER)
    _header_of(line)
    checksum = xxh3_128(_as_written(line.removeprefix(BOM_UTF8)))
    offsets, offset, awaited = [start], start + len(line), 0
    for number, line in enumerate(_lines_of(file), 2):
        if line.startswith(_ENDING):
            end = _end_line(checksum).rstrip()
            rest = line + file.read(size)
            if rest.rstrip() != end:
                raise CutShort if end.startswith(rest.rstrip(b"\0")) else Refused(_ALTERED)
            if awaited:
                raise Refused("its last session lacks messages")
            return [*offsets, offset]
        if not line.endswith(b"\n"):
            break
        checksum.update(_as_written(line))
        try:
            if awaited:
                awaited -= 1
                records.message_of(records.fields_of(line))
            else:
                record = records.record_of(records.fields_of(line))
                awaited = record.messages if isinstance(record, Stretch) else 0
                offsets.append(offset)
        except Malformed as reason:
            raise Refused(f"{_ALTERED}: line {number:,} {reason}") from None
        offset += len(line)
    raise CutShort


def check_path(path: str) -> tuple[int, list[int]] | None:
    """A sound batch's stamp and offsets. `check` says what is wrong with any other."""
    try:
        with open_regular(path) as file:
            return stamp_of(os.fstat(file.fileno())), check(file)
    except (CutShort, Refused, OSError):
        return None


def contents_of(file: BinaryIO, offsets: Sequence[int], location: Location) -> Contents:
    """Of a batch that was checked. Its messages are not read."""
    file.seek(offsets[0])
    contents = Contents(_header_of(file.readline(_LONGEST_HEADER)), [], [])
    for offset, following in pairwise(offsets[1:]):
        file.seek(offset)
        line = file.readline(following - offset)
        try:
            fields = records.fields_of(line)
            if fields["kind"] == "session":
                contents.listed.append(
                    _listed(fields, line, location, offset + len(line), following - offset)
                )
            else:
                contents.others.append(records.record_of(fields))
        except (Malformed, KeyError):
            raise Refused(_ALTERED) from None
    return contents


def _listed(fields: records.Fields, line: bytes, location: Location, offset: int, size: int) -> Listed:
    first, length, get = fields["first"], fields["length"], fields.get
    return Listed(
        (fields["origin"], fields["id"]),
        (fields["version"], get("pinned_at", 0), get("titled_at", 0)),
        (first, get("base")),
        (length, fields["digest"]) if first + fields["messages"] == length else None,
        line,
        location,
        offset,
        size,
    )


def read_pieces(pieces: list[Piece]) -> Iterator[Carried]:
    """Raises `Unreadable`, with the name of the batch."""
    for stretch, (place, stamp), offset, _ in pieces:
        name = os.path.basename(place) if isinstance(place, str) else "a batch"
        changed = Unreadable(f"{name} changed while it was being read")
        try:
            with open_regular(place) if isinstance(place, str) else open(place, "rb", closefd=False) as file:
                file.seek(offset)
                lines = _lines_of(file)
                yield from map(records.message_of, map(records.fields_of, islice(lines, stretch.messages)))
                if stamp not in (None, stamp_of(os.fstat(file.fileno()))):
                    raise changed
        except Malformed:
            raise changed from None
        except OSError as error:
            raise Unreadable(f"{name} could not be read: {error.strerror}") from None


def _lines_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.readline(LARGEST_BATCH), b"")


def _header_of(line: bytes) -> Header:
    if not line.endswith(b"\n") and (len(line) < _LONGEST_HEADER or line.endswith(b"\0")):
        begun = line.removeprefix(BOM_UTF8).rstrip(b"\0")[: len(_OPENING)]
        raise CutShort if _OPENING.startswith(begun) else Refused(_ALTERED)
    try:
        fields = records.fields_of(line.removeprefix(BOM_UTF8))
        found = fields.get("format")
        if type(found) is int and found > FORMAT:
            raise Refused(f"a newer dejatui wrote it (format {found}; this one reads {FORMAT}). Upgrade")
        header = records.shaped(Header, fields)
        records.check_id(header.origin)
    except Malformed:
        is_utf16 = line.startswith((b"\xff\xfe", b"\xfe\xff"))
        raise Refused("it was saved as UTF-16, and must be UTF-8" if is_utf16 else _ALTERED) from None
    return header


def _as_written(line: bytes) -> bytes:
    """git may have changed the line endings on the way."""
    return line[:-2] + b"\n" if line.endswith(b"\r\n") else line


def _end_line(checksum: xxh3_128) -> bytes:
    return records.line_of("end", {"checksum": checksum.hexdigest()})
