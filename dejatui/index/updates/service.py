"""The subprocess behind `BackgroundUpdate`: an update now, and another whenever something changes.

Each byte on its input asks for an update, and the end of its input tells it to leave.
"""

import gc
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from dejatui.index import archive
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.index.updates.status import Progress, Update

_QUIET_SECONDS = 0.5
"""A later pass that is quicker than this shows no progress, which would only flicker."""
_RETRY_SECONDS = 1
_SECONDS_BETWEEN_EMBEDDINGS = 30


class _Service:
    def __init__(self) -> None:
        self._library = Library()
        self._asked = self._answered = 0
        self._alone = False
        self._last: object = None
        self._embedding_is_due = threading.Event()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        self._update(quiet=0)
        self._embedding_is_due.set()
        threading.Thread(target=self._keep_embedding, daemon=True).start()

        from dejatui.index.updates.watching import changes

        while True:
            # `_update` has reported a bad settings file or the like, and the user may yet mend it.
            with suppress(Exception):
                for _ in changes(self._library, lambda: self._asked > self._answered):
                    self._update(_QUIET_SECONDS)
            time.sleep(_RETRY_SECONDS)
            self._update(_QUIET_SECONDS)

    def _listen(self) -> None:
        while asked := os.read(sys.stdin.fileno(), 64):
            self._asked += len(asked)
        self._alone = True
        self._leave_if_done()

    def _keep_embedding(self) -> None:
        """In a process of its own, so that neither a slow model nor its memory weighs on indexing."""
        while self._embedding_is_due.wait():
            self._embedding_is_due.clear()
            if self._library.semantic_is_on:
                upkeep = [sys.executable, "-P", "-m", "dejatui.semantic.upkeep"]
                # It leaves when its input closes, as that does when we end.
                with subprocess.Popen(upkeep, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
                    process.wait()
                time.sleep(_SECONDS_BETWEEN_EMBEDDINGS)

    def _leave_if_done(self) -> None:
        """At any moment will do, since a writer that is killed loses nothing that it committed."""
        if self._alone and self._asked == self._answered:
            os._exit(0)

    def _update(self, quiet: float) -> None:
        asked, start, library = self._asked, time.monotonic(), self._library

        def on_progress(progress: Progress) -> None:
            if time.monotonic() - start >= quiet:
                self._last = None
                self._report("progress", progress)

        try:
            library.refresh()
            update = freshen(library, on_progress, wait=True)
            state: object = archive.revision(library.db), library.gate.digest, library.settings.text
        except BaseException as error:
            update, state = Update(stale=True, notes=(f"The index was not updated. {explain(error)}",)), None
        self._answered = asked
        if update.changed or (state, asked, update.notes) != self._last:
            self._last = state, asked, update.notes
            self._report("done", update)
            self._embedding_is_due.set()
        self._leave_if_done()

    def _report(self, kind: str, event: Progress | Update) -> None:
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps([kind, self._answered, event]).encode() + b"\n")


if __name__ == "__main__":
    gc.set_threshold(50_000)
    os.nice(5)
    _Service().run()
