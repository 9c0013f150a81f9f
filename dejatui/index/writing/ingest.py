"""The one path by which a source enters the archive, for a first build and an update alike."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from functools import cache

from dejatui.index import archive
from dejatui.index.clean import Cleaner
from dejatui.index.locators import locator_of, members_of, private_name
from dejatui.index.projects import project_path
from dejatui.index.rules import Policy
from dejatui.index.tombstones import session_key
from dejatui.index.updates.status import Survey
from dejatui.index.updates.survey import changed_members, newest_first, version_of, withheld_stamp
from dejatui.index.visibility import Gate
from dejatui.index.writing.identity import Identities, Shadowed
from dejatui.index.writing.prepare import Prepared, prepare
from dejatui.index.writing.reading import Unreadable, contained, members_in
from dejatui.index.writing.store import SessionWriter, record_change
from dejatui.model import WITHDRAWN
from dejatui.sources.base import Facts, StartOver
from dejatui.sources.registry import reader_for
from dejatui.sources.stamps import Problem, Source

_RETRY = 0
"""A stamp that no file has."""
_HEAD_BYTES = 1_000_000


class _Refused(Exception):
    """The gate does not admit the session with this key."""


def _is_emptied(source: Source, facts: Facts, opening: str) -> bool:
    """Whether a source that gives no message any more was rewound to its start, and kept its format.

    Then it is empty, or a log whose header is understood and which no longer holds its first prompt.
    """
    if source.member is not None or not (source.size and facts.cwd and source.path.endswith(".jsonl")):
        return source.member is None and not source.size

    import json

    word = max(re.findall(r"\w+", opening), key=len, default="")
    with contained(source), open(source.path, "rb") as file:
        file.readline(_HEAD_BYTES)
        start = file.read(_HEAD_BYTES)
    return not start or not (word.encode() in start or json.dumps(word)[1:-1].encode() in start)


class Ingest:
    """Works inside the caller's transaction."""

    def __init__(self, db: sqlite3.Connection, policy: Policy, gate: Gate, *, from_start: bool) -> None:
        self._db, self.policy, self._gate, self._from_start = db, policy, gate, from_start
        self._digest = gate.digest
        self._cleaner = Cleaner(policy.masking)
        self._gone: set[bytes] = set()
        self._identities = Identities(db, self._gone)
        self._holders: dict[str, Source] = {}
        """Changed files of many sessions, by path. Each is noted as read once all of its sessions are."""
        self.with_new_sessions: set[str] = set()
        """Harnesses whose titles from outside the transcripts may be waiting for their session."""
        self._project_path = cache(project_path)
        self._refused: set[str] = set()

    def plan(self, work: Survey) -> list[Source]:
        """The sessions to read, newest first."""
        sources = []
        for file in work.changed:
            try:
                members = members_in(file)
            except Unreadable as failure:
                self._note_failure(file, failure)
                continue
            if members is None:
                sources.append(file)
            else:
                changed, lost = changed_members(
                    self._db, file, members, self._gate, everything=self._from_start
                )
                sources += changed
                self._gone.update(lost)
                self._holders[file.path] = file
        for locator in work.gone:
            inside = self._db.execute(
                "SELECT locator FROM sources WHERE locator >= ? AND locator < ?", members_of(locator)
            )
            self._gone.update([locator, *(member for [member] in inside)])
        return newest_first(sources)

    def resume_point(self, source: Source) -> tuple[bytes, int] | None:
        """The stored cursor and how many live messages it covers, if this version made it."""
        if self._from_start or source.member is not None:
            return None
        row: tuple[bytes, int] | None = self._db.execute(
            "SELECT cursor, coalesce(messages, 0) FROM cursors JOIN sources USING (locator) "
            "LEFT JOIN sessions ON number = session WHERE locator = ? AND cursors.version = ?",
            (locator_of(source), version_of(source.harness)),
        ).fetchone()
        return row

    def take(
        self, source: Source, on_offset: Callable[[int], None], ready: Iterable[Prepared] | None
    ) -> bool:
        """Bring one source's session up to date, or leave it as it was and record why."""
        key = self.policy.key
        try:
            if ready is None and (point := self.resume_point(source)):
                try:
                    return self._store(source, prepare(source, self._cleaner, key, *point), on_offset, False)
                except StartOver:
                    pass
            return self._store(source, ready or prepare(source, self._cleaner, key), on_offset, True)
        except Unreadable as failure:
            self._note_failure(source, failure)
        except Shadowed as shadow:
            self._note(source, shadowed_by=shadow.session)
        except _Refused as refusal:
            row = (private_name(locator_of(source)), withheld_stamp(source, self._digest), str(refusal))
            self._db.execute("INSERT OR REPLACE INTO withheld VALUES (?, ?, ?)", row)
            self._drop_source(locator_of(source), "session IS NULL")
        return False

    def finish(self) -> int:
        """Call once every planned source was taken. Returns how many sessions lost theirs."""
        for file in self._holders.values():
            self._note(file)
        count = 0
        for locator in self._gone:
            held = "SELECT session FROM sources WHERE locator = ? AND session IS NOT NULL"
            for [session] in self._db.execute(held, (locator,)).fetchall():
                count += 1
                if not self._identities.pass_to_copy(session):
                    self._db.execute("UPDATE sessions SET archived = 1 WHERE number = ?", (session,))
            self._drop_source(locator)
        self._gone.clear()
        self._holders.clear()
        return count

    def retitle(self, harness: str, stamp: int | None) -> Problem | None:
        """Apply the titles that an agent keeps outside its transcripts."""
        reader = reader_for(harness)
        try:
            titles = reader.titles()
        except OSError as error:
            return Problem(error.filename or reader.label, error.strerror or str(error), harness)
        if stamp is not None:
            archive.set_meta(self._db, f"titles:{harness}", stamp)
        if not titles:
            return None
        rows = self._db.execute(
            "SELECT number, session_id, side_title FROM sessions WHERE harness = ?", (harness,)
        )
        for session, session_id, old in rows.fetchall():
            raw = titles.get(session_id, old)
            if raw != old and (title := self._cleaner.title(raw) or None) != old:
                self._db.execute("UPDATE sessions SET side_title = ? WHERE number = ?", (title, session))
                record_change(self._db, session, 2 * WITHDRAWN, retitled=True)
        return None

    def _store(
        self, source: Source, batches: Iterable[Prepared], on_offset: Callable[[int], None], from_start: bool
    ) -> bool:
        db, locator = self._db, locator_of(source)
        db.execute("SAVEPOINT source")
        try:
            writer, has_messages = None, False
            for batch in batches:
                project = self._admitted(source, batch.facts)
                if writer is None and (session := self._identities.session_for(source, batch)):
                    if from_start:
                        self.with_new_sessions.add(source.harness)
                    writer = SessionWriter(db, session, self._cleaner, from_start=from_start)
                if writer:
                    writer.add(batch)
                has_messages |= bool(batch.blocks)
                on_offset(min(batch.offset, source.size))
            if from_start and batch.skipped and (writer is None or writer.is_empty):
                raise Unreadable("it has damaged lines and no readable message")
            opening = writer.old_opening if writer and from_start and not has_messages else None
            if opening is not None and not _is_emptied(source, batch.facts, opening):
                raise Unreadable("it was rewritten, and has no message in a format that we know")
            if writer:
                as_before = "SELECT 1 FROM sources WHERE locator = ? AND stamp = ? AND error IS NULL"
                same = (
                    self._identities.changed_format
                    or db.execute(as_before, (locator, source.stamp)).fetchone()
                )
                writer.finish(batch.facts, project, source, source_changed=not same)
            self._note(source, session=writer.session if writer else None, skipped=batch.skipped)
            if source.member is None:
                row = (locator, version_of(source.harness), batch.cursor)
                db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", row)
        except (StartOver, Unreadable, Shadowed, _Refused):
            db.execute("ROLLBACK TO source")
            db.execute("RELEASE source")
            raise
        db.execute("RELEASE source")
        return writer is not None

    def _admitted(self, source: Source, facts: Facts) -> str:
        """The path of its project."""
        project = self._cleaner.label(self._project_path(facts.cwd)) if facts.cwd else ""
        if not self._gate.admits(source.harness, facts, project, refused=self._refused):
            self._refused.add(session_key(source.harness, facts.session_id))
            dejas = session_key(source.harness, facts.deja_id or "")
            listed = dejas in self._gate.forgotten_by_deja
            raise _Refused(dejas if listed else session_key(source.harness, facts.session_id))
        return project

    def _note_failure(self, source: Source, failure: Unreadable) -> None:
        if failure.will_pass:
            self._holders.pop(source.path, None)
        self._note(source._replace(stamp=_RETRY) if failure.will_pass else source, error=str(failure))

    def _note(
        self,
        source: Source,
        *,
        session: int | None = None,
        shadowed_by: int | None = None,
        skipped: int | None = None,
        error: str | None = None,
    ) -> None:
        """What is not given stays as it was, except the error."""
        locator = locator_of(source)
        self._db.execute(
            "INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, coalesce(?6, 0), ?7) "
            "ON CONFLICT (locator) DO UPDATE SET stamp = ?2, version = ?3, session = coalesce(?4, session), "
            "shadowed_by = CASE WHEN ?4 IS NULL THEN coalesce(?5, shadowed_by) END, "
            "skipped = coalesce(?6, skipped), error = ?7",
            (locator, source.stamp, version_of(source.harness), session, shadowed_by, skipped, error),
        )
        if session and self._digest:
            self._db.execute("DELETE FROM withheld WHERE name = ?", (private_name(locator),))

    def _drop_source(self, locator: bytes, only_if: str = "1") -> None:
        if self._db.execute(f"DELETE FROM sources WHERE locator = ? AND {only_if}", (locator,)).rowcount:
            self._db.execute("DELETE FROM cursors WHERE locator = ?", (locator,))
