"""The stored messages that vectors are made from, and telling whether one is still as it was.

The text here is as stored. It must be masked before it is shown or given to a model.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from dejatui.index import blocks
from dejatui.index.transcript import Stored, parts
from dejatui.model import WITHDRAWN, Session

NOTHING_BEFORE = -1

_SPEAKING = blocks.marks_of("user", "assistant")


class Origin(NamedTuple):
    session: int
    position: int
    before: int
    """The position of the prompt or reply before it, which gives it its context."""
    digest: int
    """Of both texts."""


class Turn(NamedTuple):
    origin: Origin
    part: bytes
    part_before: bytes


def turns_of(db: sqlite3.Connection, session: int) -> list[Turn]:
    """Its live prompts and replies, in order."""
    turns, before, earlier = [], NOTHING_BEFORE, b""
    for position, part in parts(db, session).between(0, WITHDRAWN):
        if part[0] in _SPEAKING and part[1:].strip():
            turns.append(Turn(Origin(session, position, before, _digest(earlier, part)), part, earlier))
            before, earlier = position, part
    return turns


def still_stored(db: sqlite3.Connection, origins: list[Origin]) -> Iterator[Origin]:
    """Those that no forget, rewrite or redaction has touched."""
    readers: dict[int, Stored[bytes]] = {}
    for origin in origins:
        stored = readers.setdefault(origin.session, parts(db, origin.session))
        earlier = b"" if origin.before == NOTHING_BEFORE else stored.get(origin.before)
        if _digest(earlier or b"", stored.get(origin.position) or b"") == origin.digest:
            yield origin


def stamp_of(session: Session) -> int:
    """It changes when the session does, which spares reading those that did not."""
    facts = session.messages, session.withdrawn, session.characters, session.updated, session.secrets
    return xxh3_64_intdigest(repr(facts).encode())


def _digest(earlier: bytes, part: bytes) -> int:
    return xxh3_64_intdigest(earlier + b"\0" + part)
