"""Recovers a project folder that a store names only by a digest or a lossy slug."""

import posixpath
from collections.abc import Callable, Iterable

from dejatui.sources.values import as_record

MAX_PATH = 4096


def matching_ancestor(calls: Iterable[object], matches: Callable[[str], bool]) -> str | None:
    """The first folder to match, at or above an absolute path among these calls' arguments."""
    tried = set()
    for arguments in calls:
        for path in as_record(arguments).values():
            if type(path) is str and path[:1] == "/" and len(path) < MAX_PATH and "\n" not in path:
                path = posixpath.normpath(path)
                while path not in tried:
                    if matches(path):
                        return path
                    tried.add(path)
                    path = posixpath.dirname(path)
    return None
