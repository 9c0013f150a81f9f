"""Telling whether a session from another machine is one that is already stored.

A shared id is not enough. Some agents number their sessions by day, so two machines use the same ids.
"""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dejatui.index.blocks import text_of
from dejatui.index.ids import id_for
from dejatui.index.tombstones import session_key
from dejatui.index.transcript import parts
from dejatui.model import WITHDRAWN

DEJA = "deja"
"""The origin of sessions from deja's batches, which carry no machine id."""

_RANDOM_ID_LENGTH = 32
"""An id this long is a UUID or the like, which no two machines arrive at separately."""


class Likeness(NamedTuple):
    harness: str
    session_id: str
    deja_id: str | None
    started: int
    openings: tuple[str, ...]
    by_deja: bool = False
    """deja's messages differ from ours in form, so its id is all there is to go by."""
    shares_id: bool = False
    """Its own machine has another transcript of that id."""


class Twin(NamedTuple):
    session: int
    imported: bool
    origin: str | None

    @property
    def by_deja(self) -> bool:
        return self.origin == DEJA


def opening_of(part: bytes) -> str:
    return xxh3_64_hexdigest(part)


def openings_of(db: sqlite3.Connection, session: int, mask: Callable[[str], str] = str) -> tuple[str, ...]:
    """Of its first message, and of the first that a rewind dropped, which may once have been the first."""
    stored = parts(db, session)
    firsts = filter(None, map(stored.get, (0, WITHDRAWN)))
    return tuple(opening_of(part[:1] + mask(text_of(part)).encode()) for part in firsts)


def shares_id(our_id: str, harness: str, session_id: str) -> bool:
    return our_id != id_for(session_key(harness, session_id).encode())


def holds_imports(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sessions WHERE machine IS NOT NULL").fetchone())


def twins_of(db: sqlite3.Connection, likeness: Likeness) -> list[Twin]:
    """The likeliest first."""
    harness, session_id = likeness.harness, likeness.session_id
    rows = db.execute(
        "SELECT number, id, started, machine IS NOT NULL, origin "
        "FROM sessions LEFT JOIN editions ON session = number "
        "WHERE +harness = ?1 AND (session_id IN (?2, ?3) OR deja_id = ?2)",
        (harness, session_id, likeness.deja_id),
    )
    found = []
    for number, our_id, started, imported, origin in rows.fetchall():
        same_opening = not set(likeness.openings).isdisjoint(openings_of(db, number))
        unique = not (likeness.shares_id or shares_id(our_id, harness, session_id))
        by_id = likeness.by_deja or origin == DEJA or (unique and len(session_id) >= _RANDOM_ID_LENGTH)
        if same_opening or started == likeness.started or by_id:
            found.append((not same_opening, Twin(number, bool(imported), origin)))
    return [twin for _, twin in sorted(found)]
