"""Reads what is stored in one piece: JSON files, side files, and JSON or Zstandard inside a value."""

import errno
from typing import Any

from dejatui.sources.files import open_regular, refuse_utf16
from dejatui.sources.repair import decode
from dejatui.sources.values import Record, as_record, as_text

MAX_DOCUMENT_BYTES = 256 << 20
MAX_SIDE_BYTES = 32 << 20


def read_bytes(path: str, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Raises `OSError` for a larger file, without loading it."""
    with open_regular(path) as file:
        size = file.seek(0, 2)
        if size > limit:
            raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MB", path)
        file.seek(0)
        refuse_utf16(file)
        return file.read(size)


def read_document(path: str) -> Any:
    """A transcript's JSON object or array. A half-written one raises `OSError`, so what we have is kept."""
    document = decode(read_bytes(path))
    if type(document) not in (dict, list):
        raise OSError(errno.EINVAL, "Half written, or not a JSON document", path)
    return document


def read_with_list(path: str, key: str) -> Record:
    """A document whose messages are under `key`. One without them must not pass for an empty session."""
    document = as_record(read_document(path))
    if type(document.get(key)) is not list:
        raise OSError(errno.EINVAL, f'It has no list of "{key}", so its format is unknown', path)
    return document


def read_side_file(path: str) -> Any:
    """The JSON in a file that a session can do without, or None."""
    return decode(_side_bytes(path))


def read_side_text(path: str) -> str:
    """The text of a file that a session can do without, or nothing."""
    return _side_bytes(path).decode("utf-8-sig", "replace")


def _side_bytes(path: str) -> bytes:
    try:
        return read_bytes(path, MAX_SIDE_BYTES)
    except (OSError, ValueError):
        # A path made from a damaged id can hold a NUL, which gives `ValueError`.
        return b""


def embedded(value: object) -> Any:
    """What a column or field of JSON text holds, or None. A value that is already decoded is returned."""
    return decode(value) if isinstance(value, str | bytes) else value


def embedded_record(value: object) -> Record:
    return as_record(embedded(value))


def decompress(packed: bytes) -> bytes:
    """Zstandard frames, which need not state their size. Raises `OSError`."""
    import zstandard

    pieces, size = [], 0
    try:
        with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
            while piece := stream.read(1 << 18):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_DOCUMENT_BYTES:
                    raise OSError(errno.EFBIG, f"Unpacks to more than {MAX_DOCUMENT_BYTES >> 20} MB")
    except zstandard.ZstdError as error:
        raise OSError(f"cannot decompress: {error}") from error
    return b"".join(pieces)


def subagent_description(transcript: str) -> str | None:
    """From the file that Claude Code and Qwen Code keep beside a subagent's transcript."""
    meta = read_side_file(transcript.removesuffix(".jsonl") + ".meta.json")
    return as_text(as_record(meta).get("description")).strip() or None
