"""Where Qwen Code keeps its sessions: `projects/<slug>/`, and in early releases Gemini CLI's `tmp/`."""

import os
from collections.abc import Iterator

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Batch, Cursor, Reader
from dejatui.sources.lazy import read_whole, streamed
from dejatui.sources.locations import first_from_env

_STORES = ("projects", "tmp")
_LISTS = (*_STORES, "subagents")
_WAY_DOWN = (*_LISTS, "chats", "archive")

_read_records = streamed("dejatui.sources.qwen.parser:QwenParser")
_read_document = read_whole("dejatui.sources.gemini.parser:read")


def agent_folder() -> str:
    return path_from_env("QWEN_HOME") or home_path(".qwen")


def roots() -> list[str]:
    return [first_from_env("DEJA_QWEN_ROOT", "QWEN_RUNTIME_DIR") or agent_folder()]


def subfolders(folder: str, names: list[str]) -> list[str]:
    return names if os.path.basename(folder) in _LISTS else [name for name in names if name in _WAY_DOWN]


def transcripts(folder: str, names: list[str]) -> list[str]:
    if folder.endswith(("/chats", "/chats/archive")):
        return [name for name in names if _is_session(name)]
    if os.path.dirname(folder).endswith("/subagents"):
        return [name for name in names if name.startswith("agent-") and name.endswith(".jsonl")]
    return []


def _is_session(name: str) -> bool:
    """Sidecars have a second extension."""
    extension = name.partition(".")[2]
    return extension == "jsonl" or (extension == "json" and name.startswith("session-"))


def read(path: str, cursor: Cursor | None) -> Iterator[Batch]:
    return (_read_document if path.endswith(".json") else _read_records)(path, cursor)


READER = Reader(
    harness="qwen",
    label="Qwen Code",
    version=3,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    read=read,
    resume=lambda session, path: [] if path.endswith(".json") else ["qwen", "--resume", session],
)
