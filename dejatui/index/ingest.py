"""The one path by which a source enters the archive, for a first build and an update alike."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator

import xxhash

from dejatui.index import blocks
from dejatui.index.clean import clean_title
from dejatui.index.prepare import Prepared, prepare
from dejatui.index.store import SessionWriter, record_change
from dejatui.index.survey import READER_BY_HARNESS, path_key, version_of
from dejatui.index.transcript import parts
from dejatui.model import WITHDRAWN
from dejatui.sources.base import StartOver
from dejatui.sources.scan import Problem, Source

ID_LENGTH = 10

Reading = tuple[Source, Iterable[Prepared] | None]
"""A source, and the whole of it prepared, if another process has done that."""


class Unreadable(Exception):
    """A source failed. The reason quotes nothing from it."""


def read(source: Source, key: bytes, cursor: bytes | None = None, first: int = 0) -> Iterator[Prepared]:
    """Prepare a source. Whatever goes wrong in a reader is that source's failure, not the run's."""
    try:
        yield from prepare(READER_BY_HARNESS[source.harness], source.path, key, cursor, first)
    except StartOver:
        raise
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None
    except Exception as error:
        raise Unreadable(f"the {source.harness} reader failed with {type(error).__name__}") from None


class Ingest:
    """Works inside the caller's transaction."""

    def __init__(self, db: sqlite3.Connection, gone: Iterable[bytes], *, from_start: bool) -> None:
        self._db, self._from_start = db, from_start
        self._gone = set(gone)
        [self.fingerprint_key] = db.execute("SELECT value FROM meta WHERE key = 'fingerprint_key'").fetchone()

    def resume_point(self, source: Source) -> tuple[bytes, int] | None:
        """The stored cursor and how many live messages it covers, if this version made it."""
        row: tuple[bytes, int] | None = self._db.execute(
            "SELECT cursor, coalesce(messages, 0) FROM cursors JOIN sources USING (path) "
            "LEFT JOIN sessions ON number = session WHERE cursors.path = ? AND cursors.version = ?",
            (path_key(source.path), version_of(READER_BY_HARNESS[source.harness])),
        ).fetchone()
        return None if self._from_start else row

    def take(
        self, source: Source, on_offset: Callable[[int], None], ready: Iterable[Prepared] | None = None
    ) -> bool:
        """Bring one source's session up to date, or leave it as it was and record why.

        `ready` is a reading of the whole source, if another process has made one.
        """
        try:
            if ready is None and (point := self.resume_point(source)):
                try:
                    return self._store(source, read(source, self.fingerprint_key, *point), on_offset, False)
                except StartOver:
                    pass
            return self._store(source, ready or read(source, self.fingerprint_key), on_offset, True)
        except Unreadable as failure:
            self._note_source(source, error=str(failure))
            return False

    def archive_the_gone(self) -> int:
        """Mark the sessions whose source vanished and turned up nowhere else."""
        count = 0
        for path in self._gone:
            count += self._db.execute(
                "UPDATE sessions SET archived = 1 "
                "WHERE number = (SELECT session FROM sources WHERE path = ?)",
                (path,),
            ).rowcount
            self._drop_source(path)
        self._gone.clear()
        return count

    def retitle(self, harness: str, stamp: int | None) -> Problem | None:
        """Apply the titles that an agent keeps outside its transcripts."""
        reader = READER_BY_HARNESS[harness]
        try:
            titles = reader.titles()
        except OSError as error:
            return Problem(error.filename or reader.label, error.strerror or str(error))
        if stamp is not None:
            self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (f"titles:{harness}", stamp))
        if not titles:
            return None
        rows = self._db.execute(
            "SELECT number, session_id, side_title FROM sessions WHERE harness = ?", (harness,)
        )
        for session, session_id, old in rows.fetchall():
            raw = titles.get(session_id, old)
            if raw != old and (title := clean_title(raw) or None) != old:
                self._db.execute("UPDATE sessions SET side_title = ? WHERE number = ?", (title, session))
                record_change(self._db, session, 2 * WITHDRAWN, retitled=True)
        return None

    def _store(
        self, source: Source, batches: Iterable[Prepared], on_offset: Callable[[int], None], from_start: bool
    ) -> bool:
        db, path = self._db, path_key(source.path)
        db.execute("SAVEPOINT source")
        try:
            writer = None
            for batch in batches:
                if writer is None and (session := self._session_for(source, batch)):
                    writer = SessionWriter(db, session, from_start=from_start)
                if writer:
                    writer.add(batch)
                on_offset(batch.offset)
            if from_start and batch.skipped and (writer is None or writer.is_empty):
                raise Unreadable("it has damaged lines and no readable message")
            if writer:
                same = db.execute(
                    "SELECT 1 FROM sources WHERE path = ? AND stamp = ? AND error IS NULL",
                    (path, source.stamp),
                )
                writer.finish(batch.facts, source, source_changed=not same.fetchone())
            self._note_source(source, error=None)
            db.execute(
                "UPDATE sources SET session = coalesce(?, session), skipped = ? WHERE path = ?",
                (writer and writer.session, batch.skipped, path),
            )
            version = version_of(READER_BY_HARNESS[source.harness])
            db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", (path, version, batch.cursor))
        except (StartOver, Unreadable):
            db.execute("ROLLBACK TO source")
            db.execute("RELEASE source")
            raise
        db.execute("RELEASE source")
        return writer is not None

    def _session_for(self, source: Source, batch: Prepared) -> int | None:
        """The session that this source continues, or a new one. None until it has a message."""
        db, session_id = self._db, batch.facts.session_id
        held = db.execute(
            "SELECT number, session_id FROM sources JOIN sessions ON number = session WHERE sources.path = ?",
            (path_key(source.path),),
        ).fetchone()
        if held and (held[1] == session_id or not batch.blocks):
            return int(held[0])
        if not batch.blocks:
            return self._moved_session(source, batch)
        if held:
            db.execute("UPDATE sessions SET archived = 1 WHERE number = ?", (held[0],))
        return self._moved_session(source, batch) or self._new_session(source, session_id)

    def _moved_session(self, source: Source, batch: Prepared) -> int | None:
        """A session of the same id whose file has just vanished, or that began the same and has none."""
        rows = self._db.execute(
            "SELECT number, sources.path FROM sessions LEFT JOIN sources ON session = number "
            "WHERE session_id = ? AND sessions.harness = ?",
            (batch.facts.session_id, source.harness),
        )
        start = [blocks.parts_of(block)[0] for _, block in batch.blocks[:1]]
        candidates = []
        for session, path in rows.fetchall():
            if path is None or path in self._gone:
                same_start = bool(start) and start == [parts(self._db, session).get(0)]
                if same_start or path:
                    candidates.append((same_start, session, path))
        if not candidates:
            return None
        _, session, path = max(candidates)
        self._drop_source(path)
        return int(session)

    def _new_session(self, source: Source, session_id: str) -> int:
        """Its id comes from the agent's, so it is the same after any rebuild. A twin adds its path."""
        seed = f"{source.harness}:{session_id}".encode()
        while True:
            row = self._db.execute(
                "INSERT OR IGNORE INTO sessions (id, harness, session_id) VALUES (?, ?, ?)",
                (xxhash.xxh3_64_hexdigest(seed)[:ID_LENGTH], source.harness, session_id),
            )
            if row.rowcount and row.lastrowid:
                return row.lastrowid
            seed += path_key(source.path)

    def _note_source(self, source: Source, error: str | None) -> None:
        version = version_of(READER_BY_HARNESS[source.harness])
        self._db.execute(
            "INSERT INTO sources (path, harness, stamp, version, error) VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT (path) DO UPDATE SET stamp = ?3, version = ?4, error = ?5",
            (path_key(source.path), source.harness, source.stamp, version, error),
        )

    def _drop_source(self, path: bytes | None) -> None:
        for table in ("sources", "cursors"):
            self._db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
