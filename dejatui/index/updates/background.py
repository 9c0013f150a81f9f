"""Keeping the index current from a subprocess, so that a screen never competes with it for the interpreter.

This is the parent's half, which imports next to nothing because it runs before Textual is loaded.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from dejatui.config import folders
from dejatui.index.archive import archive_path
from dejatui.index.updates.status import Progress, Update

_STOPPED_NOTE = "Indexing has stopped. It continues at the next start."


class BackgroundUpdate:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()
        self._stopped = False
        self._asked = self._answered = 0

    def start_if_first(self) -> None:
        """With no archive there is nothing to show, so start now. Otherwise it would only delay the list."""
        if not os.path.exists(archive_path(folders())):
            self._started()

    def events(self) -> Iterator[Progress | Update]:
        """Blocks between reports. An `Update` ends the first pass, and any that changes something."""
        process = self._started()
        for line in process.stdout if process and process.stdout else ():
            kind, answered, fields = json.loads(line)
            if kind == "progress":
                yield Progress(*fields)
            else:
                self._answered = answered
                yield Update(fields[0], fields[1], tuple(fields[2]))
        yield Update(stale=True, notes=(_STOPPED_NOTE,))

    def request(self) -> None:
        """Ask for a pass that will be finished even if we exit, as after a forget. Never blocks."""
        if (process := self._started()) and process.stdin:
            self._asked += 1
            with suppress(OSError):
                os.write(process.stdin.fileno(), b".")

    def stop(self, *, wait: bool = False) -> None:
        """What it has committed stays. A requested pass goes on alone, unless we `wait` for it."""
        with self._starting:
            self._stopped = True
        if (process := self._process) and process.stdin:
            process.stdin.close()
            if self._answered == self._asked:
                process.terminate()
            if wait or self._answered == self._asked:
                process.wait()

    def _started(self) -> subprocess.Popen[bytes] | None:
        with self._starting:
            if self._process is None and not self._stopped:
                self._process = subprocess.Popen(
                    # -P keeps a module in the user's folder from standing in for ours.
                    [sys.executable, "-P", "-m", "dejatui.index.updates.service"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    # A hang-up must not cut a purge short. It leaves when its input closes.
                    start_new_session=True,
                )
            return None if self._stopped else self._process
