"""Frames over a pair of pipes, with a deadline on silence."""

import os
import select
import struct
import threading
from contextlib import suppress
from typing import Any, Literal

import orjson
import zstandard

from dejatui.errors import DejatuiError

SILENCE_SECONDS = 120.0
"""The other side beats far more often than this, even while it indexes."""
_BEAT_SECONDS = 10.0
_LARGEST_FRAME = 256_000_000
_MOST_NOISE = 1_000_000
_FRAME = struct.Struct(">cI")

Kind = Literal[b"J", b"B", b"E"]
"""JSON, records, or an error in words. A frame of the kind `.` is a beat."""


class Broken(DejatuiError):
    """The other side has gone, fallen silent, or is not speaking our protocol."""


class Closed(Broken):
    def __init__(self) -> None:
        super().__init__("the connection closed")


class PeerFailed(DejatuiError):
    """The other side's own account of why it stopped."""


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        os.set_blocking(outgoing, False)
        self._unread = bytearray()
        self._writing = threading.Lock()
        self._closed = threading.Event()

    def start_beating(self) -> None:
        def beat() -> None:
            with suppress(OSError):
                while not self._closed.wait(_BEAT_SECONDS):
                    # A write this short is whole or nothing, and a full pipe needs no beat.
                    with self._writing:
                        if not self._closed.is_set():
                            with suppress(BlockingIOError):
                                os.write(self._outgoing, _FRAME.pack(b".", 0))

        threading.Thread(target=beat, daemon=True).start()

    def close(self) -> None:
        """Stops the beat. The pipes are the caller's to close."""
        with self._writing:
            self._closed.set()

    def line_after(self, mark: bytes) -> bytes:
        """Skips whatever a banner or a shell's start-up file printed before the mark."""
        while (start := self._unread.find(mark)) < 0 or (end := self._unread.find(b"\n", start)) < 0:
            if len(self._unread) > _MOST_NOISE:
                raise Broken("it printed a great deal, but nothing from dejatui")
            self._fill()
        line = bytes(self._unread[start + len(mark) : end])
        del self._unread[: end + 1]
        return line

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        with self._writing:
            while rest:
                readable, writable, _ = select.select([self._incoming], [self._outgoing], [], SILENCE_SECONDS)
                if not (readable or writable):
                    raise Broken(_silent())
                if not writable:
                    self._fill()
                    continue
                try:
                    rest = rest[os.write(self._outgoing, rest[: 1 << 20]) :]
                except BlockingIOError:
                    continue
                except OSError:
                    raise Closed from None

    def send(self, kind: Kind, data: bytes) -> None:
        packed = zstandard.compress(data, 1)
        self.write(_FRAME.pack(kind, len(packed)) + packed)

    def send_json(self, value: object) -> None:
        self.send(b"J", orjson.dumps(value))

    def receive(self) -> tuple[bytes, bytes]:
        """A frame's kind and data. Raises `PeerFailed` for an error."""
        kind = b"."
        while kind == b".":
            kind, size = _FRAME.unpack(self._take(_FRAME.size))
            if kind not in b"JBE." or size > _LARGEST_FRAME:
                raise Broken("something other than dejatui is writing to the connection")
            packed = self._take(size)
        try:
            if not 0 <= zstandard.frame_content_size(packed) <= _LARGEST_FRAME:
                raise zstandard.ZstdError
            data = zstandard.decompress(packed)
        except zstandard.ZstdError:
            raise Broken("what it sent was damaged") from None
        if kind == b"E":
            raise PeerFailed(data.decode(errors="replace"))
        return kind, data

    def receive_json(self) -> dict[str, Any]:
        kind, data = self.receive()
        with suppress(orjson.JSONDecodeError):
            if kind == b"J" and isinstance(value := orjson.loads(data), dict):
                return value
        raise Broken("it answered out of turn")

    def raise_peers_failure(self) -> None:
        """Once the connection has closed: the other side may have said why before it went."""
        with suppress(Broken):
            while True:
                self.receive()

    def _take(self, size: int) -> bytes:
        while len(self._unread) < size:
            self._fill()
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _fill(self) -> None:
        if len(self._unread) > _LARGEST_FRAME:
            raise Broken("it answered out of turn")
        if not select.select([self._incoming], [], [], SILENCE_SECONDS)[0]:
            raise Broken(_silent())
        try:
            data = os.read(self._incoming, 1 << 20)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            raise Closed
        self._unread += data


def _silent() -> str:
    return f"it said nothing for {SILENCE_SECONDS:.0f} seconds"
