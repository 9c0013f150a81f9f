"""Finding transcripts. This runs before every answer, so it does one `stat` a file and little else."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dejatui.settings import Settings
from dejatui.sources.base import Reader


class Source(NamedTuple):
    path: str
    harness: str
    stamp: int
    """Differs whenever the file's size, times or inode do, or those of its companions."""
    size: int
    modified: int
    member: str | None = None
    """Which session it is, of a file that holds many."""


class Problem(NamedTuple):
    path: str
    reason: str
    harness: str = ""


def roots_of(reader: Reader, settings: Settings, problems: list[Problem] | None = None) -> list[str]:
    near = os.path.dirname(settings.path)
    extra = [
        os.path.normpath(os.path.join(near, os.path.expanduser(root)))
        for root in settings.roots.get(reader.harness, ())
    ]
    with _blaming(reader, [] if problems is None else problems):
        return [*reader.roots(), *extra]
    return extra


@contextmanager
def _blaming(reader: Reader, problems: list[Problem]) -> Iterator[None]:
    """One reader's fault, perhaps a plug-in's, must not stop the others."""
    try:
        yield
    except OSError as error:
        problems.append(
            Problem(error.filename or reader.label, error.strerror or "unreadable", reader.harness)
        )
    except Exception as error:
        problems.append(
            Problem(reader.label, f"its reader failed with {type(error).__name__}", reader.harness)
        )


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


def scan(
    reader: Reader, roots: list[str], problems: list[Problem], walked: set[str] | None = None
) -> list[Source]:
    """Each regular file that the reader calls a transcript, once however many links lead to it.

    The folders that were listed are added to `walked`.
    """
    walk = _Walk(reader, problems)
    with _blaming(reader, problems):
        for root in roots:
            walk.enter(root, is_root=True)
            walk.drain()
        # Links wait until the real paths are done, so that a file goes by its real name.
        while walk.linked_folders:
            walk.enter(walk.linked_folders.pop())
            walk.drain()
        for path in walk.linked_files:
            walk.take(path)
    if walked is not None:
        walked.update(walk.listed)
    return walk.found


class _Walk:
    def __init__(self, reader: Reader, problems: list[Problem]) -> None:
        self._reader, self._problems = reader, problems
        self._visited: set[tuple[int, int]] = set()
        self._folders: list[str] = []
        self.found: list[Source] = []
        self.listed: list[str] = []
        self.linked_folders: list[str] = []
        self.linked_files: list[str] = []

    def drain(self) -> None:
        while self._folders:
            self.enter(self._folders.pop())

    def enter(self, folder: str, *, is_root: bool = False) -> None:
        reader, status = self._reader, self._status(folder)
        if status is None:
            return
        if not stat.S_ISDIR(status.st_mode):
            if is_root:
                self.take(folder)
            return
        if not self._is_first_visit(status):
            return
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            self._complain(folder, error)
            return
        self.listed.append(folder)
        for name in reader.transcripts(folder, list(entries)):
            entry = entries.pop(name)
            if entry.is_symlink():
                self.linked_files.append(entry.path)
            else:
                self.take(entry.path)
        inner = [
            name
            for name, entry in entries.items()
            if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path))
        ]
        for name in reader.subfolders(folder, inner) if reader.subfolders and inner else inner:
            if name in entries:
                entry = entries[name]
                (self.linked_folders if entry.is_symlink() else self._folders).append(entry.path)

    def take(self, path: str) -> None:
        """Written out flat, since it runs for every transcript before every answer."""
        status, reader = self._status(path), self._reader
        if (
            status
            and stat.S_ISREG(status.st_mode)
            and (file := (status.st_dev, status.st_ino)) not in self._visited
        ):
            self._visited.add(file)
            stamp = stamp_of(status)
            if reader.companions:
                stamp = hash((stamp, stamp_of_paths(reader.companions(path))))
            fields = path, reader.harness, stamp, status.st_size, status.st_mtime_ns // 1_000_000, None
            self.found.append(tuple.__new__(Source, fields))

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(path)
        except OSError as error:
            self._complain(path, error)
        except ValueError:
            pass  # A NUL in a recorded path: no such file can exist.
        return None

    def _complain(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self._problems.append(Problem(path, error.strerror or "unreadable", self._reader.harness))

    def _is_first_visit(self, status: os.stat_result) -> bool:
        count = len(self._visited)
        self._visited.add((status.st_dev, status.st_ino))
        return len(self._visited) > count
