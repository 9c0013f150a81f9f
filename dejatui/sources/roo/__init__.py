"""Where Roo Code keeps its tasks, as did Kilo Code's first extension."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.cline import TASK_FILE, task_subfolders
from dejatui.sources.lazy import late, read_whole
from dejatui.sources.locations import editor_user_folders, paths_from_env

EXTENSIONS = ("rooveterinaryinc.roo-cline", "kilocode.kilo-code")
LISTING = "history_item.json"

_moved_stores = late("dejatui.sources.roo.storage_setting:moved_stores")


def cli_folder() -> str:
    return home_path(".vscode-mock", "global-storage")


def cli_store() -> str:
    return path_from_env("DEJA_ROO_CLI_ROOT") or cli_folder()


def editor_stores() -> list[str]:
    stores = []
    for user in editor_user_folders():
        if installed := list(filter(os.path.isdir, (f"{user}/globalStorage/{one}" for one in EXTENSIONS))):
            stores += installed + _moved_stores(f"{user}/settings.json")
    return stores


def roots() -> list[str]:
    return [
        f"{store}/tasks" for store in (*(paths_from_env("DEJA_ROO_ROOTS") or editor_stores()), cli_store())
    ]


def resume(session: str, path: str) -> list[str]:
    return ["roo", "--session-id", session] if path.startswith(cli_store() + os.sep) else []


READER = Reader(
    harness="roo",
    label="Roo Code",
    version=2,
    roots=roots,
    transcripts=lambda _folder, names: [TASK_FILE] if TASK_FILE in names else [],
    read=read_whole("dejatui.sources.roo.parser:read"),
    resume=resume,
    subfolders=task_subfolders,
    companions=lambda path: [path.removesuffix(TASK_FILE) + LISTING],
)
