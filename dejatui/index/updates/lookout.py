"""Looking for changed transcripts on another core, while a command or the MCP server does its own work.

The look is a quarter of a search at a gigabyte. A thread would not do: it would need the interpreter
back after each of a thousand system calls.
"""

import marshal
import os
import select
from contextlib import closing, suppress

from dejatui.config import folders
from dejatui.index import archive
from dejatui.index.updates.status import Survey
from dejatui.index.visibility import Gate
from dejatui.settings import load_settings
from dejatui.sources.stamps import Problem, Source

_SIGKILL = 9
"""The `signal` module would take a millisecond to import."""


class Lookout:
    """It forks, so make it before any thread starts or the archive opens.

    It looks once, at once. One that `stays` looks whenever it is asked to, until this process ends.
    """

    def __init__(self, *, stays: bool = False) -> None:
        self._read = stays
        self._survey: Survey | None = None
        report, child_report = os.pipe()
        child_requests, self._requests = os.pipe()
        self._child = os.fork()
        if self._child == 0:
            try:
                # Whoever reads our output must not have to wait for this process as well.
                os.closerange(0, min(child_report, child_requests))
                os.close(self._requests)
                _serve(child_requests if stays else None, child_report)
            finally:
                os._exit(0)
        os.close(child_report)
        os.close(child_requests)
        self._report = open(report, "rb")  # noqa: SIM115

    def look_again(self) -> None:
        # A report that nobody read must not be taken for this one.
        self.survey()
        self._read = False
        with suppress(BrokenPipeError):
            os.write(self._requests, b"?")

    def survey(self) -> Survey | None:
        """Waits for it. None when it met trouble, which the caller will meet too and can put into words."""
        if not self._read:
            self._survey = None
            with suppress(EOFError):
                if packed := marshal.load(self._report):
                    changed, gone, retitled, problems = marshal.loads(packed)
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


def _serve(requests: int | None, report: int) -> None:
    with open(report, "wb") as reports:
        while requests is None or os.read(requests, 1):
            # Packed twice, so that it is taken from the pipe in one read.
            marshal.dump(_packed_survey(), reports)
            reports.flush()
            if requests is None:
                return


def _packed_survey() -> bytes:
    from dejatui.index.updates.survey import survey

    ours = folders()
    with suppress(Exception), closing(archive.open_for_reading(ours)) as db:
        changed, gone, retitled, problems = survey(db, load_settings(ours), Gate(ours))
        return marshal.dumps((list(map(tuple, changed)), gone, retitled, list(map(tuple, problems))))
    return b""
