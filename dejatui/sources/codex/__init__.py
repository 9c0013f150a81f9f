"""Where Codex keeps its rollouts and their titles."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed

NAME_LOG = "session_index.jsonl"
OTHER_FILES = (NAME_LOG, "history.jsonl")


def agent_folder() -> str:
    return path_from_env("CODEX_HOME") or home_path(".codex")


def _store() -> str:
    return path_from_env("DEJA_CODEX_ROOT") or agent_folder()


def roots() -> list[str]:
    return [os.path.join(_store(), name) for name in ("sessions", "archived_sessions")]


def transcripts(folder: str, names: list[str]) -> list[str]:
    plain = [name for name in names if name.endswith(".jsonl") and name not in OTHER_FILES]
    if len(plain) == len(names):
        return plain
    twins = {name + ".zst" for name in plain}
    return plain + [name for name in names if name.endswith(".jsonl.zst") and name not in twins]


def _state_database(store: str) -> str | None:
    try:
        names = os.listdir(store)
    except (FileNotFoundError, NotADirectoryError):
        return None
    numbered = [
        (int(number), name)
        for name in names
        if name.startswith("state_") and name.endswith(".sqlite") and (number := name[6:-7]).isdecimal()
    ]
    return os.path.join(store, max(numbered)[1]) if numbered else None


def side_files() -> list[str]:
    store = _store()
    try:
        database = _state_database(store)
    except OSError:
        # This runs on every command. `titles` is where an unreadable folder gets reported.
        database = None
    return [*([database, database + "-wal"] if database else []), os.path.join(store, NAME_LOG)]


def titles() -> dict[str, str]:
    from dejatui.sources.codex.names import logged_names, stored_names

    store = _store()
    database = _state_database(store)
    return logged_names(os.path.join(store, NAME_LOG)) | (stored_names(database) if database else {})


READER = Reader(
    "codex",
    "Codex",
    4,
    roots,
    transcripts,
    streamed("dejatui.sources.codex.parser:CodexParser"),
    lambda session, _path: ["codex", "resume", session],
    side_files,
    titles,
    resumes_anywhere=True,
)
