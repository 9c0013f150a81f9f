"""What is known of a file without opening it. Every command loads this, so it needs no reader."""

import os
from collections.abc import Iterable
from typing import NamedTuple

Stamps = dict[str, int]
"""By path. A stamp differs whenever a file's size, times or inode do, or those of its companions."""


class Source(NamedTuple):
    path: str
    harness: str
    stamp: int
    size: int
    modified: int
    member: str | None = None
    """Which session it is, of a file that holds many."""


class Problem(NamedTuple):
    path: str
    reason: str
    harness: str = ""


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def stamp_of_paths(paths: Iterable[str]) -> int:
    """One stamp for those of the paths that exist."""
    stamps = []
    for path in paths:
        try:
            stamps.append(stamp_of(os.stat(path)))
        except OSError:
            continue
    return hash(tuple(stamps))
