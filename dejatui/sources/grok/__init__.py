"""Where Grok Build keeps its sessions, and the database of a community CLI that shares its folder."""

import os
from collections.abc import Iterator

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Batch, Cursor, Reader
from dejatui.sources.lazy import databases, late, read_whole, streamed
from dejatui.sources.locations import write_ahead_log

UPDATES, HISTORY = "updates.jsonl", "chat_history.jsonl"


def agent_folder() -> str:
    return path_from_env("GROK_HOME") or home_path(".grok")


def roots() -> list[str]:
    home = path_from_env("DEJA_GROK_ROOT") or agent_folder()
    return [home + "/sessions", path_from_env("DEJA_GROK_DB") or home + "/grok.db"]


def transcripts(folder: str, names: list[str]) -> list[str]:
    """The history repeats the updates, with less in it."""
    return next(([name] for name in (UPDATES, HISTORY, "grok.db") if name in names), [])


def subfolders(folder: str, names: list[str]) -> list[str]:
    *_, above_group, group, name = ["", "", *folder.split(os.sep)]
    is_session = group.startswith("%2F") or (above_group == "sessions" and "sessions" not in (group, name))
    return [] if is_session else names


def _is_database(path: str) -> bool:
    return not path.endswith(".jsonl")


def companions(path: str) -> list[str]:
    return write_ahead_log(path) if _is_database(path) else [path.rpartition(os.sep)[0] + "/summary.json"]


def read(path: str, cursor: Cursor | None) -> Iterator[Batch]:
    if path.endswith(HISTORY):
        return read_whole("dejatui.sources.grok.history:read")(path, cursor)
    return streamed("dejatui.sources.grok.updates:UpdatesParser")(path, cursor)


READER = Reader(
    harness="grok",
    label="Grok Build",
    version=2,
    roots=roots,
    transcripts=transcripts,
    read=read,
    resume=lambda session, path: [] if _is_database(path) else ["grok", "--resume", session],
    subfolders=subfolders,
    companions=companions,
    members=databases("dejatui.sources.grok.database:members", _is_database),
    read_member=late("dejatui.sources.grok.database:read_member"),
)
