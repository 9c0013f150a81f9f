"""Patterns that hide whole projects: ours, and deja's, which keep the meaning that they have there."""

import os
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from dejatui.config import Folders
from dejatui.errors import UsageError
from dejatui.index.projects import IMPORTED, project_path
from dejatui.settings import edit_list

_TWO_SEGMENT_AGENTS = ("claude", "copilot", "cline")
"""For these, deja's name for a project is the last two segments of its folder."""


class Exclusion(NamedTuple):
    pattern: str
    dejas: bool

    def covers(self, harness: str, cwd: str, project: str, *, imported: bool = False) -> bool:
        """`project` is the path of the session's repository or folder."""
        # A project that was opened through a link goes by the link's name as well.
        is_elsewhere = cwd and not imported and not f"{cwd}/".startswith(f"{project}/")
        as_opened = project_path(cwd, through_links=False) if is_elsewhere else ""
        folders = [_comparable(path).rstrip("/") for path in (cwd, project, as_opened) if path]
        pattern = _comparable(self.pattern)
        if pattern.startswith(("/", "~")) or pattern[1:3] == ":/":
            under = _spellings(os.path.expanduser(self.pattern.replace("\\", "/")))
            if any(f"{folder}/".startswith(under) for folder in folders):
                return True
            if not self.dejas:
                return False
        two = "/" in pattern or (self.dejas and harness in _TWO_SEGMENT_AGENTS)
        labels = [
            "/".join(folder.lower().split("/")[-size:]) for folder in folders for size in (1, 2)[: 1 + two]
        ]
        pattern = pattern.lower()
        if imported and (self.dejas or pattern.startswith(IMPORTED)):
            labels += [IMPORTED + label for label in labels or [""]]
        return any(pattern in label or _is_glob_of(pattern, label) for label in labels)


def exclusions_path(folders: Folders) -> str:
    return os.path.join(folders.settings, "exclude")


def add_exclusion(folders: Folders, pattern: str) -> None:
    if not pattern.strip() or pattern.startswith("#") or "\n" in pattern:
        raise UsageError("That cannot be a pattern for the exclude file.")
    edit_list(exclusions_path(folders), lambda lines: lines if pattern in lines else [*lines, pattern])


def remove_exclusion(folders: Folders, pattern: str) -> None:
    edit_list(exclusions_path(folders), lambda lines: [line for line in lines if line.strip() != pattern])


@cache
def _spellings(folder: str) -> tuple[str, ...]:
    """As it was written and with its links resolved, each with a final slash."""
    real = os.path.realpath(folder) if os.path.isdir(folder) else folder
    return tuple(_comparable(one).rstrip("/") + "/" for one in (folder, real))


def _comparable(path: str) -> str:
    """macOS may spell an accented letter as two characters, where a keyboard types one."""
    return normalize("NFC", path.replace("\\", "/"))


def _is_glob_of(pattern: str, label: str) -> bool:
    """Segment by segment, since `*` and `?` do not cross a slash."""
    if not any(wild in pattern for wild in "*?["):
        return False

    from fnmatch import fnmatchcase

    wanted, segments = pattern.replace("[^", "[!").split("/"), label.split("/")
    return len(wanted) == len(segments) and all(map(fnmatchcase, segments, wanted))
