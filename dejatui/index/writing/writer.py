"""The writer's run: settle what is owed, ingest what changed, and commit early and then less often."""

import os
import sqlite3
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import TYPE_CHECKING

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.exchange.twins import holds_imports
from dejatui.index.lock import WriterLock
from dejatui.index.projects import projects_are_matched
from dejatui.index.rules import Policy
from dejatui.index.updates.status import OnProgress, Progress, Stage, Survey
from dejatui.index.updates.survey import survey
from dejatui.index.visibility import Gate
from dejatui.index.writing.ingest import Ingest
from dejatui.index.writing.prepare import Prepared, prepare
from dejatui.index.writing.term_writer import TermWriter
from dejatui.settings import Settings, load_settings
from dejatui.sources.stamps import Problem, Source

if TYPE_CHECKING:
    from dejatui.index.exchange.intake import Delivery, Intake
    from dejatui.index.writing.read_ahead import Item, Prepare, Reading

FIRST_COMMIT_SECONDS = 0.04
LONGEST_BATCH_SECONDS = 15.0
SHORTEST_TURN_SECONDS = 0.5
BULK_BYTES = 64_000_000
_REPORT_SECONDS = 0.1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spare_workers() -> int:
    """Reading is under twice the work of storing, so a third would only wait for the writer."""
    return min(2, usable_cores() // 2)


class Writer:
    def __init__(self, folders: Folders, lock: WriterLock, on_progress: OnProgress) -> None:
        self._folders, self._lock, self._on_progress = folders, lock, on_progress
        self._progress = Progress("indexing")
        self._reported = 0.0
        self._batch_seconds = FIRST_COMMIT_SECONDS
        self._batch_start = time.monotonic()
        self._work: Survey | None = None
        self._delivery: Delivery | None = None
        self.changed = 0
        self.problems: list[Problem] = []

    def run(
        self,
        work: Survey | None,
        *,
        rebuild: bool = False,
        approve_patterns: bool = False,
        delivery: "Delivery | None" = None,
    ) -> None:
        """Call with the lock held. Between batches it is lent to any process that waits for it.

        `work` is a survey made just now, if there is one that settling cannot outdate.
        """
        self._work, self._delivery = work, delivery
        mask = os.umask(0o077)
        try:
            while not self._take_turn(rebuild, approve_patterns):
                self._lock.release()
                self._lock.acquire(lambda: self._on_progress(self._progress._replace(stage="waiting")))
        finally:
            os.umask(mask)

    def _take_turn(self, rebuild: bool, approve_patterns: bool) -> bool:
        """Whether the work was finished."""
        settings, gate = load_settings(self._folders), Gate(self._folders)
        with closing(archive.open_for_writing(self._folders)) as db:
            policy = Policy(db, settings)
            if approve_patterns:
                policy.approve_all()
            self._settle(db, policy, gate)
            ingest = Ingest(db, policy, gate, from_start=rebuild)
            with closing(TermWriter(self._folders, db)) as terms:
                finished = self._update(db, terms, ingest, settings, gate, rebuild)
            # A reader in the way is not waited for: the next run will empty the log.
            db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        return finished

    def _settle(self, db: sqlite3.Connection, policy: Policy, gate: Gate) -> None:
        """Take out what must no longer be stored. Each step leaves a record, so any run can finish it."""
        if forgotten := gate.forgotten_in(db):
            from dejatui.index.writing.removal import delete_sessions

            with archive.transaction(db):
                delete_sessions(db, forgotten)
        if policy.wanted != policy.stored:
            from dejatui.index.writing.scrub import follow_rules

            with archive.transaction(db):
                follow_rules(db, policy, lambda fraction: self._report("redacting", fraction), self._folders)
        if archive.owes_purge(db):
            from dejatui.index.writing.removal import purge_archive

            # A delete only hides a document in tantivy. Its words go when the index is made afresh.
            with closing(TermWriter(self._folders, db)) as terms:
                self._refill(db, terms, "purging")
                self._commit(db, terms)
                terms.finish()
            purge_archive(db, self._folders)

    def _update(
        self,
        db: sqlite3.Connection,
        terms: TermWriter,
        ingest: Ingest,
        settings: Settings,
        gate: Gate,
        rebuild: bool,
    ) -> bool:
        if terms.needs_refill and not rebuild:
            self._refill(db, terms, "rebuilding", commit_early=True)
        # A rebuild leaves the old terms to answer until the new ones are whole.
        following = None if rebuild else terms
        work, self._work = self._work or survey(db, settings, gate, everything=rebuild), None
        self.problems = work.problems
        projects = archive.count_projects(db)
        finished = self._ingest(db, ingest, work, following)
        has_new_projects = archive.count_projects(db) > projects
        if finished and has_new_projects:
            # The new sessions name folders where other agents may keep history.
            more = survey(db, settings, gate, in_projects_only=True)
            finished = self._ingest(db, ingest, more, following)
        has_new_projects = has_new_projects and holds_imports(db)
        if has_new_projects or self._delivery or not projects_are_matched(db, settings):
            from dejatui.index.exchange.counterparts import Counterparts

            Counterparts(db, settings).rematch()
        if rebuild:
            self._refill(db, terms, "rebuilding")
        if finished and self._delivery:
            from dejatui.index.exchange.intake import Intake

            intake = Intake(db, ingest.policy, gate, settings)
            finished = self._import(db, terms, self._delivery, intake, ingest.policy)
        terms.follow()
        self._commit(db, terms)
        terms.finish()
        return finished

    def _ingest(self, db: sqlite3.Connection, ingest: Ingest, work: Survey, terms: TermWriter | None) -> bool:
        if not db.in_transaction:
            db.execute("BEGIN IMMEDIATE")
        sources = ingest.plan(work)
        bulk = sum(source.size for source in sources if not ingest.resume_point(source)) > BULK_BYTES

        def take(source: Source, on_offset: Callable[[int], None], ready: Iterable[Prepared] | None) -> None:
            self.changed += ingest.take(source, on_offset, ready)

        readings = _readings(sources, prepare, lambda one: not ingest.resume_point(one), ingest.policy, bulk)
        total = sum(source.size for source in sources)
        if not self._take_each(db, terms, readings, take, total, bulk, lambda: self._retitle(ingest, work)):
            return False
        self.changed += ingest.finish()
        self._retitle(ingest, work)
        return True

    def _import(
        self,
        db: sqlite3.Connection,
        terms: TermWriter,
        delivery: "Delivery",
        intake: "Intake",
        policy: Policy,
    ) -> bool:
        from dejatui.index.exchange.intake import Arrival, prepare_arrival

        def take(arrival: Arrival, _: Callable[[int], None], ready: Iterable[Prepared] | None) -> None:
            failure = intake.take(arrival, delivery.place, ready)
            self.changed += failure is None
            delivery.stored(arrival, failure)

        while arrivals := delivery.plan(intake):
            total = sum(arrival.size for arrival in arrivals)
            # A batch has a third of the bytes of the transcripts that it came from.
            bulk = total * 3 > BULK_BYTES
            readings = _readings(arrivals, prepare_arrival, lambda one: one.portable, policy, bulk)
            if not self._take_each(db, terms, readings, take, total, bulk, lambda: None):
                return False
        return True

    def _take_each(
        self,
        db: sqlite3.Connection,
        terms: TermWriter | None,
        readings: "Generator[Reading[Item], None, None]",
        take: "Callable[[Item, Callable[[int], None], Iterable[Prepared] | None], None]",
        total: int,
        bulk: bool,
        before_commit: Callable[[], None],
    ) -> bool:
        """False when it stepped aside for another writer."""
        if terms and bulk:
            terms.plan_bulk(threads=min(3, max(1, usable_cores() // 2)))
        done = 0

        def on_offset(offset: int) -> None:
            self._report("indexing", (done + offset) / (total or 1))

        self._batch_start = turn_start = time.monotonic()
        with closing(readings):
            for source, ready in readings:
                take(source, on_offset, ready)
                done += source.size
                on_offset(0)
                if terms:
                    terms.follow()
                if (
                    terms
                    and time.monotonic() - turn_start > SHORTEST_TURN_SECONDS
                    and self._lock.is_awaited()
                ):
                    before_commit()
                    return False
                if self._batch_is_over():
                    before_commit()
                    self._commit(db, terms)
                    db.execute("BEGIN IMMEDIATE")
        return True

    def _retitle(self, ingest: Ingest, work: Survey) -> None:
        for harness in {*work.retitled, *ingest.with_new_sessions}:
            problem = ingest.retitle(harness, work.retitled.get(harness))
            if problem and problem not in self.problems:
                self.problems.append(problem)

    def _refill(
        self, db: sqlite3.Connection, terms: TermWriter, stage: Stage, *, commit_early: bool = False
    ) -> None:
        total, done = db.execute("SELECT total(characters) FROM sessions").fetchone()[0], 0
        if total:
            terms.plan_bulk(threads=min(3, usable_cores()))
        self._batch_start = time.monotonic()
        for characters in terms.refill():
            done += characters
            self._report(stage, done / (total or 1))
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
        self._batch_seconds = min(self._batch_seconds * 8, LONGEST_BATCH_SECONDS)
        self._batch_start = time.monotonic()
        self._progress = self._progress._replace(commits=self._progress.commits + 1)
        self._on_progress(self._progress)

    def _report(self, stage: Stage, fraction: float) -> None:
        self._progress = self._progress._replace(stage=stage, fraction=min(fraction, 1.0))
        if time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._on_progress(self._progress)


def _readings(
    sources: "list[Item]",
    prepare: "Prepare[Item]",
    suits: "Callable[[Item], bool]",
    policy: Policy,
    bulk: bool,
) -> "Generator[Reading[Item], None, None]":
    if bulk and (workers := spare_workers()):
        from dejatui.index.writing.read_ahead import read_ahead

        yield from read_ahead(sources, prepare, suits, policy, workers)
    else:
        yield from ((source, None) for source in sources)
