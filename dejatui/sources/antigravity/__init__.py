"""Where Antigravity and its CLI keep conversations: as transcripts in `brain/`, and as databases."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole
from dejatui.sources.locations import folders_in, write_ahead_log

LOGS = "/.system_generated/logs"
TRANSCRIPT, FULL_TRANSCRIPT = "transcript.jsonl", "transcript_full.jsonl"

_WAY_DOWN = ("brain", "conversations", ".system_generated")


def agent_folders() -> list[str]:
    return folders_in(home_path(".gemini"), "antigravity") or [home_path(".gemini", "antigravity")]


def roots() -> list[str]:
    return [moved] if (moved := path_from_env("DEJA_ANTIGRAVITY_ROOT")) else agent_folders()


def subfolders(folder: str, names: list[str]) -> list[str]:
    if folder.endswith("/brain"):
        return names
    wanted = ("logs",) if folder.endswith("/.system_generated") else _WAY_DOWN
    return [name for name in names if name in wanted]


def transcripts(folder: str, names: list[str]) -> list[str]:
    if folder.endswith(LOGS):
        return [name for name in (FULL_TRANSCRIPT, TRANSCRIPT) if name in names][:1]
    if folder.endswith("/conversations"):
        brain = os.path.join(os.path.dirname(folder), "brain")
        databases = (name for name in names if name.endswith(".db"))
        return [name for name in databases if not os.path.exists(f"{brain}/{name[:-3]}{LOGS}/{TRANSCRIPT}")]
    return []


def locate(path: str) -> tuple[str, str, str]:
    """The root, the conversation's id and its database, given a transcript or that database."""
    if path.endswith(".db"):
        return os.path.dirname(os.path.dirname(path)), os.path.basename(path)[:-3], path
    brain, conversation = os.path.split(os.path.dirname(path).removesuffix(LOGS))
    root = os.path.dirname(brain)
    return root, conversation, f"{root}/conversations/{conversation}.db"


def companions(path: str) -> list[str]:
    database = locate(path)[2]
    return write_ahead_log(path) if database == path else [database, database + "-wal"]


READER = Reader(
    harness="antigravity",
    label="Antigravity",
    version=2,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    companions=companions,
    read=read_whole("dejatui.sources.antigravity.parser:read"),
    resume=lambda session, _path: ["agy", "--conversation", session],
    resumes_anywhere=True,
)
