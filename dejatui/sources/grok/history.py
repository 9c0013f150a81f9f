"""The conversation as Grok's model saw it, for sessions that have no log of updates."""

from collections.abc import Iterator

from dejatui.sources.base import Batch
from dejatui.sources.grok.session import GrokSession
from dejatui.sources.jsonl import feed_records
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_record, as_text, text_parts
from dejatui.sources.whole import whole_batches


def read(path: str) -> Iterator[Batch]:
    records: list[Record] = []
    skipped = feed_records(path, records.append)
    session = GrokSession(path, None)
    # Lines have no times, so the last is given the session's end and the others its start.
    session.recorder.time = parse_time(session.summary.get("created_at"))
    for record in records:
        if record is records[-1] and session.recorder.position:
            session.recorder.time = parse_time(session.summary.get("updated_at"))
        _feed(session, record)
    return whole_batches(session.recorder, session.facts(), skipped)


def _feed(session: GrokSession, record: Record) -> None:
    kind, text = record.get("type"), "\n".join(text_parts(record.get("content")))
    if kind == "user":
        session.say("system" if record.get("synthetic_reason") else "user", text)
    elif kind == "assistant":
        session.use_model(record.get("model_id"))
        session.say("assistant", text)
        session.tool_calls(record.get("tool_calls"))
    elif kind == "reasoning":
        session.say("thinking", text or "\n".join(text_parts(record.get("summary"))))
    elif kind == "tool_result":
        session.result(record.get("tool_call_id"), text)
    elif kind == "backend_tool_call":
        call = as_record(record.get("kind"))
        session.recorder.other(as_text(call.get("tool_type")), "", call.get("action", call))
