"""Reads the JSON files of opencode 1.1 and earlier: one for the session, each message and each part."""

import os
from collections.abc import Iterator
from contextlib import suppress

from dejatui.sources.base import Batch
from dejatui.sources.documents import read_bytes, read_document
from dejatui.sources.files import printable_path
from dejatui.sources.opencode import tree_folders
from dejatui.sources.opencode.session import Header, OpencodeSession, created_at
from dejatui.sources.values import as_record, as_text


def read(path: str) -> Iterator[Batch]:
    document = as_record(read_document(path))
    session = OpencodeSession(
        Header(
            id=as_text(document.get("id")) or printable_path(os.path.basename(path).removesuffix(".json")),
            directory=as_text(document.get("directory")),
            title=as_text(document.get("title")),
            created=created_at(document),
            parent=as_text(document.get("parentID")),
            revert=as_record(document.get("revert")),
        )
    )
    messages, parts = tree_folders(path)
    found = [(name, session.decoded(content)) for name, content in _files_in(messages)]
    # The clock inside an id wraps around every two years, so names alone do not give the order.
    for name, message in sorted(found, key=lambda pair: created_at(pair[1]) or 0):
        own = [(part, session.decoded(content)) for part, content in _files_in(f"{parts}/{name}")]
        session.message_with_parts(name, message, own)
    return session.batches(generation=0)


def _files_in(folder: str) -> list[tuple[str, bytes]]:
    """By id. opencode makes a folder with its first file, and deletes files when a prompt is undone."""
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError:
        return []
    files = []
    for name in names:
        if name.endswith(".json"):
            with suppress(FileNotFoundError):
                files.append((name.removesuffix(".json"), read_bytes(f"{folder}/{name}")))
    return files
