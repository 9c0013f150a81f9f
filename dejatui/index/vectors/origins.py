"""The stored messages that vectors are made from, and telling whether one is still as it was.

The text here is as stored. It must be masked before it is shown or given to a model.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from dejatui.index import blocks
from dejatui.index.transcript import parts
from dejatui.model import WITHDRAWN, Session

_SPEAKING = blocks.marks_of("user", "assistant")


class Origin(NamedTuple):
    session: int
    position: int
    digest: int


class Turn(NamedTuple):
    origin: Origin
    part: bytes


def turns_of(db: sqlite3.Connection, session: int) -> list[Turn]:
    """Its live prompts and replies, in order."""
    return [
        Turn(Origin(session, position, xxh3_64_intdigest(part)), part)
        for position, part in parts(db, session).between(0, WITHDRAWN)
        if part[0] in _SPEAKING
    ]


def still_stored(db: sqlite3.Connection, origins: list[Origin]) -> Iterator[Origin]:
    """Those that no forget, rewrite or redaction has touched."""
    stored = {session: parts(db, session) for session in {origin.session for origin in origins}}
    for origin in origins:
        if xxh3_64_intdigest(stored[origin.session].get(origin.position) or b"") == origin.digest:
            yield origin


def stamp_of(session: Session) -> int:
    """It changes when the session does, which spares reading those that did not."""
    facts = session.messages, session.withdrawn, session.characters, session.updated, session.secrets
    return xxh3_64_intdigest(repr(facts).encode())
