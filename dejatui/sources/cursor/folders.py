"""Finds the project of a chat, which Cursor often keeps apart from it or encodes with loss."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from dejatui.sources.ancestors import matching_ancestor
from dejatui.sources.cursor import EDITOR_DATABASE
from dejatui.sources.database import open_read_only, table_names
from dejatui.sources.documents import embedded_record, read_side_file
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.locations import names_in, write_ahead_log
from dejatui.sources.stamps import stamp_of_paths
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text

_SEPARATORS = re.compile(r"[^A-Za-z0-9]+")


def transcript_folder(project: str, calls: Iterable[object]) -> str | None:
    """`project` is the folder under `projects`, and `calls` are the arguments of the chat's calls."""
    trust = as_record(read_side_file(os.path.join(project, ".workspace-trusted")))
    slug = _slug(os.path.basename(project))
    return (
        as_text(trust.get("workspacePath"))
        or matching_ancestor(calls, lambda folder: _slug(folder) == slug)
        or _on_disk("/", slug)
    )


def _slug(path: str) -> str:
    return _SEPARATORS.sub("-", path).strip("-")


def _on_disk(folder: str, slug: str) -> str | None:
    for name in names_in(folder):
        start, path = _slug(name), os.path.join(folder, name)
        if start and (slug + "-").startswith(start + "-") and os.path.isdir(path):
            found = printable_path(path) if start == slug else _on_disk(path, slug[len(start) + 1 :])
            if found:
                return found
    return None


def uri_folder(uri: str) -> str | None:
    """For a remote workspace, the path on the other machine."""
    with suppress(ValueError):
        if path := urlsplit(uri).path:
            return resolve("file://" + path, None)
    return None


def stated_folder(chat: Record) -> str | None:
    uri = as_record(chat.get("workspaceIdentifier")).get("uri")
    return first_text(as_record(uri), ("fsPath", "path")) or uri_folder(as_text(uri))


def listed_folder(database: str, chat_id: str) -> str | None:
    """From the editor's list of all chats, or in older releases from each workspace's own."""
    stamp = _stamp(database)
    folder = _editor_chats(database, stamp).get(chat_id)
    return folder or _workspace_chats(os.path.dirname(os.path.dirname(database)), stamp).get(chat_id)


def _stamp(database: str) -> int:
    return stamp_of_paths([database, *write_ahead_log(database)])


def _listed_chats(path: str, key: str) -> dict[str, str | None]:
    with open_read_only(path) as database:
        if "ItemTable" not in table_names(database):
            return {}
        row = database.execute("SELECT value FROM ItemTable WHERE key = ?", (key,)).fetchone()
    chats = map(as_record, as_list(embedded_record(row and row[0]).get("allComposers")))
    return {as_text(chat.get("composerId")): stated_folder(chat) for chat in chats}


# Stamps are cache keys, so that a list is decoded once for all the chats that need it.
@lru_cache(maxsize=1)
def _editor_chats(path: str, _editor_stamp: int) -> dict[str, str | None]:
    return _listed_chats(path, "composer.composerHeaders")


@lru_cache(maxsize=1024)
def _chats_of_workspace(path: str, _workspace_stamp: int) -> list[str]:
    return list(_listed_chats(path, "composer.composerData"))


@lru_cache(maxsize=1)
def _workspace_chats(user_folder: str, _editor_stamp: int) -> dict[str, str | None]:
    storage = os.path.join(user_folder, "workspaceStorage")
    folders: dict[str, str | None] = {}
    for name in names_in(storage):
        workspace = as_record(read_side_file(os.path.join(storage, name, "workspace.json")))
        path = os.path.join(storage, name, EDITOR_DATABASE)
        if folder := uri_folder(as_text(workspace.get("folder"))):
            # One unreadable workspace must not keep every chat from being read.
            with suppress(OSError):
                folders |= dict.fromkeys(_chats_of_workspace(path, _stamp(path)), folder)
    return folders
