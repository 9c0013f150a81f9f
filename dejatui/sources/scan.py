"""Finding transcripts. This runs before every answer, so it does one `stat` a file and little else."""

import os
import stat
from typing import NamedTuple

from dejatui.sources.base import Reader


class Source(NamedTuple):
    path: str
    harness: str
    stamp: int
    """Differs whenever the file's size, times or inode do."""
    size: int
    modified: int


class Problem(NamedTuple):
    path: str
    reason: str


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def side_stamp(reader: Reader) -> int:
    """One stamp for all the files that hold a reader's titles."""
    stamps = []
    for path in reader.side_files():
        try:
            stamps.append(stamp_of(os.stat(path)))
        except OSError:
            continue
    return hash(tuple(stamps))


def scan(reader: Reader, problems: list[Problem]) -> list[Source]:
    """Each regular file that the reader calls a transcript, once however many links lead to it."""
    found = []
    visited: set[tuple[int, int]] = set()
    # Links wait until the real paths are done, so that a file goes by its real name.
    folders = reader.roots()[::-1]
    links: list[str] = []

    def first_visit(status: os.stat_result) -> bool:
        count = len(visited)
        visited.add((status.st_dev, status.st_ino))
        return len(visited) > count

    def take(path: str) -> None:
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return
        except OSError as error:
            problems.append(Problem(path, error.strerror or "unreadable"))
            return
        if stat.S_ISREG(status.st_mode) and first_visit(status):
            modified = status.st_mtime_ns // 1_000_000
            found.append(Source(path, reader.harness, stamp_of(status), status.st_size, modified))

    linked_files = []
    while folders or links:
        folder = (folders or links).pop()
        try:
            if not first_visit(os.stat(folder)):
                continue
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except FileNotFoundError:
            continue
        except OSError as error:
            problems.append(Problem(folder, error.strerror or "unreadable"))
            continue
        for name in reader.transcripts(folder, list(entries)):
            entry = entries.pop(name)
            if entry.is_symlink():
                linked_files.append(entry.path)
            else:
                take(entry.path)
        for entry in entries.values():
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                links.append(entry.path)
    for path in linked_files:
        take(path)
    return found
