"""Reads the transcript files of older Hermes builds: the gateway's JSONL, and the agent's own JSON."""

import os
from collections.abc import Iterator
from datetime import datetime

from dejatui.sources.base import Batch, Facts
from dejatui.sources.documents import read_document
from dejatui.sources.files import printable_path
from dejatui.sources.hermes.messages import HermesConversation
from dejatui.sources.jsonl import feed_records
from dejatui.sources.times import parse_time
from dejatui.sources.untimed import spread_times
from dejatui.sources.values import Record, as_list, as_record, as_text
from dejatui.sources.whole import whole_batches


def read(path: str) -> Iterator[Batch]:
    is_log, skipped = path.endswith(".jsonl"), 0
    messages: list[Record] = []
    if is_log:
        skipped = feed_records(path, messages.append)
        header = next((one for one in messages if one.get("role") == "session_meta"), {})
    else:
        header = as_record(read_document(path))
        messages = [as_record(one) for one in as_list(header.get("messages"))]
    talk = HermesConversation()
    span = _local_time(header.get("session_start")), _local_time(header.get("last_updated"))
    times = spread_times([one.get("role") == "user" for one in messages], *span)
    for message, time in zip(messages, times, strict=True):
        talk.recorder.time = _local_time(message.get("timestamp")) or time
        talk.message(message)
    name = printable_path(os.path.splitext(os.path.basename(path))[0])
    key = as_text(header.get("session_id")) or name.removeprefix("session_") or name
    facts = Facts(key, model=as_text(header.get("model")) or None, generation=int(is_log))
    return whole_batches(talk.recorder, facts, skipped)


def _local_time(value: object) -> int | None:
    """These files give the wall clock, with no zone."""
    try:
        return parse_time(datetime.fromisoformat(as_text(value)).timestamp())
    except (ValueError, OverflowError):
        return parse_time(value)
