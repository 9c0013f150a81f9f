"""Updating the index in a subprocess, so that a screen never competes with it for the interpreter.

The parent's half imports next to nothing, because it runs before Textual is loaded.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from dejatui.index.status import Progress, Update


class BackgroundUpdate:
    def __init__(self) -> None:
        # -P keeps a module in the user's folder from standing in for ours.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def events(self) -> Iterator[Progress | Update]:
        """Blocks between reports. The last is always an `Update`."""
        assert self._process.stdout
        update = Update(stale=True, notes=("Indexing was interrupted. It continues at the next start.",))
        with self._process:
            for line in self._process.stdout:
                kind, fields = json.loads(line)
                if kind == "progress":
                    yield Progress(*fields)
                else:
                    update = Update(fields[0], fields[1], tuple(fields[2]))
        yield update

    def stop(self) -> None:
        """What it has committed stays, and the next run carries on from there."""
        self._process.terminate()
        self._process.wait()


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
