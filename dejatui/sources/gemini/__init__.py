"""Where Gemini CLI keeps its sessions: `tmp/<project>/chats/`, with subagents one folder further in."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole


def agent_folder() -> str:
    return os.path.join(path_from_env("GEMINI_CLI_HOME") or home_path(), ".gemini")


def roots() -> list[str]:
    return [os.path.join(path_from_env("DEJA_GEMINI_ROOT") or agent_folder(), "tmp")]


def subfolders(folder: str, names: list[str]) -> list[str]:
    above, name = os.path.split(folder)
    if name in ("tmp", "chats"):
        return names
    if "tmp" in names or "chats" in names or above.endswith(("/tmp", "/chats")):
        return [name for name in names if name in ("tmp", "chats")]
    return names


def transcripts(folder: str, names: list[str]) -> list[str]:
    above, name = os.path.split(folder)
    if name != "chats" and not above.endswith("/chats"):
        return []
    return [name for name in names if name.endswith((".json", ".jsonl")) and name != "logs.json"]


READER = Reader(
    harness="gemini",
    label="Gemini CLI",
    version=3,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    read=read_whole("dejatui.sources.gemini.parser:read"),
    resume=lambda session, _path: ["gemini", "--resume", session],
)
