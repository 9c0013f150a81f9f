"""Importing deja's batches: loose messages that overlap from one batch to the next."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from hashlib import sha1
from itertools import islice
from typing import BinaryIO

from dejatui.index.clean import Cleaner
from dejatui.index.exchange.editions import Carried, Head
from dejatui.index.exchange.intake import Arrival, Intake
from dejatui.index.exchange.staging import Staging
from dejatui.index.exchange.twins import DEJA
from dejatui.index.ids import id_for
from dejatui.index.projects import IMPORTED, is_path
from dejatui.index.tombstones import session_key
from dejatui.index.writing.reading import Unreadable
from dejatui.model import FileEvent, Message, Role
from dejatui.sources.times import parse_time
from dejatui.sync.batches import CutShort, Refused
from dejatui.sync.machine import usable_name
from dejatui.sync.receiving import Received
from dejatui.sync.records import HARNESS, Fields, Malformed, extent_of, fields_of

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool-output": "output"}
_LONGEST_LINE = 64_000_000
_LONGEST_NAME = 1000
_CLINE_TASK = "cline-task-"


class DejaDelivery:
    def __init__(self, staging: Staging, cleaner: Cleaner, place: str, received: Received) -> None:
        self.place, self._staging, self._cleaner, self._received = place, staging, cleaner, received
        self._numbers: dict[str, int] = {}
        self._heads: dict[int, Head] = {}

    def add_batch(self, file: BinaryIO, modified: int = 0) -> None:
        """All of it or none. `modified` dates a session with no times. Raises `CutShort` or `Refused`."""
        heads: dict[int, Head] = {}
        self._staging.add(self._messages_in(file, heads))
        dated = {number: head._replace(updated=head.updated or modified) for number, head in heads.items()}
        self._heads = dated | self._heads

    def plan(self, intake: Intake) -> list[Arrival]:
        arrivals = {number: self._arrival(intake, number, head) for number, head in self._heads.items()}
        self._heads = {number: self._heads[number] for number, arrival in arrivals.items() if arrival}
        return list(filter(None, arrivals.values()))

    def stored(self, arrival: Arrival, failure: Unreadable | None) -> None:
        del self._heads[self._numbers[arrival.head.id]]
        self._received.count(arrival, failure)

    def _messages_in(self, file: BinaryIO, heads: dict[int, Head]) -> Iterator[tuple[int, Message]]:
        file.seek(0)
        for place, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
            if not (data := line.removeprefix(BOM_UTF8).strip()):
                continue
            try:
                fields = fields_of(data)
                key, message = _key_of(fields), _message_of(fields)
            except Malformed as reason:
                if len(line) == _LONGEST_LINE:
                    raise Refused(f"line {place:,} is longer than {_LONGEST_LINE // 1_000_000} MB") from None
                if not line.endswith(b"\n") and data[:1] in b"{\0" and str(reason) == "is not JSON":
                    raise CutShort from None
                raise Refused(f"line {place:,} {reason}") from None
            if message:
                number = self._numbers.setdefault(id_for(session_key(*key).encode()), len(self._numbers))
                if number not in heads:
                    heads[number] = _head_of(fields, message.time or 0)
                yield number, self._cleaner.messages([message])[0][0]

    def _arrival(self, intake: Intake, number: int, head: Head) -> Arrival | None:
        standing = intake.standing(head)
        self._received.withheld += standing.kind == "withheld"
        self._received.local += standing.kind == "local"
        if standing.session and standing.origin == DEJA:
            stored = intake.transcript(standing.session).between()
            self._staging.add(
                ((number, self._cleaner.messages([one])[0][0]) for _, one in stored), stored=True
            )
        elif standing.kind != "new":
            return None
        length, size = self._staging.size_of(number)
        held = standing.extent.length
        if length <= held:
            return None
        continues = bool(held) and extent_of(islice(self._read(number, 0), held)) == standing.extent
        # Messages are only ever added, so their count serves as a version wherever the session is relayed.
        head = head._replace(version=length, length=length, digest=extent_of(self._read(number, 0)).digest)
        start = (held, 0) if continues else None
        return Arrival(
            head, standing.session, start, partial(self._read, number, held * continues), size, False
        )

    def _read(self, number: int, start: int) -> Iterator[Carried]:
        return ((message, False, []) for message in islice(self._staging.messages(number), start, None))


def _key_of(fields: Fields) -> tuple[str, str]:
    """The harness, and the id that our reader gives the session."""
    harness, theirs = fields.get("harness"), fields.get("session_id")
    if not (isinstance(harness, str) and isinstance(theirs, str) and isinstance(fields.get("text"), str)):
        raise Malformed("is neither ours nor deja's")
    if not (re.fullmatch(HARNESS, harness) and 0 < len(theirs) <= _LONGEST_NAME):
        raise Malformed("names no session")
    return harness, theirs.removeprefix(_CLINE_TASK)


def _head_of(fields: Fields, time: int) -> Head:
    harness, session_id = _key_of(fields)
    origin, project, theirs = fields.get("origin"), fields.get("project"), fields["session_id"]
    project = project.removeprefix(IMPORTED)[:_LONGEST_NAME] if isinstance(project, str) else ""
    # The id under which deja would have forgotten the session after importing it.
    imported = (
        "imported-" + sha1(session_key(harness, theirs).encode(), usedforsecurity=False).hexdigest()[:12]
    )
    return Head(
        DEJA,
        id_for(session_key(harness, session_id).encode()),
        usable_name(origin) if origin and isinstance(origin, str) else DEJA,
        0,
        0,
        "",
        harness,
        session_id,
        project="" if project == "-" else project,
        deja_id=imported if theirs == session_id else theirs,
        started=time,
        updated=time,
    )


def _message_of(fields: Fields) -> Message | None:
    role, text, time = fields.get("role"), fields["text"], parse_time(fields.get("time"))
    # `wrote` holds hashes of lines, and nothing to read.
    if not text.strip() or role == "wrote":
        return None
    if role == "command":
        return Message("command", text.removeprefix("$ "), time)
    if role == "files":
        events = tuple(FileEvent("read", path) for path in text.split("\n") if is_path(path))
        return Message("tool", text, time, files=events)
    if role == "edit":
        # A path, and then the text that was replaced.
        path, *lines = text.removesuffix("\n").split("\n")
        if not lines:
            return Message("edit", text, time)
        diff = "\n-".join([f"*** {path}", *lines])
        return Message("edit", diff, time, files=(FileEvent("edit", path, 0, len(lines)),))
    return Message(_ROLES.get(str(role), "system"), text, time)
