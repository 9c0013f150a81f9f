"""What each of an agent's sessions has been told already. It holds checksums and no text."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from zlib import adler32, crc32

from dejatui.config import Folders
from dejatui.index.lock import make_private_folder

_KEPT_SECONDS = 30 * 86_400


def _checksum(text: str) -> str:
    data = text.encode(errors="replace")
    return f"{crc32(data):08x}{adler32(data):08x}"


class Ledger:
    """It is a convenience, so a folder that cannot be written to only means that something is said twice."""

    def __init__(self, folders: Folders, session: str) -> None:
        self._folder = os.path.join(folders.cache, "told-1")
        self._path = os.path.join(self._folder, _checksum(session)) if session else os.devnull
        self._told: set[str] = set()
        with suppress(OSError), open(self._path, errors="replace") as file:
            self._told = set(file.read().split())

    def __contains__(self, key: str) -> bool:
        return _checksum(key) in self._told

    def add(self, keys: Iterable[str]) -> None:
        if new := set(map(_checksum, keys)) - self._told:
            self._told |= new
            self._write(os.O_APPEND, new)

    def clear(self) -> None:
        if self._told:
            self._told = set()
            self._write(os.O_TRUNC, ())

    def sweep(self) -> None:
        """Drops the ledgers of sessions that ended long ago."""
        with suppress(OSError):
            for entry in os.scandir(self._folder):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry)

    def _write(self, how: int, checksums: Iterable[str]) -> None:
        with suppress(OSError):
            make_private_folder(self._folder)
            with open(os.open(self._path, os.O_WRONLY | os.O_CREAT | how, 0o600), "w") as file:
                file.write("".join(f"{checksum}\n" for checksum in checksums))
