"""Decodes JSON that orjson refuses."""

import json
import re
from typing import Any

import orjson

from dejatui.sources.values import Record

MAX_FALSE_STARTS = 32
"""Each object that a cut left open is one, and costs up to the line's length."""

# Escaped backslashes and whole pairs are matched only to step over them.
_SURROGATE = re.compile(
    r"\\(?:\\|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)
_OBJECT_START = re.compile(r'\{\s*"')
_NOT_A_SEPARATOR = re.compile(r"[^\s,\[\]\ufeff]")
_LENIENT = json.JSONDecoder(
    strict=False,
    parse_constant=lambda name: None,
    parse_int=lambda digits: int(digits) if len(digits) < 20 else float(digits),
)


def decode(source: bytes | str) -> Any:
    """The one value that `source` holds, repaired if need be, or None."""
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError:
        try:
            return _LENIENT.decode(_mend(source))
        except (ValueError, RecursionError):
            return None


def salvage(line: bytes) -> tuple[list[Record], bool]:
    """The whole records in a damaged line, and whether anything in it was lost."""
    text = _mend(line)
    records: list[Record] = []
    position = _past_separators(text, 0)
    while found := _object_at(text, position):
        records.append(found[0])
        position = _past_separators(text, found[1])
    if position == len(text):
        return records, False
    return records + _closing_record(text, position + 1), True


def _past_separators(text: str, position: int) -> int:
    """Records can be saved with carriage returns between them, or as an array."""
    following = _NOT_A_SEPARATOR.search(text, position)
    return following.start() if following else len(text)


def _closing_record(text: str, position: int) -> list[Record]:
    """A writer that was killed mid-line leaves the next record glued to the stump."""
    false_starts = 0
    while false_starts < MAX_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        found = _object_at(text, start.start())
        false_starts += not found
        record, position = found or ({}, start.start() + 1)
        if position == len(text):
            return [record]
    return []


def _object_at(text: str, position: int) -> tuple[Record, int] | None:
    if not text.startswith("{", position):
        return None
    try:
        return _LENIENT.raw_decode(text, position)
    except (ValueError, RecursionError):
        return None


def _mend(source: bytes | str) -> str:
    text = source if isinstance(source, str) else source.replace(b"\0", b"").decode(errors="replace")
    return _SURROGATE.sub(lambda match: "\ufffd" if match[1] else match[0], text.strip("\ufeff \t\r\n"))
