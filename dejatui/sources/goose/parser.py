"""Reads Goose's sessions, from its database or from a JSONL file whose first line is the session's row."""

import os
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.database import select
from dejatui.sources.documents import embedded, embedded_record
from dejatui.sources.files import printable_path
from dejatui.sources.goose.content import GooseConversation
from dejatui.sources.jsonl import feed_records
from dejatui.sources.session_tables import (
    list_sessions,
    require,
    rows_of,
    rows_stamp,
    session_row,
    snapshot,
    with_digests,
)
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

TOKENS = tuple(f"accumulated_{kind}_tokens" for kind in ("input", "output", "cache_read", "cache_write"))
SESSION = (
    *("name", "description", "working_dir", "session_type", "parent_session_id", "created_at"),
    *("model_config_json", *TOKENS),
)
MESSAGE = ("role", "content_json", "created_timestamp", "metadata_json")
PLACEHOLDERS = ("cli session", "new session", "new chat")


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, _):
        require(database, "messages", "session_id", "role", "content_json")
        rows = rows_stamp("messages", "length(content_json)", newest=1)
        listed = list_sessions(database, "sessions", "updated_at", SESSION, [rows])
        return with_digests(database, listed, rows_of("messages"))


def read_member(path: str, key: str) -> Iterator[Batch]:
    with snapshot(path) as (database, _):
        session = session_row(database, "sessions", SESSION, key)
        talk, skipped = GooseConversation(as_text(session["working_dir"]) or None), 0
        is_fork = session["parent_session_id"] and not _is_subagent(session)
        forked_at = (parse_time(session["created_at"]) or 0) if is_fork else 0
        for row in select(database, "messages", MESSAGE, "WHERE session_id = ? ORDER BY rowid", key):
            time = talk.recorder.time = parse_time(row["created_timestamp"])
            talk.recorder.replayed = bool(time and time < forked_at)
            forked_at *= talk.recorder.replayed
            content = embedded(row["content_json"])
            skipped += type(content) is not list
            talk.message(row["role"], content, embedded_record(row["metadata_json"]))
    return whole_batches(talk.recorder, _facts(key, session, generation=1), skipped)


def read_file(path: str) -> Iterator[Batch]:
    talk = GooseConversation(None)
    session: Record = {}

    def accept(record: Record) -> None:
        if "role" in record:
            talk.recorder.time = parse_time(record.get("created"))
            talk.message(record["role"], record.get("content"), as_record(record.get("metadata")))
        elif not session:
            session.update(record)
            talk.folder = as_text(record.get("working_dir")) or None

    skipped = feed_records(path, accept)
    # Goose imports a file under its name, whatever id is inside.
    key = printable_path(os.path.basename(path).removesuffix(".jsonl")) or "unnamed"
    return whole_batches(talk.recorder, _facts(key, session, generation=0), skipped)


def _is_subagent(session: Record) -> bool:
    return session.get("session_type") in ("sub_agent", "subagent")


def _facts(key: str, session: Record, generation: int) -> Facts:
    model = as_text(embedded_record(session.get("model_config_json")).get("model_name")) or None
    usage = TokenSums()
    usage.add_fields(model, session, TOKENS, input_has_cache=True)
    title = first_text(session, ("name", "description"))
    return Facts(
        key,
        as_text(session.get("working_dir")) or None,
        None if title.lower() in PLACEHOLDERS else title or None,
        model=model,
        subagent=_is_subagent(session),
        parent_id=as_text(session.get("parent_session_id")) or None,
        usage=usage.by_model(),
        generation=generation,
    )
