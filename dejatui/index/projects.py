"""Which project a folder belongs to."""

import os
import re
import sqlite3

from dejatui.config import home_path
from dejatui.index import archive
from dejatui.settings import Settings

IMPORTED = "imported:"
"""What the label of an imported session's project begins with."""

_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/")


def project_path(folder: str, *, through_links: bool = True) -> str:
    """The root of the folder's repository, the main one for a worktree, or else the folder itself.

    Links are resolved, since a command knows its folder by the real path and an editor may not.
    """
    if re.match(r"[A-Za-z]:[\\/]|\\\\", folder):
        folder = folder.replace("\\", "/")
    folder = folder.rstrip("/") or "/"
    for worktrees in _WORKTREE_FOLDERS:
        folder = folder.partition(worktrees)[0] or folder
    if through_links and folder.startswith("/") and os.path.isdir(folder):
        folder = os.path.realpath(folder)
    # Dotfiles kept in a repository at home do not make everything under home one project.
    stops = ("/", "", home_path(), os.path.realpath(home_path()))
    candidate = folder if folder.startswith("/") else ""
    while candidate not in stops:
        marker = os.path.join(candidate, ".git")
        if os.path.exists(marker):
            return _main_checkout(marker) or (os.path.realpath(candidate) if through_links else candidate)
        candidate = os.path.dirname(candidate) if candidate.strip("/") else ""
    return folder


def in_main_checkout(folder: str, known: dict[str, str]) -> str:
    """The folder's counterpart, if it is in a worktree that is still on disk. `known` keeps answers."""
    if folder not in known:
        parent, _, name = folder.rpartition("/")
        marker = folder + "/.git"
        if not (parent and folder.startswith("/")):
            known[folder] = folder
        elif os.path.exists(marker):
            known[folder] = _main_checkout(marker) or os.path.realpath(folder)
        else:
            known[folder] = f"{in_main_checkout(parent, known)}/{name}"
    return known[folder]


def without_worktree(path: str) -> str:
    """The counterpart of a path in one of the folders where agents keep worktrees."""
    for worktrees in _WORKTREE_FOLDERS:
        root, _, inside = path.partition(worktrees)
        if root and "/" in inside:
            path = f"{root}/{inside.partition('/')[2]}"
    return path


def is_path(name: str) -> bool:
    """As opposed to a project's label, or the last segments of its path."""
    return name.startswith(("/", "~")) or name.split("/")[0] in (".", "..") or name[1:3] in (":\\", ":/")


def project_label(path: str) -> str:
    return path.rpartition("/")[2] or path


def mapping_stamp(settings: Settings) -> str:
    """Differs whenever the table of other machines' folders does."""
    if not settings.projects:
        return ""

    from xxhash import xxh3_64_hexdigest

    return xxh3_64_hexdigest(ascii(sorted(settings.projects.items())).encode())


def projects_are_matched(db: sqlite3.Connection, settings: Settings) -> bool:
    return bool(mapping_stamp(settings) == archive.get_meta(db, "projects", ""))


def _main_checkout(marker: str) -> str | None:
    """In a worktree, `.git` is a file that points into the main checkout's own."""
    if not os.path.isfile(marker):
        return None
    try:
        with open(marker, errors="replace") as pointer:
            target = pointer.readline(4096).removeprefix("gitdir:").strip()
    except OSError:
        return None
    repository, found, _ = target.rpartition("/worktrees/")
    if not found:
        return None
    repository = os.path.normpath(os.path.join(os.path.dirname(marker), repository))
    return repository.removesuffix(".git").removesuffix(".bare").rstrip("/")
