"""The writer's run: ingest what changed, newest first, and commit early and then less often."""

import os
import sqlite3
import time
from collections.abc import Generator
from contextlib import closing

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.ingest import Ingest, Reading
from dejatui.index.lock import WriterLock
from dejatui.index.status import OnProgress, Progress
from dejatui.index.survey import Survey, survey
from dejatui.index.term_writer import TermWriter
from dejatui.sources.scan import Problem, Source

FIRST_COMMIT_SECONDS = 0.15
LONGEST_BATCH_SECONDS = 15.0
BULK_BYTES = 64_000_000
_REPORT_SECONDS = 0.1
SHORTEST_TURN_SECONDS = 0.5


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spare_workers() -> int:
    """Reading is twice the work of storing, so more than three would only wait for the writer."""
    return min(3, usable_cores() // 2)


class Writer:
    def __init__(self, folders: Folders, lock: WriterLock, on_progress: OnProgress) -> None:
        self._folders, self._lock, self._on_progress = folders, lock, on_progress
        self._progress = Progress("indexing")
        self._reported = 0.0
        self._batch_seconds = FIRST_COMMIT_SECONDS
        self._batch_start = time.monotonic()
        self.changed = 0
        self.problems: list[Problem] = []

    def run(self, *, rebuild: bool = False) -> None:
        """Call with the lock held. Between batches it is lent to any process that waits for it."""
        mask = os.umask(0o077)
        try:
            while not self._take_turn(rebuild):
                self._lock.release()
                self._lock.acquire(lambda: self._on_progress(self._progress._replace(stage="waiting")))
        finally:
            os.umask(mask)

    def _take_turn(self, rebuild: bool) -> bool:
        """Whether the work was finished."""
        with closing(archive.open_for_writing(self._folders)) as db:
            work = survey(db, everything=rebuild)
            self.problems = work.problems
            bulk = sum(source.size for source in work.changed) > BULK_BYTES
            with closing(TermWriter(self._folders, db)) as terms:
                if bulk or rebuild or terms.needs_refill:
                    terms.plan_bulk(
                        threads=min(3, max(1, usable_cores() // 2)) if bulk else min(3, usable_cores())
                    )
                self._batch_start = time.monotonic()
                if terms.needs_refill and not rebuild:
                    self._refill(db, terms, commit_early=True)
                # A rebuild leaves the old terms to answer until the new ones are whole.
                finished = self._ingest(db, work, None if rebuild else terms, bulk)
                if rebuild:
                    self._refill(db, terms, commit_early=False)
                terms.follow()
                self._commit(db, terms)
                terms.finish()
            # A reader in the way is not waited for: the next run will empty the log.
            db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        return finished

    def _ingest(self, db: sqlite3.Connection, work: Survey, terms: TermWriter | None, bulk: bool) -> bool:
        ingest = Ingest(db, work.gone, from_start=terms is None)
        total, done = sum(source.size for source in work.changed) or 1, 0
        self._progress = self._progress._replace(stage="indexing")

        def on_offset(offset: int) -> None:
            self._report((done + offset) / total)

        turn_ends = time.monotonic() + SHORTEST_TURN_SECONDS
        db.execute("BEGIN IMMEDIATE")
        with closing(_readings(work.changed, ingest, spare_workers() if bulk else 0)) as readings:
            for source, ready in readings:
                self.changed += ingest.take(source, on_offset, ready)
                done += source.size
                if terms:
                    terms.follow()
                if terms and time.monotonic() > turn_ends and self._lock.is_awaited():
                    self._retitle(ingest, work)
                    return False
                if self._batch_is_over():
                    self._retitle(ingest, work)
                    self._commit(db, terms)
                    db.execute("BEGIN IMMEDIATE")
        self.changed += ingest.archive_the_gone()
        self._retitle(ingest, work)
        return True

    def _retitle(self, ingest: Ingest, work: Survey) -> None:
        for harness in {*work.retitled, *(source.harness for source in work.changed)}:
            problem = ingest.retitle(harness, work.retitled.get(harness))
            if problem and problem not in self.problems:
                self.problems.append(problem)

    def _refill(self, db: sqlite3.Connection, terms: TermWriter, *, commit_early: bool) -> None:
        total, done = db.execute("SELECT total(characters) FROM sessions").fetchone()[0] or 1, 0
        self._progress = self._progress._replace(stage="rebuilding")
        for characters in terms.refill():
            done += characters
            self._report(done / total)
            if commit_early and self._batch_is_over():
                self._commit(db, terms)

    def _batch_is_over(self) -> bool:
        return time.monotonic() - self._batch_start >= self._batch_seconds

    def _commit(self, db: sqlite3.Connection, terms: TermWriter | None) -> None:
        """The archive goes first. After a crash between the two, the term index catches up from it."""
        if db.in_transaction:
            db.execute("COMMIT")
        if terms:
            terms.commit()
        self._batch_seconds = min(self._batch_seconds * 5, LONGEST_BATCH_SECONDS)
        self._batch_start = time.monotonic()
        self._progress = self._progress._replace(commits=self._progress.commits + 1)
        self._on_progress(self._progress)

    def _report(self, fraction: float) -> None:
        self._progress = self._progress._replace(fraction=min(fraction, 1.0))
        if time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._on_progress(self._progress)


def _readings(sources: list[Source], ingest: Ingest, workers: int) -> Generator[Reading, None, None]:
    if workers:
        from dejatui.index.read_ahead import read_ahead

        yield from read_ahead(sources, ingest, workers)
    else:
        yield from ((source, None) for source in sources)
