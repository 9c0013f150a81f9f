"""Where aider keeps its history: one Markdown file in each project, holding every launch."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import late
from dejatui.sources.locations import folders_in, paths_from_env

HISTORY = ".aider.chat.history.md"


def roots() -> list[str]:
    listed = paths_from_env("DEJA_AIDER_ROOTS")
    children = [child for folder in listed for child in folders_in(folder)]
    below = children + [grandchild for child in children for grandchild in folders_in(child)]
    files = [home_path(HISTORY), *(os.path.join(folder, HISTORY) for folder in listed)]
    files += filter(os.path.exists, (os.path.join(folder, HISTORY) for folder in below))
    moved = path_from_env("AIDER_CHAT_HISTORY_FILE")
    return [*files, moved] if moved else files


def subfolders(folder: str, names: list[str]) -> list[str]:
    """For folders listed in the settings. A history is at its repository's top, never further in."""
    return [] if ".git" in names else [name for name in names if name[0] != "." and name != "node_modules"]


def resume(_session: str, path: str) -> list[str]:
    moved = [] if os.path.basename(path) == HISTORY else ["--chat-history-file", path]
    return ["aider", "--restore-chat-history", *moved]


READER = Reader(
    harness="aider",
    label="aider",
    version=2,
    roots=roots,
    transcripts=lambda _folder, names: [HISTORY] if HISTORY in names else [],
    resume=resume,
    subfolders=subfolders,
    members=late("dejatui.sources.aider.launches:members"),
    read_member=late("dejatui.sources.aider.launches:read_launch"),
    project_files=(HISTORY,),
)
