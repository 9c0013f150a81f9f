"""Freshness for callers that may not wait: a little is taken in at once, and the rest by a detached process.

Run as a module, with a project's folder, this is that process.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from dejatui.errors import DejatuiError
from dejatui.index.archive import archive_path
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.updates.backlog import concerning, is_quick, is_quick_to_survey, owes_long_work
from dejatui.index.updates.freshen import freshen, survey_of
from dejatui.index.updates.lookout import Lookout
from dejatui.index.updates.status import Survey
from dejatui.sources.stamps import stamp_of_paths

Answer = TypeVar("Answer")

_PATIENCE, _PAUSE = 0.4, 0.01


class Keeper:
    def __init__(self, library: Library, folder: str) -> None:
        self._library, self.folder = library, folder
        self._process = self._archive_stamp = 0

    def keep_up(self, own_transcript: str = "", surveyed: Survey | None = None) -> bool:
        """`catch_up` for a process that stays, which must also see what other writers have committed."""
        library = self._library
        self._see_commits()
        work = (surveyed or survey_of(library)) if is_quick_to_survey(library) else None
        return self.catch_up(work, own_transcript) or (work is None and library.terms_are_current())

    def answered(
        self, ask: Callable[[], Answer], lookout: Lookout, own_transcript: str
    ) -> tuple[Answer, bool]:
        """The answer after `keep_up`, and what that says. `ask` must only read, and may be called twice.

        It is first tried while the stores are being looked over.
        """
        library, early, work = self._library, [], None
        self._see_commits()
        snapshot = library.terms
        if is_quick_to_survey(library) and library.terms_are_current():
            lookout.look_again()
            with suppress(DejatuiError):
                early.append(ask())
            work = lookout.survey()
        is_current = self.keep_up(own_transcript, work)
        return early[0] if early and library.terms is snapshot else ask(), is_current

    def catch_up(self, work: Survey | None, own_transcript: str = "", project: str | None = None) -> bool:
        """Whether the index now holds everything but the caller's `own_transcript` and other projects' work.

        `work` is None when there was no time to look for any.
        """
        library = self._library
        if work is not None and not owes_long_work(library):
            others = [one for one in work.changed if one.path != own_transcript]
            if not work._replace(changed=concerning(library, others, project)).has_work:
                if len(others) < len(work.changed):
                    self.update_later()
                return True
            if is_quick(library, work):
                return not freshen(library, surveyed=lambda: work).stale
        self.update_later()
        return False

    def outwait_writer(self, work: Survey | None) -> bool:
        """Whether no writer is at work any more. One with little to do is given a moment."""
        if work is None or not is_quick(self._library, work):
            return False
        deadline = time.monotonic() + _PATIENCE
        while not self._may_write():
            if time.monotonic() > deadline:
                return False
            time.sleep(_PAUSE)
        return True

    def update_later(self) -> None:
        """Starts a process that shares no stream with us, unless a writer is at work or none could be."""
        # A host that ignores SIGCHLD passes that on, and a child that has ended is then gone at once.
        with suppress(ChildProcessError):
            if self._process and not os.waitpid(self._process, os.WNOHANG)[0]:
                return
        self._process = 0
        if self._may_write():
            quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
            # -P keeps a module in the user's folder from standing in for ours.
            command = [sys.executable, "-P", "-m", "dejatui.recall.freshness", self.folder]
            with suppress(OSError):
                self._process = os.posix_spawn(
                    sys.executable, command, os.environ, file_actions=quiet, setpgroup=0
                )

    def _see_commits(self) -> None:
        """A snapshot that is still current keeps what it has looked up."""
        library = self._library
        stamp = stamp_of_paths([archive_path(library.folders)])
        if stamp != self._archive_stamp or not library.terms_are_current():
            self._archive_stamp = stamp
            library.refresh()

    def _may_write(self) -> bool:
        with suppress(OSError), closing(WriterLock(self._library.folders)) as lock:
            return lock.try_acquire()
        return False


if __name__ == "__main__":
    # A host may hand its children more than the three streams, and wait for those to close too.
    os.closerange(3, 1024)
    os.nice(10)

    import gc

    from dejatui.notes.refreshing import current_notebook

    gc.set_threshold(50_000)
    freshen(ours := Library())
    current_notebook(ours, sys.argv[1])
    os._exit(0)
