"""Divides a history file into launches, each of which is a session."""

import errno
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha1
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from dejatui.sources.aider import HISTORY
from dejatui.sources.aider.parser import LaunchParser
from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.documents import read_bytes
from dejatui.sources.files import open_regular, printable_path
from dejatui.sources.stamps import stamp_of
from dejatui.sources.times import parse_local_time
from dejatui.sources.whole import whole_batches

_HEADER = re.compile(rb"\n# aider chat started at ([^\r\n]*)")
_TYPED = re.compile(r"^#### .*", re.MULTILINE)


class Launch(NamedTuple):
    start: int
    end: int
    time: int | None
    checksum: int
    ordinal: int


def members(path: str) -> list[Member]:
    status = os.stat(path)
    return [
        Member(
            key,
            (launch.checksum, launch.time, launch.ordinal),
            launch.time or status.st_mtime_ns // 1_000_000,
        )
        for key, launch in _launches(path, stamp_of(status)).items()
    ]


def read_launch(path: str, key: str) -> Iterator[Batch]:
    launch = _launches(path, stamp_of(os.stat(path))).get(key)
    if launch is None:
        raise OSError(errno.ENOENT, "The launch is no longer in the file", path)
    with open_regular(path) as file:
        file.seek(launch.start)
        text = file.read(launch.end - launch.start).decode("utf-8-sig", "replace")
    # A history that was moved elsewhere does not say which project it is of.
    folder = printable_path(os.path.dirname(path)) if os.path.basename(path) == HISTORY else None
    parser = LaunchParser(folder, launch.time)
    parser.read(text)
    file_id = f"aider-{sha1(os.fsencode(path), usedforsecurity=False).hexdigest()[:12]}"
    usage, deja_id = parser.tokens.by_model(), f"{file_id}-{launch.ordinal}"
    facts = Facts(f"aider-{_signature(text)}-{key}", folder, model=parser.model, usage=usage, deja_id=deja_id)
    return whole_batches(parser.recorder, facts)


def _signature(launch: str) -> str:
    """Of the first line typed, and not of the path: a forgotten launch must stay so when its folder moves."""
    typed = _TYPED.search(launch)
    return xxh3_64_hexdigest(" ".join((typed[0] if typed else launch).split()).encode())[:12]


@lru_cache(maxsize=64)
def _launches(path: str, _stamp: int) -> dict[str, Launch]:
    """By start time, which survives trimming the file. Cached, or each launch would read all of it."""
    content = read_bytes(path)
    first = 3 if content.startswith(b"\xef\xbb\xbf") else 0
    # The added newline lets a header on the first line match, and shifts offsets by one.
    headers = list(_HEADER.finditer(b"\n" + content[first:]))
    starts = [first, *(first + header.end() - 1 for header in headers)]
    ends = [*(first + header.start() for header in headers), len(content)]
    times = [None, *(parse_local_time(header[1].decode(errors="replace").strip()) for header in headers)]
    names = [
        "start",
        *(re.sub(rb"[^0-9T]", b"", header[1].strip().replace(b" ", b"T")).decode() for header in headers),
    ]
    launches, seen = {}, Counter[str]()
    for ordinal, (name, start, end, time) in enumerate(zip(names, starts, ends, times, strict=True)):
        seen[name] += 1
        if body := content[start:end].strip():
            key = name if seen[name] == 1 else f"{name}-{seen[name]}"
            launches[key] = Launch(start, end, time, xxh3_64_intdigest(body), ordinal)
    return launches
