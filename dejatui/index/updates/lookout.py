"""Looking for changed transcripts on another core, while a command loads and does its own work.

The look is a quarter of a search at a gigabyte. A thread would not do: it would need the interpreter
back after each of a thousand system calls.
"""

import marshal
import os
import select
from contextlib import suppress

from dejatui.config import folders
from dejatui.index import archive
from dejatui.index.updates.status import Survey
from dejatui.index.visibility import Gate
from dejatui.settings import load_settings
from dejatui.sources.stamps import Problem, Source

_SIGKILL = 9
"""The `signal` module would take a millisecond to import."""


class Lookout:
    """For a process that soon ends. It forks, so make it before any thread starts or the archive opens."""

    def __init__(self) -> None:
        self._read = False
        self._survey: Survey | None = None
        self._report, child_end = os.pipe()
        self._child = os.fork()
        if self._child == 0:
            try:
                # Whoever reads our output must not have to wait for this process as well.
                os.closerange(0, child_end)

                from dejatui.index.updates.survey import survey

                ours = folders()
                changed, gone, retitled, problems = survey(
                    archive.open_for_reading(ours), load_settings(ours), Gate(ours)
                )
                with open(child_end, "wb") as report:
                    marshal.dump(
                        (list(map(tuple, changed)), gone, retitled, list(map(tuple, problems))), report
                    )
            finally:
                os._exit(0)
        os.close(child_end)

    def survey(self) -> Survey | None:
        """Waits for it. None when it met trouble, which the caller will meet too and can put into words."""
        if not self._read:
            with open(self._report, "rb") as report, suppress(EOFError):
                changed, gone, retitled, problems = marshal.loads(report.read())
                self._survey = Survey(
                    list(map(Source._make, changed)), gone, retitled, list(map(Problem._make, problems))
                )
            self._read = True
        return self._survey

    def survey_within(self, seconds: float) -> Survey | None:
        """Calls the look off if it takes longer."""
        if self._is_done(seconds):
            return self.survey()
        os.kill(self._child, _SIGKILL)
        return None

    def has_seen_work(self) -> bool:
        """Does not wait."""
        if not self._is_done(0):
            return False
        work = self.survey()
        return work is None or work.has_work

    def _is_done(self, within: float) -> bool:
        return self._read or bool(select.select([self._report], [], [], within)[0])
