"""Looking for changed transcripts on another core, while a command is still loading its libraries.

The look is a fifth of a search at a gigabyte. A thread would not do: it would need the interpreter
back after each of a thousand system calls.
"""

import os

from dejatui.config import folders
from dejatui.index import archive
from dejatui.index.survey import survey
from dejatui.index.visibility import Gate
from dejatui.settings import load_settings

_UNCHANGED, _CHANGED = b"=", b"+"


class Lookout:
    """For a process that soon ends. It forks, so make it before any thread starts or the archive opens."""

    def __init__(self) -> None:
        self._verdict, child_end = os.pipe()
        if os.fork() == 0:
            try:
                ours = folders()
                work = survey(archive.open_for_reading(ours), load_settings(ours), Gate(ours))
                if work.has_work or not work.problems:
                    os.write(child_end, _CHANGED if work.has_work else _UNCHANGED)
            finally:
                os._exit(0)
        os.close(child_end)

    def saw_changes(self) -> bool | None:
        """None when it met trouble, which the caller will meet too and can put into words."""
        with open(self._verdict, "rb", buffering=0) as verdict:
            return {_UNCHANGED: False, _CHANGED: True}.get(verdict.read(1))
