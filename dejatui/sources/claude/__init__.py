"""Where Claude Code keeps its transcripts."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed

OTHER_FILES = ("journal.jsonl", "history.jsonl")
OTHER_FOLDERS = frozenset({"memory", "tool-results"})


def agent_folder() -> str:
    return path_from_env("CLAUDE_CONFIG_DIR") or home_path(".claude")


def roots() -> list[str]:
    return [path_from_env("DEJA_CLAUDE_ROOT") or os.path.join(agent_folder(), "projects")]


def transcripts(folder: str, names: list[str]) -> list[str]:
    found = [name for name in names if name.endswith(".jsonl") and name not in OTHER_FILES]
    return [] if found and _holds_other_things(folder) else found


def subfolders(folder: str, names: list[str]) -> list[str]:
    """Most sessions have a folder of saved tool results, which `transcripts` would turn down after a look."""
    if "tool-results" in names and os.path.isfile(f"{folder}.jsonl"):
        return [name for name in names if name != "tool-results"]
    return names


def _holds_other_things(folder: str) -> bool:
    if OTHER_FOLDERS.isdisjoint(folder.split(os.sep)):
        return False
    # Above the root, and as a project's own name, these are ordinary names.
    inside_project = os.path.relpath(os.path.realpath(folder), os.path.realpath(roots()[0])).split(os.sep)[1:]
    return not OTHER_FOLDERS.isdisjoint(inside_project)


READER = Reader(
    "claude",
    "Claude Code",
    3,
    roots,
    transcripts,
    streamed("dejatui.sources.claude.parser:ClaudeParser"),
    lambda session, _path: ["claude", "--resume", session],
    subfolders=subfolders,
)
