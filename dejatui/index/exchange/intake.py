"""Taking sessions from other machines into the archive, by the path that transcripts take."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, Protocol

from dejatui.index import archive
from dejatui.index.clean import Cleaner
from dejatui.index.exchange.counterparts import Counterparts, imported_label
from dejatui.index.exchange.editions import UNFIT, Carried, Extent, Head
from dejatui.index.exchange.twins import DEJA, Likeness, shares_id, twins_of
from dejatui.index.library import Library
from dejatui.index.rules import Policy
from dejatui.index.tombstones import session_key
from dejatui.index.transcript import Transcript, transcript
from dejatui.index.visibility import Gate
from dejatui.index.writing.identity import new_session
from dejatui.index.writing.prepare import Prepared, Touch, prepare_batch
from dejatui.index.writing.reading import Unreadable
from dejatui.index.writing.store import SessionWriter, has_gaps, record_change
from dejatui.model import WITHDRAWN
from dejatui.settings import Settings
from dejatui.sources.base import Batch, Cursor
from dejatui.sources.stamps import Source

_CHARACTERS_AT_ONCE = 2_000_000
_CHARACTERS_A_MESSAGE = 200
"""What one costs in memory apart from its text."""


class Standing(NamedTuple):
    """What this machine has of a session that is offered to it."""

    kind: Literal["new", "withheld", "local", "imported"]
    session: int | None = None
    origin: str = ""
    """Of the imported copy that we hold, which may be another machine's twin of the one offered."""
    version: int = 0
    extent: Extent = Extent()

    def wants(self, head: Head, *, again: bool = False) -> bool:
        if self.kind != "imported":
            return self.kind == "new"
        if self.origin == head.origin:
            return head.version > self.version or (again and head.version == self.version)
        # Two machines have a transcript of it. A rewind only withdraws, so the longer has seen more.
        theirs = (head.origin != DEJA, head.length, head.version)
        ours = (self.origin != DEJA, self.extent.length, self.version)
        return theirs > ours and head.extent != self.extent


class Arrival(NamedTuple):
    head: Head
    session: int | None
    """The stored session that it replaces or continues."""
    start: tuple[int, int] | None
    """When it continues one: how many live and withdrawn messages that has."""
    read: Callable[[], Iterator[Carried]]
    """Raises `Unreadable`."""
    size: int
    portable: bool
    """Another process can call `read`."""


class Delivery(Protocol):
    """Sessions waiting to come in. The writer asks for them while it holds the lock."""

    place: str
    """The folder or host that holds them."""

    def plan(self, intake: "Intake") -> list[Arrival]:
        """Asked again after each list is stored, until it is empty. No two in a list may be twins."""

    def stored(self, arrival: Arrival, failure: Unreadable | None) -> None: ...


class Intake:
    """What writes does so inside the caller's transaction."""

    def __init__(self, db: sqlite3.Connection, policy: Policy, gate: Gate, settings: Settings) -> None:
        self._db, self._gate, self._key = db, gate, policy.key
        self.cleaner = Cleaner(policy.masking)
        self._counterparts = Counterparts(db, settings)
        self._refused: set[str] = set()
        self.own_id = archive.archive_id(db)

    def standing(self, head: Head) -> Standing:
        """A subagent is withheld with its parent, so ask about that first."""
        head = head.cleaned(self.cleaner)
        project = self._counterparts.project(head.project, head.remote)
        if not (
            head.session_id
            and self._gate.admits(head.harness, head.facts, project, head.project, refused=self._refused)
        ):
            self._refused.add(session_key(head.harness, head.session_id))
            return Standing("withheld")
        session = self._same(head) or self._twin(head)
        if session is None:
            return Standing("new")
        edition = self._db.execute(
            "SELECT machine, origin, version, length, digest FROM editions JOIN sessions ON number = session "
            "WHERE session = ? AND (machine IS NOT NULL OR archived AND digest = ?)",
            (session, UNFIT),
        ).fetchone()
        # One of our own gives way only when a salvage has left part of it and its transcript is gone.
        if edition is None or (edition[0] is None and not has_gaps(self._db, session)):
            return Standing("local", session)
        return Standing("imported", session, edition[1], edition[2], Extent(*edition[3:]))

    def end_of(self, session: int) -> tuple[int, int]:
        counts = "SELECT messages, withdrawn FROM sessions WHERE number = ?"
        live, withdrawn = self._db.execute(counts, (session,)).fetchone()
        return live, withdrawn

    def transcript(self, session: int) -> Transcript:
        return transcript(self._db, session)

    def take_marks(self, session: int, head: Head) -> None:
        """A pin or a name that is later than ours. Nothing changes a session on its own origin."""
        later = "WHERE number = ?3 AND (machine IS NOT NULL OR ?4) AND ?2 >"
        rest = (session, head.origin != self.own_id)
        if head.pinned_at:
            self._db.execute(
                f"UPDATE sessions SET pinned = ?1, pinned_at = ?2 {later} pinned_at",
                (head.pinned, head.pinned_at, *rest),
            )
        if head.titled_at:
            changed = self._db.execute(
                f"UPDATE sessions SET own_title = ?1, titled_at = ?2 {later} titled_at",
                (self.cleaner.title(head.own_title or "") or None, head.titled_at, *rest),
            )
            if changed.rowcount:
                record_change(self._db, session, 2 * WITHDRAWN, retitled=True)

    def take(self, arrival: Arrival, place: str, ready: Iterable[Prepared] | None) -> Unreadable | None:
        """Stores it whole, or returns why nothing of it was stored."""
        self._db.execute("SAVEPOINT arrival")
        failure = None
        try:
            batches = prepare_arrival(arrival, self.cleaner, self._key) if ready is None else ready
            session = self._store(arrival, batches)
            self._db.execute(
                "INSERT OR IGNORE INTO copies SELECT id, ? FROM sessions WHERE number = ?", (place, session)
            )
        except Unreadable as error:
            self._db.execute("ROLLBACK TO arrival")
            failure = error
        self._db.execute("RELEASE arrival")
        return failure

    def _same(self, head: Head) -> int | None:
        row = self._db.execute(
            "SELECT number FROM sessions WHERE +harness = ?1 AND +session_id = ?2 AND number IN "
            "(SELECT session FROM editions WHERE origin = ?3 AND name = ?4 "
            "UNION ALL SELECT number FROM sessions WHERE id = ?4 AND machine IS NULL AND ?3 = ?5)",
            (head.harness, head.session_id, *head.identity, self.own_id),
        ).fetchone()
        return int(row[0]) if row else None

    def _twin(self, head: Head) -> int | None:
        """What one machine keeps apart stays apart."""
        key = (head.harness, head.session_id)
        likeness = Likeness(*key, head.deja_id, head.started, head.openings)
        likeness = likeness._replace(by_deja=head.origin == DEJA, shares_id=shares_id(head.id, *key))
        twins = twins_of(self._db, likeness)
        return next((one.session for one in twins if one.origin != head.origin), None)

    def _store(self, arrival: Arrival, batches: Iterable[Prepared]) -> int:
        db, head = self._db, arrival.head.cleaned(self.cleaner)
        project = self._counterparts.project(head.project, head.remote)
        session = arrival.session or new_session(
            db, head.harness, head.session_id, head.origin.encode(), head.id
        )
        writer = SessionWriter(db, session, self.cleaner, from_start=not arrival.start, keeps_dropped=False)
        for batch in batches:
            writer.add(with_files_here(batch, self._counterparts, head, project))
        # With the machine in front, the path cannot be mistaken for a file here.
        source = Source(f"{head.machine}:{head.path}", head.harness, 0, 0, head.updated)
        writer.finish(head.facts, project, source, source_changed=True)
        columns = {
            "session_id": head.session_id,
            "machine": head.machine,
            "archived": head.archived,
            "project": imported_label(project),
            "project_path": project,
            "origin_project": head.project,
            "remote": head.remote,
        }
        assignments = ", ".join(f"{name} = ?" for name in columns)
        db.execute(f"UPDATE sessions SET {assignments} WHERE number = ?", (*columns.values(), session))
        db.execute(
            "INSERT OR REPLACE INTO editions VALUES (?, ?, ?, ?, ?, ?, '', 0)",
            (session, *head.identity, head.version, *head.extent),
        )
        self.take_marks(session, head)
        return session


def with_files_here(batch: Prepared, counterparts: Counterparts, head: Head, project: str) -> Prepared:
    """Its file events, under the paths that the files have on this machine."""

    def here(path: str) -> str:
        return counterparts.file(path, head.project, project)

    def moved(touch: Touch) -> Touch:
        events, time, replayed = touch
        own = [(action, here(path), more, fewer, to and here(to)) for action, path, more, fewer, to in events]
        return own, time, replayed

    return batch._replace(touches={call: moved(touch) for call, touch in batch.touches.items()})


def intake_for_reading(library: Library) -> Intake:
    """For asking about standings, without the writer's lock."""
    return Intake(library.db, library.policy, library.gate, library.settings)


def prepare_arrival(arrival: Arrival, cleaner: Cleaner, fingerprint_key: bytes) -> Iterator[Prepared]:
    """Needs no database, so it can run in any process."""
    live, withdrawn = arrival.start or (0, 0)
    next_place = {False: live, True: WITHDRAWN + withdrawn}
    facts = arrival.head.facts
    for group in _groups(arrival.read()):
        is_withdrawn = group[0][1]
        first, lowest = next_place[is_withdrawn], WITHDRAWN * is_withdrawn
        messages, masked = [], []
        for position, (message, _, markers) in enumerate(group, first):
            if message.answers is not None and not lowest <= message.answers < position:
                message = message._replace(answers=None)
            messages.append(message)
            if markers:
                masked += [(position, *marker, message.time) for marker in markers]
        batch = prepare_batch(Batch(facts, messages, Cursor(0, "", 0, {})), first, cleaner, fingerprint_key)
        yield batch._replace(masked=masked + batch.masked)
        next_place[is_withdrawn] += len(group)


def _groups(carried: Iterable[Carried]) -> Iterator[list[Carried]]:
    """Each small enough to hold in memory, and all live or all withdrawn."""
    group: list[Carried] = []
    size = 0
    for one in carried:
        if group and (size > _CHARACTERS_AT_ONCE or one[1] != group[0][1]):
            yield group
            group, size = [], 0
        group.append(one)
        size += len(one[0].text) + len(one[0].patch) + _CHARACTERS_A_MESSAGE
    if group:
        yield group
