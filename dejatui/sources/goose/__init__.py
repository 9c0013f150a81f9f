"""Where Goose keeps its database, and the JSONL files that came before it."""

import os

from dejatui.config import path_from_env, xdg_folder
from dejatui.sources.base import Reader
from dejatui.sources.lazy import databases, late, read_whole
from dejatui.sources.locations import write_ahead_log

DATABASE = "sessions.db"


def agent_folder(kind: str) -> str:
    """`kind` is `data` or `config`."""
    root = path_from_env("GOOSE_PATH_ROOT")
    return os.path.join(root, kind) if root else xdg_folder(kind.upper(), "goose")


def roots() -> list[str]:
    database = path_from_env("DEJA_GOOSE_DB")
    data = path_from_env("DEJA_GOOSE_ROOT") or agent_folder("data")
    return [os.path.join(data, "sessions"), *([database] if database else [])]


def transcripts(folder: str, names: list[str]) -> list[str]:
    replaced = path_from_env("DEJA_GOOSE_DB") and folder == roots()[0]
    return [name for name in names if name.endswith(".jsonl") or (name == DATABASE and not replaced)]


READER = Reader(
    harness="goose",
    label="Goose",
    version=2,
    roots=roots,
    transcripts=transcripts,
    subfolders=lambda _folder, _names: ["sessions"],
    companions=lambda path: [] if path.endswith(".jsonl") else write_ahead_log(path),
    read=read_whole("dejatui.sources.goose.parser:read_file"),
    members=databases("dejatui.sources.goose.parser:members", lambda path: not path.endswith(".jsonl")),
    read_member=late("dejatui.sources.goose.parser:read_member"),
    resume=lambda session, _path: ["goose", "session", "--resume", "--session-id", session],
)
