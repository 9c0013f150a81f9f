"""Where Hermes keeps the database of each profile, and the transcript files of older builds."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import databases, late, read_whole
from dejatui.sources.locations import write_ahead_log

FILES = (".json", ".jsonl")


def _moved_profiles() -> str | None:
    return path_from_env("DEJA_HERMES_PROFILES_ROOT")


def _holds_profiles(folder: str) -> bool:
    return os.path.basename(folder) == "profiles" or folder == _moved_profiles()


def agent_folder() -> str:
    return path_from_env("HERMES_HOME") or home_path(".hermes")


def roots() -> list[str]:
    if database := path_from_env("DEJA_HERMES_DB"):
        return [database]
    home = path_from_env("DEJA_HERMES_HOME") or agent_folder()
    return [home, profiles] if (profiles := _moved_profiles()) else [home]


def transcripts(folder: str, names: list[str]) -> list[str]:
    if os.path.basename(folder) != "sessions":
        return ["state.db"] if "state.db" in names else []
    return [
        name
        for name in names
        if name.endswith(".jsonl") or (name.startswith("session_") and name.endswith(".json"))
    ]


def subfolders(folder: str, names: list[str]) -> list[str]:
    if _holds_profiles(folder):
        return names
    return ["sessions"] if _moved_profiles() else ["sessions", "profiles"]


def resume(session: str, path: str) -> list[str]:
    """Hermes resumes only what is in a database."""
    if path.endswith(FILES):
        return []
    above, profile = os.path.split(os.path.dirname(path))
    return ["hermes", *(["-p", profile] if _holds_profiles(above) else []), "--resume", session]


READER = Reader(
    harness="hermes",
    label="Hermes",
    version=3,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    companions=lambda path: [] if path.endswith(FILES) else write_ahead_log(path),
    read=read_whole("dejatui.sources.hermes.logs:read"),
    members=databases("dejatui.sources.hermes.tables:members", lambda path: not path.endswith(FILES)),
    read_member=late("dejatui.sources.hermes.tables:read_member"),
    resume=resume,
    resumes_anywhere=True,
)
