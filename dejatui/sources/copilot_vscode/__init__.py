"""Where VS Code keeps Copilot's chats."""

import os

from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole
from dejatui.sources.locations import editor_user_folders

HOSTS = ("Code", "Code - Insiders", "VSCodium")
CHAT_FOLDERS = ("chatSessions", "emptyWindowChatSessions")
STORAGE_FOLDERS = ("User", "workspaceStorage", "globalStorage")


def roots() -> list[str]:
    places = ("workspaceStorage", "globalStorage/emptyWindowChatSessions")
    return [f"{user}/{place}" for user in editor_user_folders(HOSTS) for place in places]


def transcripts(folder: str, names: list[str]) -> list[str]:
    if not folder.endswith(CHAT_FOLDERS):
        return []
    return [name for name in names if name.endswith((".json", ".jsonl"))]


def subfolders(folder: str, names: list[str]) -> list[str]:
    """Every extension keeps its own files beside the chats."""
    if os.path.basename(folder) == "workspaceStorage":
        return names
    return [name for name in names if name in CHAT_FOLDERS or name in STORAGE_FOLDERS]


READER = Reader(
    harness="copilot-vscode",
    label="Copilot in VS Code",
    version=2,
    roots=roots,
    transcripts=transcripts,
    read=read_whole("dejatui.sources.copilot_vscode.parser:read"),
    subfolders=subfolders,
)
