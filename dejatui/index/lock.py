"""The writer's lock. The operating system lets go of it when its process ends, however that happens."""

import fcntl
import os
from collections.abc import Callable

from dejatui.config import Folders


class WriterLock:
    """A waiter holds a second lock, the turn, which is how a long run knows to step aside."""

    def __init__(self, folders: Folders) -> None:
        make_private_folder(folders.data)
        self._lock, self._turn = (
            os.open(os.path.join(folders.data, name), os.O_RDWR | os.O_CREAT, 0o600)
            for name in ("writer.lock", "turn.lock")
        )

    def try_acquire(self) -> bool:
        return not self.is_awaited() and try_lock(self._lock)

    def acquire(self, on_wait: Callable[[], None]) -> None:
        if self.try_acquire():
            return
        on_wait()
        fcntl.flock(self._turn, fcntl.LOCK_EX)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        fcntl.flock(self._turn, fcntl.LOCK_UN)

    def is_awaited(self) -> bool:
        free = try_lock(self._turn, fcntl.LOCK_SH)
        fcntl.flock(self._turn, fcntl.LOCK_UN)
        return not free

    def release(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._lock)
        os.close(self._turn)


def make_private_folder(path: str) -> None:
    """`os.makedirs` gives its mode to the last folder alone."""
    if not os.path.isdir(path):
        make_private_folder(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
