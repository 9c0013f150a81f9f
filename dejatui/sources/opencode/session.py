"""opencode's messages, wherever they were stored."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dejatui.model import Role
from dejatui.sources.base import Batch, Facts
from dejatui.sources.conversation import Conversation
from dejatui.sources.documents import embedded
from dejatui.sources.opencode.tools import record_shell, record_tool
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches

_PLACEHOLDER = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z(?: \(fork #\d+\))?")
_FORK_TITLE = re.compile(r" \(fork #\d+\)$")
_ONE_ARGUMENT = re.compile(r'"((?:\\"|[^"])*+)"')
_ID_CLOCK = re.compile(r"msg_([0-9a-f]{9})")
_CLOCK_PERIOD = 1 << 36
"""An id starts with the milliseconds at which it was made, modulo this."""


class Header(NamedTuple):
    id: str
    directory: str
    title: str
    created: int | None
    parent: str
    revert: Record
    """Names the first message that an undo took back. Its rows stay until the next prompt."""
    forked_from: str = ""


def created_at(record: Record) -> int | None:
    return parse_time(as_record(record.get("time")).get("created"))


class OpencodeSession(Conversation):
    marks_failed_commands = True

    def __init__(self, header: Header) -> None:
        super().__init__(folder=header.directory or None)
        self.header = header
        self._usage = TokenSums()
        self._model: str | None = None
        self._first_time: int | None = None
        self._undone_from: int | None = None
        self._replaying = True
        self._skipped = 0

    def decoded(self, stored: object) -> Record:
        record = embedded(stored)
        self._skipped += type(record) is not dict
        return as_record(record)

    def batches(self, generation: int) -> Iterator[Batch]:
        header = self.header
        if self._undone_from is not None:
            self.recorder.withdraw(self._undone_from)
        facts = Facts(
            header.id,
            header.directory or self.folder,
            None if _PLACEHOLDER.fullmatch(header.title) else header.title or None,
            model=self._model,
            subagent=bool(header.parent),
            parent_id=header.parent or header.forked_from or None,
            # A fork of 1.x does not name its parent, but its copies keep their times.
            lineage=str(self._first_time) if self._first_time else None,
            usage=self._usage.by_model(),
            generation=generation,
        )
        yield from whole_batches(self.recorder, facts, self._skipped)

    def prompt(self, text: str) -> None:
        # `opencode run` puts quotes around an argument that has spaces.
        if (quoted := _ONE_ARGUMENT.fullmatch(text.strip())) and " " in quoted[1]:
            text = quoted[1].replace('\\"', '"')
        super().prompt(text)

    def message_with_parts(
        self, key: str, message: Record, parts: list[tuple[str, Record]], time: int | None = None
    ) -> None:
        """The form of 1.x, in files and in tables."""
        self._begin(key, created_at(message) or time)
        role: Role = "user" if message.get("role") == "user" else "assistant"
        if role == "assistant":
            self.folder = as_text(as_record(message.get("path")).get("cwd")) or self.folder
            self._count(message.get("modelID"), message.get("tokens"))
            if message.get("summary") is True:
                role = "system"
        for part_key, part in parts:
            if part_key == self.header.revert.get("partID"):
                self._undone_from = self.recorder.position
            self._part(role, part)
        self._error(message)

    def typed_message(self, key: str, kind: str, message: Record, time: int | None) -> None:
        """The form of 2.x."""
        self._begin(key, created_at(message) or time)
        if kind == "user":
            self.say("user", message.get("text"))
        elif kind == "assistant":
            self._count(as_record(message.get("model")).get("id"), message.get("tokens"))
            for part in as_list(message.get("content")):
                self._part("assistant", as_record(part))
        elif kind == "shell":
            record_shell(self, message)
        elif kind == "compaction":
            self._count(as_record(message.get("model")).get("id") or self._model, message.get("tokens"))
            self.say("system", message.get("summary"))
        elif kind == "location-switched":
            self.folder = as_text(as_record(message.get("location")).get("directory")) or self.folder
        else:
            self.say("system", message.get("text"))
        self._error(message)

    def _begin(self, key: str, time: int | None) -> None:
        self._first_time = self._first_time or time
        self._replaying = self._replaying and self._is_copy(key, time)
        self.recorder.time, self.recorder.replayed = time, self._replaying
        if key == self.header.revert.get("messageID"):
            self._undone_from = self.recorder.position

    def _is_copy(self, key: str, time: int | None) -> bool:
        """A fork's copies are older than their session. So can an import's be, but those keep their ids."""
        header = self.header
        if not (time and header.created and time < header.created):
            return False
        if header.forked_from or _FORK_TITLE.search(header.title):
            return True
        clock = _ID_CLOCK.match(key)
        return bool(clock and (int(clock[1], 16) - header.created) % _CLOCK_PERIOD < _CLOCK_PERIOD // 2)

    def _part(self, role: Role, part: Record) -> None:
        kind = part.get("type")
        if kind == "text":
            injected = part.get("synthetic") is True or part.get("ignored") is True
            self.say("system" if injected else role, part.get("text"))
        elif kind == "reasoning":
            self.say("thinking", part.get("text"))
        elif kind == "tool":
            record_tool(self, part)
        elif kind == "subtask":
            # The call that follows has the whole prompt.
            command = as_text(part.get("command"))
            self.say("user", f"/{command}" if command else first_text(part, ("description", "prompt")))

    def _error(self, message: Record) -> None:
        if error := as_record(message.get("error")):
            self.say("system", error.get("message") or as_record(error.get("data")).get("message"))

    def _count(self, model: object, stored: object) -> None:
        self._model = as_text(model) or self._model
        if self.recorder.replayed:
            return
        tokens = as_record(stored)
        cache = as_record(tokens.get("cache"))
        sent, output = as_count(tokens.get("input")), as_count(tokens.get("output"))
        read, written = as_count(cache.get("read")), as_count(cache.get("write"))
        # Some releases count reasoning inside `output`, which shows in the total.
        if tokens.get("total") != sent + output + read + written:
            output += as_count(tokens.get("reasoning"))
        self._usage.add(model, sent, output, read, written)
