"""Which recorded paths are one file: those at the same place in a project, its worktrees and links to it."""

import os
from collections.abc import Iterable
from itertools import takewhile

from dejatui.index.library import Library
from dejatui.index.projects import in_main_checkout, project_path, without_worktree
from dejatui.index.queries import file_history


def slashed(path: str) -> str:
    """A path recorded on Windows gets forward slashes, and its drive a capital."""
    if path[1:3] in (":\\", ":/") or path.startswith("\\\\"):
        return (path[0].upper() + path[1:]).replace("\\", "/")
    return path


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def base_name(path: str) -> str:
    return slashed(path).rpartition("/")[2]


def shared_segments(one: Iterable[str], other: Iterable[str]) -> str:
    """Those that both begin with, each followed by a slash."""
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return "".join(segment + "/" for segment, _ in alike)


def project_of(library: Library, path: str) -> str:
    """The innermost project that holds the path, or nothing."""
    projects = (project for project in library.catalog.project_paths() if is_under(path, project))
    return max(projects, key=len, default="")


class Checkouts:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._on_disk: dict[str, str] = {}
        self._other_roots: list[tuple[str, str]] = []
        for folder, project in file_history.outlying_folders(library).items():
            if not os.path.isdir(folder):
                self._other_roots.append((_root_of(slashed(folder), project), project))
            elif os.path.realpath(folder) == project:
                self._other_roots.append((folder.rstrip("/"), project))
        self._other_roots.sort(reverse=True)

    def main_path(self, path: str) -> str:
        """The file's path in the main checkout, which is the same for all its twins."""
        path = slashed(path)
        for root, project in self._other_roots:
            if is_under(path, root):
                return project + path[len(root) :]
        folder, slash, name = path.rpartition("/")
        return without_worktree(in_main_checkout(folder, self._on_disk) + slash + name)

    def recorded_as(self, main_path: str) -> list[str]:
        """The paths by which sessions reached this file."""
        folder = main_path.rpartition("/")[0]
        root = project_path(folder) if folder else ""
        end = main_path[len(root) :] if root and is_under(main_path, root) else base_name(main_path)
        alike = file_history.paths_ending(self._library, end)
        return [path for path in alike if self.main_path(path) == main_path]


def _root_of(folder: str, project: str) -> str:
    """Of a removed worktree. A session that ran in `tree/src` is known by the project's having a `src`."""
    segments = folder.split("/")
    for depth in range(2, len(segments)):
        if os.path.isdir("/".join([project, *segments[depth:]])) and segments[-1] != base_name(project):
            return "/".join(segments[:depth])
    return folder.rstrip("/")
