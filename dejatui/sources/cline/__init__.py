"""Where Cline keeps its sessions, and the tasks of its older extension."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole
from dejatui.sources.locations import editor_user_folders, first_from_env, paths_from_env

MESSAGES = ".messages.json"
TASK_FILE = "api_conversation_history.json"


def data_folder() -> str:
    return path_from_env("CLINE_DATA_DIR") or f"{path_from_env('CLINE_DIR') or home_path('.cline')}/data"


def editor_stores() -> list[str]:
    return [f"{user}/globalStorage/saoudrizwan.claude-dev" for user in editor_user_folders()]


def roots() -> list[str]:
    sessions = first_from_env("DEJA_CLINE_ROOT", "CLINE_SESSION_DATA_DIR") or f"{data_folder()}/sessions"
    stores = paths_from_env("DEJA_CLINE_ROOTS") or editor_stores()
    return [sessions, *(f"{store}/tasks" for store in stores)]


def task_subfolders(folder: str, names: list[str]) -> list[str]:
    """Beside `tasks`, and inside each task, are checkpoints: whole repositories."""
    if os.path.basename(os.path.dirname(folder)) == "tasks":
        return []
    return [name for name in names if name in ("tasks", "sessions")] if "tasks" in names else names


def companions(path: str) -> list[str]:
    """The list of all tasks is left out, since a change to one task would have them all read again."""
    if path.endswith(MESSAGES):
        return [path.removesuffix(MESSAGES) + ".json"]
    return [path.removesuffix(TASK_FILE) + "ui_messages.json"]


READER = Reader(
    harness="cline",
    label="Cline",
    version=3,
    roots=roots,
    transcripts=lambda _folder, names: [one for one in names if one.endswith(MESSAGES) or one == TASK_FILE],
    read=read_whole("dejatui.sources.cline.parser:read"),
    resume=lambda session, path: ["cline", "--id", session] if path.endswith(MESSAGES) else [],
    subfolders=task_subfolders,
    companions=companions,
)
