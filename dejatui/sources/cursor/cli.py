"""The database of one CLI chat: messages stored by digest, and a root that lists them."""

import os
import sqlite3
from collections.abc import Iterator
from hashlib import md5

from dejatui.sources.ancestors import matching_ancestor
from dejatui.sources.base import Batch, Facts
from dejatui.sources.cursor import CLI_GENERATION
from dejatui.sources.cursor.folders import uri_folder
from dejatui.sources.cursor.talk import CursorTalk, call_arguments
from dejatui.sources.database import open_read_only
from dejatui.sources.documents import embedded_record, read_side_file
from dejatui.sources.files import printable_path
from dejatui.sources.protobuf import Fields
from dejatui.sources.tags import inside
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_record, as_text, text_parts
from dejatui.sources.whole import whole_batches

MESSAGES, WORKSPACE_URI, SUMMARY_ARCHIVES = 1, 9, 13
"""Fields of the root. An archive lists the messages that a summary replaced, as the root does."""
UNTITLED = ("", "New Agent", "New Chat")


def read(path: str) -> Iterator[Batch]:
    with open_read_only(path) as database:
        chat = _chat(database)
        root = Fields(_blob(database, as_text(chat.get("latestRootBlobId"))))
        archives = [Fields(_blob(database, digest.hex())) for digest in root.blobs(SUMMARY_ARCHIVES)]
        current = root.blobs(MESSAGES)
        kept = set(current)
        replaced = [
            digest for archive in archives for digest in archive.blobs(MESSAGES) if digest not in kept
        ]
        stored = [embedded_record(_blob(database, digest.hex())) for digest in (*replaced, *current)]
        if not stored and root.damaged and database.execute("SELECT 1 FROM blobs").fetchone():
            raise OSError("its list of messages is missing, or in an unknown format")
    messages = list(filter(None, stored))
    folder = os.path.dirname(path)
    side = as_record(read_side_file(os.path.join(folder, "meta.json")))
    cwd = (
        as_text(side.get("cwd")) or uri_folder(root.text(WORKSPACE_URI)) or _inferred_folder(folder, messages)
    )
    talk = CursorTalk(folder=cwd)
    recorder = talk.recorder
    recorder.time = parse_time(chat.get("createdAt") or side.get("createdAtMs"))
    for message in messages:
        if message is messages[-1]:
            updated = parse_time(side.get("updatedAtMs"))
            recorder.time = max(updated or 0, recorder.time or 0) or None
        talk.message(message)
    titles = (as_text(title).strip() for title in (side.get("title"), chat.get("name")))
    parent_id = as_text(as_record(chat.get("subagentInfo")).get("parentAgentId")) or None
    facts = Facts(
        session_id=as_text(chat.get("agentId")) or printable_path(os.path.basename(folder)),
        cwd=cwd,
        title=next((title for title in titles if title not in UNTITLED), None),
        model=as_text(chat.get("lastUsedModel")) or None,
        subagent=bool(parent_id),
        parent_id=parent_id,
        generation=CLI_GENERATION,
    )
    return whole_batches(recorder, facts, len(stored) - len(messages))


def _chat(database: sqlite3.Connection) -> Record:
    row = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    text = as_text(row and row[0])
    try:
        return embedded_record(bytes.fromhex(text))
    except ValueError:
        return embedded_record(text)


def _blob(database: sqlite3.Connection, digest: str) -> object:
    row = database.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (digest,)).fetchone()
    return row and row[0]


def _inferred_folder(chat_folder: str, messages: list[Record]) -> str | None:
    for message in messages:
        for text in text_parts(message.get("content")) if message.get("role") == "user" else ():
            if stated := (inside(text, "user_info") or "").partition("Workspace Path: ")[2]:
                return stated.partition("\n")[0].strip()
    digest = os.path.basename(os.path.dirname(chat_folder))
    return matching_ancestor(
        call_arguments(messages),
        lambda folder: md5(folder.encode(), usedforsecurity=False).hexdigest() == digest,
    )
