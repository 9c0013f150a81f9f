"""Updating the index in a subprocess, so that a screen never competes with it for the interpreter.

The parent's half imports next to nothing, because it runs before Textual is loaded.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from dejatui.config import folders
from dejatui.index.archive import archive_path
from dejatui.index.status import Progress, Update


class BackgroundUpdate:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = self._stopped = False

    def start_if_first(self) -> None:
        """With no archive there is nothing to show, so start now. Otherwise it would only delay the list."""
        if not os.path.exists(archive_path(folders())):
            self._start()

    def events(self) -> Iterator[Progress | Update]:
        """Runs one update, blocking between its reports. The last is always an `Update`."""
        update = Update(stale=True, notes=("Indexing was interrupted. It continues at the next start.",))
        if not self._stopped:
            process = self._process if self._process and self._unread else self._start()
            self._unread = False
            with process:
                for line in process.stdout or ():
                    kind, fields = json.loads(line)
                    if kind == "progress":
                        yield Progress(*fields)
                    else:
                        update = Update(fields[0], fields[1], tuple(fields[2]))
        yield update

    def stop(self) -> None:
        """What it has committed stays, and the next run carries on from there."""
        self._stopped = True
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # -P keeps a module in the user's folder from standing in for ours.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._unread = True
        return self._process


def _report(kind: str, event: Progress | Update) -> None:
    os.write(sys.stdout.fileno(), json.dumps([kind, event]).encode() + b"\n")


def _serve() -> None:
    from dejatui.index.faults import explain
    from dejatui.index.freshen import freshen
    from dejatui.index.library import Library

    os.nice(5)
    try:
        update = freshen(Library(), lambda progress: _report("progress", progress), wait=True)
    except BaseException as error:
        update = Update(stale=True, notes=(f"The index was not updated. {explain(error)}",))
    _report("done", update)


if __name__ == "__main__":
    _serve()
