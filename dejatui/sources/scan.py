"""Finding transcripts. This runs before every answer, so it does one `stat` a file and little else."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from dejatui.settings import Settings
from dejatui.sources.base import Reader
from dejatui.sources.stamps import Problem, Source, Stamps, stamp_of, stamp_of_paths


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


def scan(reader: Reader, roots: list[str], problems: list[Problem], walked: set[str] | None = None) -> Stamps:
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
        walk.take(walk.linked_files)
    if walked is not None:
        walked.update(walk.listed)
    return walk.found


def sources_of(harness: str, stamps: Stamps) -> Iterator[Source]:
    """Apart from the scan, since few of the files that it finds are ever looked at again."""
    for path, stamp in stamps.items():
        try:
            status = os.stat(path)
        except OSError:
            continue
        yield Source(path, harness, stamp, status.st_size, status.st_mtime_ns // 1_000_000)


class _Walk:
    def __init__(self, reader: Reader, problems: list[Problem]) -> None:
        self._reader, self._problems = reader, problems
        self._visited: defaultdict[int, set[int]] = defaultdict(set)
        """Inodes, by device."""
        self._folders: list[str] = []
        self.found: Stamps = {}
        self.listed: list[str] = []
        self.linked_folders: list[str] = []
        self.linked_files: list[str] = []

    def drain(self) -> None:
        while self._folders:
            self.enter(self._folders.pop())

    def enter(self, folder: str, *, is_root: bool = False) -> None:
        reader = self._reader
        try:
            status = os.stat(folder)
            if not stat.S_ISDIR(status.st_mode):
                self.take([folder] if is_root else [])
                return
            if status.st_ino in (visited := self._visited[status.st_dev]):
                return
            visited.add(status.st_ino)
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except (OSError, ValueError) as error:
            self._complain(folder, error)
            return
        self.listed.append(folder)
        files: list[str] = []
        for entry in map(entries.pop, reader.transcripts(folder, list(entries))):
            (self.linked_files if entry.is_symlink() else files).append(entry.path)
        self.take(files)
        inner = [
            name
            for name, entry in entries.items()
            if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path))
        ]
        for name in reader.subfolders(folder, inner) if reader.subfolders and inner else inner:
            if name in entries:
                entry = entries[name]
                (self.linked_folders if entry.is_symlink() else self._folders).append(entry.path)

    def take(self, paths: list[str]) -> None:
        found, companions, by_device = self.found, self._reader.companions, self._visited
        for path in paths:
            try:
                status = os.stat(path)
            except (OSError, ValueError) as error:
                self._complain(path, error)
                continue
            if stat.S_ISREG(status.st_mode) and status.st_ino not in (visited := by_device[status.st_dev]):
                visited.add(status.st_ino)
                stamp = stamp_of(status)
                found[path] = hash((stamp, stamp_of_paths(companions(path)))) if companions else stamp

    def _complain(self, path: str, error: OSError | ValueError) -> None:
        """A `ValueError` is for a NUL in a recorded path: no such file can exist."""
        if not isinstance(error, FileNotFoundError | NotADirectoryError | ValueError):
            self._problems.append(Problem(path, error.strerror or "unreadable", self._reader.harness))
