"""Patterns that hide whole projects: ours, and deja's, which keep the meaning that they have there."""

import os
import re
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
        readings = [self.pattern] if self.dejas else _readings(self.pattern)
        return any(self._matches(pattern, harness, folders, imported) for pattern in readings)

    def _matches(self, written: str, harness: str, folders: list[str], imported: bool) -> bool:
        pattern = _comparable(written)
        if pattern.startswith(("/", "~")) or pattern[1:3] == ":/":
            under = _spellings(os.path.expanduser(written.replace("\\", "/")))
            if any(f"{folder}/".startswith(under) for folder in folders):
                return True
            if not self.dejas:
                return any(_is_under_glob(folder, glob) for glob in under for folder in folders)
        elif not self.dejas and any(_is_under_name(folder.lower(), pattern.lower()) for folder in folders):
            return True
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
def _readings(line: str) -> tuple[str, ...]:
    """As it stands, and as a shell would take it. Either may be meant, and a miss would show the project."""
    bare = re.sub(r"""^(["'])(.*)\1$""", r"\2", re.sub(r"\s+#.*", "", line))
    bare = re.sub(r"^\$(?:HOME|\{HOME\})(?=/|$)", "~", bare).removeprefix("./")
    return tuple(filter(None, {line, bare}))


@cache
def _spellings(folder: str) -> tuple[str, ...]:
    """As it was written and with its links resolved, each with a final slash."""
    real = os.path.realpath(folder) if os.path.isdir(folder) else folder
    return tuple(_comparable(one).rstrip("/") + "/" for one in (folder, real))


def _comparable(path: str) -> str:
    """macOS may spell an accented letter as two characters, where a keyboard types one."""
    return normalize("NFC", path.replace("\\", "/"))


def _is_under_glob(folder: str, glob: str) -> bool:
    """`glob` ends with a slash. All that is in a folder stands for the folder too."""
    if "*" not in glob and "?" not in glob:
        return False

    from fnmatch import fnmatchcase

    # `**` may also stand for no folder at all.
    globs = {glob, glob.replace("/**/", "/"), glob.removesuffix("*/") if glob.endswith("/*/") else glob}
    return any(fnmatchcase(f"{folder}/", one + "*") for one in globs)


def _is_under_name(folder: str, pattern: str) -> bool:
    """As in .gitignore, `name/` and `name/*` are a folder of that name anywhere."""
    name = pattern.endswith(("/", "*")) and re.fullmatch(r"(?:\*\*/)?(.+)/\**", pattern)
    return bool(name and f"/{name[1]}/" in f"{folder}/")


def _is_glob_of(pattern: str, label: str) -> bool:
    """Segment by segment, since `*` and `?` do not cross a slash."""
    if not any(wild in pattern for wild in "*?["):
        return False

    from fnmatch import fnmatchcase

    wanted, segments = pattern.replace("[^", "[!").split("/"), label.split("/")
    return len(wanted) == len(segments) and all(map(fnmatchcase, segments, wanted))
