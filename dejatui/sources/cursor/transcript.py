"""Cursor's agent transcripts, which are saved whole at checkpoints."""

import os
import re
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts
from dejatui.sources.cursor import JSONL_GENERATION, TEXT_GENERATION
from dejatui.sources.cursor.folders import transcript_folder
from dejatui.sources.cursor.talk import CursorTalk, call_arguments
from dejatui.sources.documents import read_bytes
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import feed_records
from dejatui.sources.values import Record, as_record
from dejatui.sources.whole import whole_batches

_SPEAKER = re.compile(r"^(user|assistant):[ \t]*$", re.MULTILINE)
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (\w+): ?", re.MULTILINE)
_UNINDENTED = re.compile(r"\n(?=\S)")


def read(path: str) -> Iterator[Batch]:
    is_text, skipped = path.endswith(".txt"), 0
    messages: list[Record] = []
    if is_text:
        messages += _text_messages(read_bytes(path).decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    else:
        skipped = feed_records(
            path, lambda record: messages.append(record | as_record(record.get("message")))
        )
    project, _, inner = path.rpartition("/agent-transcripts/")
    talk = CursorTalk(folder=transcript_folder(project, call_arguments(messages)))
    for message in messages:
        talk.message(message)
    *folders, name = printable_path(inner).split(os.sep)
    subagent = "subagents" in folders
    facts = Facts(
        session_id=os.path.splitext(name)[0],
        cwd=talk.folder,
        subagent=subagent,
        parent_id=folders[0] if subagent and folders[0] != "subagents" else None,
        generation=TEXT_GENERATION if is_text else JSONL_GENERATION,
    )
    return whole_batches(talk.recorder, facts, skipped)


def _sections(marker: re.Pattern[str], text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first marker, and each marker's name with the text after it."""
    before, *pieces = marker.split(text)
    return before, list(zip(pieces[::2], pieces[1::2], strict=True))


def _text_messages(text: str) -> Iterator[Record]:
    _, turns = _sections(_SPEAKER, text)
    if text.strip() and not turns:
        raise OSError("it names no speaker, so its format is unknown")
    for role, body in turns:
        yield {"role": role, "content": body if role == "user" else list(_text_blocks(body))}


def _text_blocks(body: str) -> Iterator[Record]:
    opening, sections = _sections(_MARKER, body)
    yield {"type": "text", "text": opening.strip()}
    for marker, section in sections:
        if marker == "Tool call":
            name, _, rest = section.partition("\n")
            prose, named = _sections(_ARGUMENT, rest)
            arguments = {key: value.rstrip("\n") for key, value in named}
            yield {"type": "tool_use", "name": name.strip(), "input": arguments}
        else:
            own, prose = [*_UNINDENTED.split(section, maxsplit=1), ""][:2]
            if marker == "Thinking":
                yield {"type": "thinking", "thinking": own.strip()}
            else:
                yield {"type": "tool_result", "content": own.partition("\n")[2].strip()}
        yield {"type": "text", "text": prose.strip()}
