"""Streams a JSONL transcript through a parser, from its start or from a cursor."""

import errno
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from typing import Any, Protocol, cast

import orjson
from xxhash import xxh3_64

from dejatui.sources.base import Batch, Cursor, Facts, StartOver
from dejatui.sources.files import open_regular, refuse_utf16
from dejatui.sources.recorder import Recorder
from dejatui.sources.repair import salvage
from dejatui.sources.values import Record

BLOCK_BYTES = 1 << 17
BATCH_BYTES = 4 << 20
MAX_LINE_BYTES = 256 << 20
LONG_LINE_BYTES = 4 << 20
"""A line that is longer is measured before it is loaded."""

COMPRESSED = (".zst", ".zstd")
NEWLINE = ord("\n")
_INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?(?:\[\r?\n[ \t]*\{|\{)\r?\n[ \t]")
_CR_LINE_END = re.compile(rb"\r(?=\{)")


class Parser(Protocol):
    recorder: Recorder

    def feed(self, record: Record) -> None:
        """Takes any JSON object at all. May raise `StartOver`, if the parser was given a state."""

    def facts(self) -> Facts: ...

    def state(self) -> dict[str, Any]: ...


def read_batches(
    path: str, cursor: Cursor | None, make_parser: Callable[[str, dict[str, Any] | None], Parser]
) -> Iterator[Batch]:
    with _open(path) as lines:
        if cursor:
            lines.resume(cursor)
        parser = make_parser(path, _copy(cursor.state) if cursor else None)
        more = True
        while more:
            more = lines.feed(parser.feed)
            facts = parser.facts()
            *before_rewinds, (withdraw_from, messages) = parser.recorder.take()
            for earlier_from, earlier in before_rewinds:
                # The state is already past the rewind, so these get a cursor that matches no file.
                yield Batch(facts, earlier, Cursor(lines.offset, "", lines.skipped, {}), earlier_from)
            reached = Cursor(lines.offset, lines.checksum.hexdigest(), lines.skipped, _copy(parser.state()))
            yield Batch(facts, messages, reached, withdraw_from)


def read_records(path: str) -> Iterator[Record]:
    """The records of a file that is not a transcript."""
    with _open(path) as lines:
        more = True
        while more:
            records: list[Record] = []
            more = lines.feed(records.append)
            yield from records


def feed_records(path: str, accept: Callable[[Record], None]) -> int:
    """Hands over every record of a log that must be replayed whole, and returns how many lines were lost."""
    with _open(path) as lines:
        while lines.feed(accept):
            pass
    return lines.skipped


def _copy(state: dict[str, Any]) -> dict[str, Any]:
    """A parser goes on changing its state, and a cursor must not change with it."""
    return cast(dict[str, Any], orjson.loads(orjson.dumps(state)))


def _salvage_lines(line: bytes) -> tuple[list[Record], int]:
    """Its records and how many lines were lost: a file whose lines end in CR alone comes as one line."""
    records, lost = salvage(line)
    if not lost or len(pieces := _CR_LINE_END.split(line)) == 1:
        return records, lost
    salvaged = [*map(salvage, pieces)]
    return [record for found, _ in salvaged for record in found], sum(damaged for _, damaged in salvaged)


@contextmanager
def _open(path: str) -> Iterator["_Lines"]:
    with open_regular(path) as file:
        if not path.endswith(COMPRESSED):
            refuse_utf16(file)
            if _INDENTED.match(file.peek(8)):
                raise OSError(errno.EINVAL, "It is indented JSON; write one object a line", path)
            yield _Lines(file, seekable=True)
            return
        import zstandard

        try:
            unpacked: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            with BufferedReader(unpacked) as stream:
                yield _Lines(stream, seekable=False)
        except zstandard.ZstdError as error:
            raise OSError(f"cannot decompress {path}: {error}") from error


class _Lines:
    """Decodes lines, and accounts for exactly the bytes that it has consumed."""

    def __init__(self, stream: BufferedReader, seekable: bool) -> None:
        self.stream = stream
        self.seekable = seekable
        self.offset = 0
        self.skipped = 0
        self.checksum = xxh3_64()
        self.at_end = False

    def resume(self, cursor: Cursor) -> None:
        if not self.seekable or not cursor.checksum:
            raise StartOver
        buffer = memoryview(bytearray(BLOCK_BYTES))
        last_byte = NEWLINE
        while self.offset < cursor.offset:
            size = self.stream.readinto(buffer[: cursor.offset - self.offset])
            if not size:
                raise StartOver
            self.checksum.update(buffer[:size])
            self.offset += size
            last_byte = buffer[size - 1]
        if self.checksum.hexdigest() != cursor.checksum:
            raise StartOver
        self.skipped = cursor.skipped
        if last_byte != NEWLINE:
            rest = self.stream.readline(LONG_LINE_BYTES)
            if rest.strip(b" \t\r\n") or len(rest) == LONG_LINE_BYTES:
                raise StartOver
            self._consume(rest)
            self.at_end = not rest.endswith(b"\n")

    def feed(self, accept: Callable[[Record], None]) -> bool:
        """Hands over a batch's worth of records, and says whether there may be more."""
        limit = self.offset + BATCH_BYTES
        while not self.at_end and self.offset < limit:
            self.at_end = not self._feed_block(accept)
        return not self.at_end

    def _feed_block(self, accept: Callable[[Record], None]) -> bool:
        """Reading and hashing by the block costs less than by the line."""
        block = self.stream.read(BLOCK_BYTES)
        whole = block.rfind(b"\n") + 1
        lines = BytesIO(block).readlines()
        rest = lines.pop() if whole < len(block) else b""
        self._consume(memoryview(block)[:whole])
        loads = orjson.loads
        for line in lines:
            try:
                record = loads(line)
            except orjson.JSONDecodeError:
                record = None
            if type(record) is dict:
                accept(record)
            else:
                self._feed_damaged(line, accept)
        return self._finish_line(rest, accept) if rest else bool(block)

    def _feed_damaged(self, line: bytes, accept: Callable[[Record], None]) -> None:
        records, lost = _salvage_lines(line)
        self.skipped += lost
        for record in records:
            accept(record)

    def _finish_line(self, start: bytes, accept: Callable[[Record], None]) -> bool:
        """Reads the line that a block cut through, and says whether it has ended."""
        line = start + self.stream.readline(LONG_LINE_BYTES)
        if line[-1] != NEWLINE and len(line) >= LONG_LINE_BYTES:
            before = self.offset
            line = self._load_long(line)
            if not line:
                return self.offset > before
        ended = line[-1] == NEWLINE
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        records, lost = ([record], 0) if type(record) is dict else _salvage_lines(line)
        finished = ended or (records and not lost)
        if not finished and (last_line := line.rfind(b"\r") + 1):
            finished = True
            if salvage(line[last_line:])[1]:
                line = line[:last_line]
                records, lost = _salvage_lines(line)
        if finished:
            self._consume(line)
            self.skipped += lost
            # It can be as large as all that is made from it.
            del line
            for record in records:
                accept(record)
        return ended

    def _load_long(self, piece: bytes) -> bytes:
        """The whole line. An oversized one gives nothing, and is consumed if it has ended."""
        checksum = self.checksum.copy()
        held: list[bytes] = []
        size = 0
        while piece:
            checksum.update(piece)
            size += len(piece)
            if size > MAX_LINE_BYTES:
                held.clear()
            elif not self.seekable:
                held.append(piece)
            if piece[-1] == NEWLINE:
                break
            piece = self.stream.readline(LONG_LINE_BYTES)
        if size > MAX_LINE_BYTES:
            if piece:
                self.checksum = checksum
                self.offset += size
                self.skipped += 1
            return b""
        if not self.seekable:
            return b"".join(held)
        self.stream.seek(self.offset)
        return self.stream.read(size)

    def _consume(self, line: bytes | memoryview) -> None:
        self.checksum.update(line)
        self.offset += len(line)
