"""What the user says about sessions and secrets: pins, names, and the state of a leak.

Each waits its turn at the writer's lock, so a screen calls it off its own thread.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal

from dejatui.index import archive
from dejatui.index.clean import Cleaner
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.writing.store import count_secrets, record_change
from dejatui.model import WITHDRAWN, Session

LeakState = Literal["open", "rotated", "not-a-secret"]


def pin(library: Library, session: Session, pinned: bool) -> None:
    with writing(library) as db:
        db.execute(
            "UPDATE sessions SET pinned = ?, pinned_at = max(pinned_at + 1, ?) WHERE number = ?",
            (pinned, time.time_ns() // 1_000_000, session.number),
        )


def rename(library: Library, session: Session, title: str) -> None:
    """An empty title brings the agent's back. The new one can be searched for after the next update."""
    clean = Cleaner(library.policy.masking).title(title) or None
    with writing(library) as db:
        db.execute(
            "UPDATE sessions SET own_title = ?, titled_at = max(titled_at + 1, ?) WHERE number = ?",
            (clean, time.time_ns() // 1_000_000, session.number),
        )
        record_change(db, session.number, 2 * WITHDRAWN, retitled=True)


def set_leak_state(library: Library, fingerprint: str, state: LeakState) -> None:
    """The value stays masked whatever its state. Only `allow` in the settings brings one back."""
    with writing(library) as db:
        db.execute("INSERT OR REPLACE INTO leak_states VALUES (?, ?)", (fingerprint, state))
        holders = db.execute("SELECT DISTINCT session FROM secrets WHERE fingerprint = ?", (fingerprint,))
        for [session] in holders.fetchall():
            count_secrets(db, session)


@contextmanager
def writing(library: Library) -> Iterator[sqlite3.Connection]:
    """One transaction under the writer's lock, for the index core alone."""
    with closing(WriterLock(library.folders)) as lock:
        lock.acquire(lambda: None)
        with closing(archive.open_for_writing(library.folders)) as db, archive.transaction(db):
            yield db
