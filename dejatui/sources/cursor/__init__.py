"""Where Cursor keeps chats: the editor's database, the CLI's databases, and the transcripts of both."""

import os
from collections.abc import Iterator

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Batch, Cursor, Reader
from dejatui.sources.lazy import databases, late, read_whole
from dejatui.sources.locations import application_support, first_from_env, write_ahead_log, xdg_config

EDITOR_DATABASE, CHAT_DATABASE = "state.vscdb", "store.db"
TEXT_GENERATION, JSONL_GENERATION, CLI_GENERATION, EDITOR_GENERATION = range(4)
"""One chat can be in several stores, and the later of these record more."""

_WAY_DOWN = ("projects", "chats", "agent-transcripts", "subagents", "globalStorage")

_read_chat = read_whole("dejatui.sources.cursor.cli:read")
_read_transcript = read_whole("dejatui.sources.cursor.transcript:read")


def agent_folder() -> str:
    return path_from_env("CURSOR_CONFIG_DIR") or home_path(".cursor")


def roots() -> list[str]:
    moved = path_from_env("DEJA_CURSOR_ROOT")
    users = [moved] if moved else [xdg_config("Cursor", "User"), application_support("Cursor", "User")]
    agent = path_from_env("DEJA_CURSOR_CLI_ROOT") or agent_folder()
    found = [f"{user}/globalStorage/{EDITOR_DATABASE}" for user in users]
    found += [f"{agent}/{store}" for store in ("projects", "chats")]
    if os.environ.get("XDG_CONFIG_HOME") and not first_from_env("DEJA_CURSOR_CLI_ROOT", "CURSOR_CONFIG_DIR"):
        found.append(xdg_config("cursor", "chats"))
    return found


def subfolders(folder: str, names: list[str]) -> list[str]:
    if folder.endswith(("/projects", "/chats", "/agent-transcripts", "/subagents")):
        return names
    return names if os.path.dirname(folder).endswith("/chats") else [n for n in names if n in _WAY_DOWN]


def transcripts(folder: str, names: list[str]) -> list[str]:
    if "/agent-transcripts" in folder:
        return [name for name in names if name.endswith((".jsonl", ".txt"))]
    wanted = EDITOR_DATABASE if folder.endswith("/globalStorage") else CHAT_DATABASE
    return [wanted] if wanted in names else []


def companions(path: str) -> list[str]:
    if path.endswith(CHAT_DATABASE):
        return [*write_ahead_log(path), os.path.join(os.path.dirname(path), "meta.json")]
    return write_ahead_log(path) if path.endswith(".vscdb") else []


def read(path: str, cursor: Cursor | None) -> Iterator[Batch]:
    return (_read_chat if path.endswith(CHAT_DATABASE) else _read_transcript)(path, cursor)


READER = Reader(
    harness="cursor",
    label="Cursor",
    version=2,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    companions=companions,
    members=databases("dejatui.sources.cursor.editor:members", lambda path: path.endswith(".vscdb")),
    read=read,
    read_member=late("dejatui.sources.cursor.editor:read_member"),
    resume=lambda session, path: [] if path.endswith(".vscdb") else ["cursor-agent", "--resume", session],
)
