"""How messages are packed in the archive.

A block is zstd over NUL-separated parts. The first is a JSON list of each message's other fields.
Then comes a part for each message: one byte for its role, and its text, which holds no NUL once
sanitised. Search and indexing read the texts alone, and so need no JSON parser.
"""

from _thread import _local as local  # `threading.local`, without the millisecond that its module takes
from collections.abc import Iterator, Sequence
from itertools import count, repeat

import zstandard

from dejatui.model import ROLES, FileEvent, Message, Role

BLOCK_BYTES = 28_000
"""Larger blocks pack better, and make each hit slower to check."""

Sketch = tuple[bytes, bytes, int]
"""A message's part, its block's other fields still unparsed, and its place among them."""

_OWN_MARKS = {role: chr(ord("a") + place) for place, role in enumerate(ROLES)}
_MESSAGES_PER_BLOCK = 200
_PATCH_PLACE = ("time", *Message._fields[4:]).index("patch")
_own = local()


def role_of(part: bytes) -> Role:
    return ROLES[(part[0] & 0x1F) - 1]


def marks_of(*roles: Role) -> bytes:
    """What the parts of these roles begin with, replayed or not."""
    marks = "".join(_OWN_MARKS[role] for role in roles)
    return (marks + marks.upper()).encode()


def is_replayed(part: bytes) -> bool:
    """A replayed message has its role's letter in upper case."""
    return part[0] < ord("a")


def text_of(part: bytes) -> str:
    return part[1:].decode()


def parts_of(block: bytes) -> list[bytes]:
    return _decompress(block).split(b"\0")[1:]


def count_in(block: bytes) -> int:
    return _decompress(block).count(b"\0")


def sketches_of(block: bytes) -> list[Sketch]:
    details, *parts = _decompress(block).split(b"\0")
    return list(zip(parts, repeat(details), count()))


def patch_of(sketch: Sketch) -> str:
    # The standard parser, since loading orjson takes longer than reading a page of patches.
    import json

    _, details, place = sketch
    # A patch names its files so, and many agents record none.
    patch: str = json.loads(details.decode())[place][_PATCH_PLACE] if b"*** " in details else ""
    return patch


def unpack(block: bytes) -> list[Message]:
    import orjson

    details, *parts = _decompress(block).split(b"\0")
    messages = []
    for part, (time, tool, call_id, files, *result) in zip(parts, orjson.loads(details), strict=True):
        events = tuple(FileEvent(*event) for event in files)
        messages.append(
            Message(role_of(part), text_of(part), time, is_replayed(part), tool, call_id, events, *result)
        )
    return messages


def pack(messages: Sequence[Message], first: int) -> Iterator[tuple[int, bytes]]:
    """Blocks, each with the position of its first message."""
    import orjson

    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    parts = [f"\0{_mark(one)}{one.text}".encode() for one in messages]
    start = size = 0
    for end, part in enumerate(parts, 1):
        size += len(part)
        if size >= BLOCK_BYTES or end - start == _MESSAGES_PER_BLOCK or end == len(messages):
            details = orjson.dumps([(one.time, *one[4:]) for one in messages[start:end]], default=tuple)
            yield first + start, compressor.compress(b"".join([details, *parts[start:end]]))
            start, size = end, 0


def has_room(block: bytes) -> bool:
    return zstandard.frame_content_size(block) < BLOCK_BYTES // 2


def _decompress(block: bytes) -> bytes:
    """A decompressor takes a third as long to make as a block to read, and serves one thread."""
    if not hasattr(_own, "decompressor"):
        _own.decompressor = zstandard.ZstdDecompressor()
    data: bytes = _own.decompressor.decompress(block)
    return data


def _mark(message: Message) -> str:
    mark = _OWN_MARKS[message.role]
    return mark.upper() if message.replayed else mark
