"""The vector sidecar as a file: its header, its locks, and what can be done without loading numpy.

After the header come rows of one size. The header counts them, so a write that was cut short is never read.
The file is never truncated, only replaced, since a reader may have it mapped.
"""

import fcntl
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.lock import make_private_folder

FORMAT = 1
HEADER = struct.Struct("<8sII16s16sQ8x")
LABEL_BYTES = 28
"""What stands before the vector in a row."""
FINISHED = 0xFFFFFFFF
"""The position in a row that holds no vector, and says that its session was embedded to the end."""

_MAGIC = b"dejavec\n"


class Header(NamedTuple):
    dimensions: int
    archive_id: str
    space: str
    """Names the model, since vectors of two models cannot be compared."""
    rows: int = 0

    @property
    def row_bytes(self) -> int:
        return LABEL_BYTES + self.dimensions

    @property
    def end(self) -> int:
        return HEADER.size + self.rows * self.row_bytes

    def packed(self) -> bytes:
        names = self.archive_id.encode(), self.space.encode()
        return HEADER.pack(_MAGIC, FORMAT, self.dimensions, *names, self.rows)


def vectors_path(folders: Folders) -> str:
    return os.path.join(folders.cache, "vectors.bin")


def read_header(file: BinaryIO) -> Header | None:
    """None when the file is damaged."""
    start = os.pread(file.fileno(), HEADER.size, 0)
    if len(start) < HEADER.size or not start.startswith(_MAGIC):
        return None
    _, version, dimensions, archive_id, space, rows = HEADER.unpack(start)
    if version > FORMAT:
        raise DejatuiError(
            f"{file.name} was written by a newer dejatui (format {version}; this one reads {FORMAT}). "
            "It was left as it is. Upgrade dejatui to use it."
        )
    header = Header(dimensions, archive_id.decode("latin-1"), space.decode("latin-1"), rows)
    return header if header.end <= os.fstat(file.fileno()).st_size else None


def mapped(folders: Folders, archive_id: str) -> tuple[Header, mmap.mmap] | None:
    """None when there is no sidecar, or none that is whole and of this archive."""
    with suppress(FileNotFoundError), open(vectors_path(folders), "rb") as file:
        if (header := read_header(file)) and header.archive_id == archive_id:
            return header, mmap.mmap(file.fileno(), header.end, access=mmap.ACCESS_READ)
    return None


def count_vectors(library: Library) -> int:
    """Those of the sessions that are visible."""
    found = mapped(library.folders, archive.archive_id(library.db))
    if found is None:
        return 0
    header, content = found
    visible = {session.number for session in library.catalog.stored()}
    places = struct.iter_unpack(f"<II{header.row_bytes - 8}x", memoryview(content)[HEADER.size :])
    return sum(session in visible and position != FINISHED for session, position in places)


def sidecar_size(folders: Folders) -> int:
    path = vectors_path(folders)
    return os.path.getsize(path) if os.path.exists(path) else 0


def delete_vectors(folders: Folders) -> None:
    """Call while `changing`."""
    for ending in ("", ".new"):
        with suppress(FileNotFoundError):
            os.remove(vectors_path(folders) + ending)


@contextmanager
def changing(folders: Folders) -> Iterator[None]:
    """Held for one write, and never while a model works, so that a purge does not wait for one."""
    with lock_file(folders, "vectors.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def lock_file(folders: Folders, name: str) -> BinaryIO:
    make_private_folder(folders.data)
    return open(os.path.join(folders.data, name), "ab", opener=private)


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
