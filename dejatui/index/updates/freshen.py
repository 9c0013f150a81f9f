"""Bringing the index up to date before an answer. With nothing to do, it loads none of the writer."""

import errno
import os
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING

from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.locators import source_at
from dejatui.index.projects import projects_are_matched
from dejatui.index.updates.status import OnProgress, Progress, Survey, Update, describe_problems
from dejatui.sources.stamps import Problem

if TYPE_CHECKING:
    from dejatui.index.exchange.intake import Delivery

BUSY_NOTE = "Another process is indexing, so the newest history may be missing."
UNMASKED_NOTE = "Redaction is off in config.toml: secrets are stored as they were written."
PENDING_NOTE = (
    "New patterns in config.toml mask on display only. `dejatui leaks --apply` rewrites stored text."
)


def freshen(
    library: Library,
    on_progress: OnProgress = lambda _: None,
    *,
    wait: bool = False,
    rebuild: bool = False,
    approve_patterns: bool = False,
    surveyed: Callable[[], Survey | None] = lambda: None,
    delivery: "Delivery | None" = None,
) -> Update:
    """Without `wait`, a busy writer or a read-only folder gives a stale answer, not a delay or an error."""
    settled = is_settled(library)
    work = surveyed() or survey_of(library)
    if settled and not (work.has_work or rebuild or approve_patterns or delivery):
        return Update(notes=_notes(library, work.problems))

    from dejatui.index.lock import WriterLock

    folders = library.folders
    for folder in (folders.data, folders.cache):
        if os.path.isdir(folder) and not os.access(folder, os.W_OK):
            if wait:
                raise OSError(errno.EROFS, "The folder is read-only", folder)
            return Update(stale=True, notes=(f"{folder} is read-only, so the index was not updated.",))
    lock = WriterLock(folders)
    try:
        at_once = lock.try_acquire()
        if not (at_once or wait):
            return Update(stale=True, notes=(BUSY_NOTE,))
        if not at_once:
            lock.acquire(lambda: on_progress(Progress("waiting")))

        from dejatui.index.writing.writer import Writer

        writer = Writer(folders, lock, on_progress)
        try:
            writer.run(
                work if at_once and settled and not (rebuild or approve_patterns) else None,
                rebuild=rebuild,
                approve_patterns=approve_patterns,
                delivery=delivery,
            )
        except Exception as error:
            if wait:
                raise
            from dejatui.index.faults import explain

            return Update(writer.changed, True, (f"The index was not updated. {explain(error)}",))
    finally:
        lock.close()
        library.refresh()
    return Update(writer.changed, notes=_notes(library, writer.problems))


def survey_of(library: Library) -> Survey:
    from dejatui.index.updates.survey import survey

    return survey(library.db, library.settings, library.gate)


def is_settled(library: Library) -> bool:
    """Whether a writer has nothing to do, leaving the agents' stores aside."""
    db, policy = library.db, library.policy
    owed = policy.wanted != policy.stored or archive.owes_purge(db) or library.gate.forgotten_in(db)
    return not owed and projects_are_matched(db, library.settings) and library.terms_are_current()


def standing_notes(library: Library) -> tuple[str, ...]:
    """What the user must be reminded of for as long as it holds."""
    policy = library.policy
    return (UNMASKED_NOTE,) * (not policy.masking.enabled) + (PENDING_NOTE,) * bool(policy.pending)


def failures(db: sqlite3.Connection) -> list[Problem]:
    """Sources that could not be read when they were last tried."""
    rows = db.execute("SELECT locator, error FROM sources WHERE error IS NOT NULL")
    found = ((source_at(locator), error) for locator, error in rows)
    return list(dict.fromkeys(Problem(source.path, error, source.harness) for source, error in found))


def _notes(library: Library, problems: list[Problem]) -> tuple[str, ...]:
    return standing_notes(library) + describe_problems(problems + failures(library.db))
