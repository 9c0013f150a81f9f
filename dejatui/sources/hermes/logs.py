"""Reads the transcript files of older Hermes builds: the gateway's JSONL, and the agent's own JSON."""

import os
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts
from dejatui.sources.documents import read_with_list
from dejatui.sources.files import printable_path
from dejatui.sources.hermes.messages import HermesConversation
from dejatui.sources.jsonl import feed_records
from dejatui.sources.times import parse_local_time
from dejatui.sources.untimed import spread_times
from dejatui.sources.values import Record, as_record, as_text
from dejatui.sources.whole import whole_batches


def read(path: str) -> Iterator[Batch]:
    is_log, skipped = path.endswith(".jsonl"), 0
    messages: list[Record] = []
    if is_log:
        skipped = feed_records(path, messages.append)
        header = next((one for one in messages if one.get("role") == "session_meta"), {})
    else:
        header = read_with_list(path, "messages")
        messages = [*map(as_record, header["messages"])]
    talk = HermesConversation()
    span = parse_local_time(header.get("session_start")), parse_local_time(header.get("last_updated"))
    times = spread_times([one.get("role") == "user" for one in messages], *span)
    for message, time in zip(messages, times, strict=True):
        talk.recorder.time = parse_local_time(message.get("timestamp")) or time
        talk.message(message)
    name = printable_path(os.path.splitext(os.path.basename(path))[0])
    key = as_text(header.get("session_id")) or name.removeprefix("session_") or name
    facts = Facts(key, model=as_text(header.get("model")) or None, generation=int(is_log))
    return whole_batches(talk.recorder, facts, skipped)
