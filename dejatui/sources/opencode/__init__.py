"""Where opencode keeps its databases, and the tree of JSON files that came before them."""

import os
import time

from dejatui.config import path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import databases, late, read_whole
from dejatui.sources.locations import names_in, write_ahead_log, xdg_data

ACTIVE_SECONDS = 3600


def roots() -> list[str]:
    if database := path_from_env("DEJA_OPENCODE_DB"):
        return [database]
    folder, named = xdg_data("opencode"), os.environ.get("OPENCODE_DB")
    return [folder, os.path.join(folder, named)] if named else [folder]


def transcripts(folder: str, names: list[str]) -> list[str]:
    in_tree = os.path.basename(os.path.dirname(folder)) == "session"
    return [
        name
        for name in names
        if (name.startswith("opencode") and name.endswith(".db")) or (in_tree and name.endswith(".json"))
    ]


def subfolders(folder: str, names: list[str]) -> list[str]:
    return names if os.path.basename(folder) == "session" else ["storage", "session"]


def tree_folders(session_file: str) -> tuple[str, str]:
    """The folder of its messages, and the one that has a folder of parts for every message."""
    storage = os.path.dirname(os.path.dirname(os.path.dirname(session_file)))
    return f"{storage}/message/{os.path.basename(session_file).removesuffix('.json')}", f"{storage}/part"


def companions(path: str) -> list[str]:
    """The files of a reply in progress are watched only for a while after the last message began.

    Letting go of them changes the stamp once more, so a later write is read all the same.
    """
    if not path.endswith(".json"):
        return write_ahead_log(path)
    messages, parts = tree_folders(path)
    try:
        active = time.time() - os.stat(messages).st_mtime < ACTIVE_SECONDS
    except OSError:
        active = False
    watched = [messages]
    # A prompt can be queued behind the reply, which is then the last but one.
    for name in names_in(messages)[-2:] if active else ():
        folder = f"{parts}/{name.removesuffix('.json')}"
        watched += [f"{messages}/{name}", *(f"{folder}/{part}" for part in names_in(folder))]
    return watched


READER = Reader(
    harness="opencode",
    label="opencode",
    version=2,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    companions=companions,
    read=read_whole("dejatui.sources.opencode.tree:read"),
    members=databases("dejatui.sources.opencode.tables:members", lambda path: not path.endswith(".json")),
    read_member=late("dejatui.sources.opencode.tables:read_member"),
    resume=lambda session, _path: ["opencode", "--session", session],
)
