"""DeepSeek Harness's events."""

import os
import re
from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts
from dejatui.sources.calls import COMMON_TOOLS, as_command
from dejatui.sources.conversation import output_text
from dejatui.sources.deepseek import format_of
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.jsonl import feed_records
from dejatui.sources.log_parser import LogParser
from dejatui.sources.patches import Change, change, replacement
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, text_parts
from dejatui.sources.whole import whole_batches

KNOWN_VERSION = 4
USAGE_FIELDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")

_ENDING = re.compile(
    r"^\[(?:exit code: (-?[0-9]{1,10})|(?:timed out|killed by) [^\]\n]*)\]\s*\Z", re.MULTILINE
)


def read(path: str) -> Iterator[Batch]:
    parser = _Parser()
    skipped = feed_records(path, parser.feed)
    parser.keep_unfinished_reply()
    if not parser.header and not parser.recorder.position and os.path.getsize(path):
        raise OSError("it has no header, so it is half written or in an unknown format")
    parser.refuse_unknown_format()
    folder, name = os.path.split(printable_path(path))
    header = parser.header
    facts = Facts(
        session_id=as_text(header.get("id")) or os.path.basename(folder) or name,
        cwd=parser.folder,
        title=parser.title,
        model=parser.model,
        subagent=header.get("origin") == "subagent" or as_count(header.get("delegationDepth")) > 0,
        parent_id=as_text(header.get("parentSession")) or None,
        usage=parser.tokens.by_model(),
        generation=format_of(name) or 0,
    )
    return whole_batches(parser.recorder, facts, skipped)


class _Parser(LogParser):
    tools = COMMON_TOOLS | {"pwsh": as_command}

    def __init__(self) -> None:
        super().__init__(None)
        self.header: Record = {}
        self.title: str | None = None
        self._streamed: list[str] = []
        """Pieces of a reply, which matter only if the whole never comes."""

    def feed(self, record: Record) -> None:
        kind, data = record.get("type"), as_record(record.get("data"))
        if kind == "assistant/chunk":
            chunk = as_record(data.get("chunk"))
            if chunk.get("type") == "text-delta":
                self._stamp(record)
                self._streamed.append(as_text(chunk.get("text")))
        elif kind == "text-chunks":
            self._stamp(record)
            self._streamed += text_parts(data.get("texts"))
        elif kind in ("step/start", "step/end", "turn/end", "llm/retry"):
            self.keep_unfinished_reply()
        elif kind in ("user/message", "assistant/message", "tool/call", "tool/result"):
            self._feed_message(kind, record, data)
        elif kind == "session/title":
            # A fallback is the first prompt cut short, and the index has all of that.
            given = as_record(data.get("source")).get("kind") != "fallback"
            self.title = as_text(data.get("title")).strip() if given else None
        elif kind == "request/context":
            self.use_model(data.get("model"))
        elif kind == "session" and not self.header:
            self.header = record
            self.folder = as_text(record.get("cwd")) or None
            self.newer_format = as_count(record.get("version")) > KNOWN_VERSION

    def keep_unfinished_reply(self) -> None:
        self.say("assistant", "".join(self._streamed))
        self._streamed = []

    def _stamp(self, record: Record) -> None:
        time = self.recorder.time = parse_time(record.get("time", record.get("time0")))
        if self.header.get("isSeeded") is True:
            self.recorder.replayed = bool(time and time < (parse_time(self.header.get("createdAt")) or 0))
        else:
            seeded = as_count(self.header.get("seedLength"))
            self.recorder.replayed = as_count(record.get("seq", record.get("seq0"))) < seeded

    def _feed_message(self, kind: str, record: Record, data: Record) -> None:
        if kind == "assistant/message":
            self._streamed = []
        self.keep_unfinished_reply()
        self._stamp(record)
        message = as_record(data.get("message")) or data
        source = as_record(message.get("source"))
        stands_in = type(record.get("surfaceOp")) is dict
        if kind == "user/message":
            typed = source.get("kind") == "user" and not stands_in
            self.say("user" if typed else "system", "\n".join(text_parts(message.get("content"))))
        elif stands_in:
            return  # A shortened copy of something that was already read.
        elif kind == "assistant/message":
            self.use_model(source.get("model"))
            self.spend(self.model, data.get("usage"), USAGE_FIELDS)
            self.blocks("assistant", message.get("content"))
        elif kind == "tool/result":
            blocks = [as_record(block) for block in as_list(message.get("content"))]
            for result in [block for block in blocks if block.get("type") == "tool-result"] or [message]:
                self._feed_result(result, source, as_record(data.get("meta")))
        elif as_text(data.get("callId")) not in self.recorder.open_calls:
            self.call(data.get("name"), data.get("callId"), data.get("arguments"))

    def _feed_result(self, result: Record, source: Record, meta: Record) -> None:
        call_id = as_text(result.get("toolCallId") or result.get("callId") or source.get("callId"))
        text, ok, code = output_text(result.get("content")), result.get("isError") is not True, None
        kind = self.recorder.kind_of(call_id)
        # A command that fails is not an error of the tool's, and says so only in its last line.
        if kind == "command" and (ending := _ENDING.search(text, max(len(text) - 200, 0))):
            code = int(ending[1]) if ending[1] else None
            ok = ok and code == 0
        self.result(call_id, text, ok, code, self._applied(meta))

    def _applied(self, meta: Record) -> list[Change]:
        hunks: dict[str, list[str]] = {}
        for diff in map(as_record, as_list(meta.get("diffs"))):
            if path := as_text(diff.get("path")):
                hunk = replacement(as_text(diff.get("oldText")), as_text(diff.get("newText")))
                hunks.setdefault(resolve(path, self.folder), []).append(hunk)
        return [change("edit", path, "\n@@\n".join(parts)) for path, parts in hunks.items()]
