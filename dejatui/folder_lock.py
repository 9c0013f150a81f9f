"""Taking turns by a lock on a folder, which leaves no file behind."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def locked_folder(path: str) -> Iterator[int]:
    """Waits for any other holder, and gives the folder's descriptor."""
    folder = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield folder
    finally:
        os.close(folder)
