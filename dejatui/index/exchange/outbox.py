"""The sessions that may leave this machine, as one snapshot, masked whatever the settings say."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import Any

from xxhash import xxh3_64_hexdigest

from dejatui.index import archive, blocks
from dejatui.index.clean import Cleaner
from dejatui.index.exchange.editions import UNFIT, Carried, Extent, Head, Identity, Marker
from dejatui.index.exchange.remotes import remotes_of
from dejatui.index.exchange.twins import openings_of
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.rules import fingerprint
from dejatui.index.transcript import stored_blocks
from dejatui.index.writing.store import has_gaps
from dejatui.model import WITHDRAWN, Tokens

Measure = Callable[[Iterable[Carried]], Extent]

_EXPRESSIONS = {
    "id": "name",
    "project": "coalesce(origin_project, project_path)",
    "path": "substr(path, coalesce(length(machine) + 2, 1))",
    "title": "coalesce(side_title, given_title)",
    "openings": "NULL",
    "tokens": "NULL",
}
_HEAD_COLUMNS = ", ".join(_EXPRESSIONS.get(name, name) for name in Head._fields)
_EDITIONS = "sessions LEFT JOIN editions ON session = number"
_MARKS = ("pinned", "pinned_at", "own_title", "titled_at")
_UNVERSIONED: dict[str, Any] = dict.fromkeys(("origin", "id", "machine", "version", *Extent._fields, *_MARKS))


class Outbox:
    def __init__(self, library: Library, machine: str) -> None:
        self._library, self._db, self._machine = library, library.db, machine
        # Each block is read once or twice, and mapped pages would only count as our memory.
        self._db.execute("PRAGMA mmap_size = 0")
        policy = library.policy
        needs_masking = policy.store_is_behind or not policy.masking.enabled
        self._cleaner = Cleaner(policy.masking._replace(enabled=True)) if needs_masking else None
        self._key = policy.key
        self._remotes = cache(remotes_of)

    def heads(self, identities: Iterable[Identity]) -> dict[int, Head]:
        """By session number, newest first."""
        named = f"number IN ({','.join(map(str, self._numbers_of(identities)))})"
        rows = self._db.execute(
            f"SELECT number, {_HEAD_COLUMNS} FROM {_EDITIONS} "
            f"WHERE {self._library.catalog.visible} AND digest != ? AND {named} ORDER BY updated DESC",
            (UNFIT,),
        )
        return {number: self._head(number, columns) for number, *columns in rows.fetchall()}

    def still_offers(self, session: int) -> bool:
        """A session can be forgotten while a transfer runs."""
        return session not in self._library.catalog.hidden

    def messages(self, session: int, start: int = 0) -> Iterator[Carried]:
        """In the order in which they travel, leaving out the first `start`."""
        [withdrawn] = self._db.execute(
            "SELECT withdrawn FROM sessions WHERE number = ?", (session,)
        ).fetchone()
        if start < withdrawn:
            yield from self._between(session, WITHDRAWN + start, 2 * WITHDRAWN)
        yield from self._between(session, max(start - withdrawn, 0), WITHDRAWN)

    def issue_editions(self, db: sqlite3.Connection, measure: Measure) -> None:
        """Give a higher version to each of our own sessions that differs from its last edition."""
        origin = archive.archive_id(db)
        # A clock as well as a counter, so that versions still rise after the archive is put back from a copy.
        version = max(archive.get_meta(db, "edition", 0) + 1, time.time_ns() // 1_000_000)
        rows = self._db.execute(
            f"SELECT number, sessions.id, description, {_HEAD_COLUMNS} FROM {_EDITIONS} "
            f"WHERE {self._library.catalog.visible} AND machine IS NULL AND checked IS NOT 1"
        )
        for number, our_id, before, *columns in rows.fetchall():
            head, extent = self._head(number, columns), measure(self.messages(number))
            if head.digest == UNFIT and has_gaps(self._db, number):
                continue
            description = xxh3_64_hexdigest(ascii(head._replace(**_UNVERSIONED)).encode())
            same = (extent, description) == (head.extent, before)
            db.execute(
                "INSERT OR REPLACE INTO editions VALUES (?, ?, ?, ?, ?, ?, ?, 1)",
                (number, origin, our_id, head.version if same else version, *extent, description),
            )
            archive.set_meta(db, "edition", version)

    def _numbers_of(self, identities: Iterable[Identity]) -> list[int]:
        query = "SELECT session FROM editions WHERE origin = ? AND name = ?"
        return [number for identity in identities for [number] in self._db.execute(query, identity)]

    def _head(self, session: int, columns: list[Any]) -> Head:
        head, cleaner = Head._make(columns), self._cleaner
        usage = self._db.execute("SELECT * FROM tokens WHERE session = ?", (session,))
        head = head._replace(
            machine=head.machine or self._machine,
            remote=head.remote if head.machine else next(iter(self._remotes(head.project)), None),
            archived=bool(head.archived),
            subagent=bool(head.subagent),
            pinned=bool(head.pinned),
            openings=openings_of(self._db, session, cleaner.text if cleaner else str),
            tokens={model: Tokens(*counts) for _, model, *counts in usage},
        )
        return head.cleaned(cleaner) if cleaner else head

    def _between(self, session: int, start: int, stop: int) -> Iterator[Carried]:
        markers: dict[int, list[Marker]] = {}
        for position, *marker in self._db.execute(
            "SELECT message, start, kind, fingerprint FROM secrets "
            "WHERE session = ? AND message >= ? AND message < ? ORDER BY message, start, fingerprint",
            (session, start, stop),
        ):
            markers.setdefault(position, []).append(tuple(marker))
        withdrawn = start >= WITHDRAWN
        for first, block in stored_blocks(self._db, session, start, stop):
            messages = blocks.unpack(block)
            if self._cleaner:
                messages, found = self._cleaner.messages(messages)
                for place, at, secret in found:
                    marker_found = (at, secret.kind, fingerprint(secret.value, self._key))
                    markers.setdefault(first + place, []).append(marker_found)
            for position, message in enumerate(messages, first):
                if position >= start:
                    yield message, withdrawn, markers.get(position, [])


@contextmanager
def opened_outbox(library: Library, machine: str, measure: Measure) -> Iterator[Outbox]:
    """The writer's lock is held only until the snapshot is taken, so a slow transfer stops no indexing."""
    with closing(WriterLock(library.folders)) as lock:
        lock.acquire(lambda: None)
        with closing(archive.open_for_writing(library.folders)) as db, archive.transaction(db):
            library.refresh()
            outbox = Outbox(library, machine)
            outbox.issue_editions(db, measure)
        reader = library.db
        reader.execute("BEGIN")
        archive.revision(reader)
    try:
        yield outbox
    finally:
        reader.execute("COMMIT")
