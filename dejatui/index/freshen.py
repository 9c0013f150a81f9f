"""Bringing the index up to date before an answer. With nothing to do, it loads none of the writer."""

import errno
import os
from collections.abc import Callable

from dejatui.index.library import Library
from dejatui.index.status import OnProgress, Progress, Update, describe_problems
from dejatui.index.survey import failures, survey

BUSY_NOTE = "Another process is indexing, so the newest history may be missing."


def freshen(
    library: Library,
    on_progress: OnProgress = lambda _: None,
    *,
    wait: bool = False,
    rebuild: bool = False,
    saw_changes: Callable[[], bool | None] = lambda: None,
) -> Update:
    """Without `wait`, a busy writer or a read-only folder gives a stale answer, not a delay or an error."""
    current = library.terms_are_current()
    changes, problems = saw_changes(), []
    if changes is None:
        work = survey(library.db)
        changes, problems = work.has_work, work.problems
    if current and not changes and not rebuild:
        return Update(notes=describe_problems(problems + failures(library.db)))

    from dejatui.index.lock import WriterLock

    folders = library.folders
    for folder in (folders.data, folders.cache):
        if os.path.isdir(folder) and not os.access(folder, os.W_OK):
            if wait:
                raise OSError(errno.EROFS, "The folder is read-only", folder)
            return Update(stale=True, notes=(f"{folder} is read-only, so the index was not updated.",))
    lock = WriterLock(folders)
    try:
        if wait:
            lock.acquire(lambda: on_progress(Progress("waiting")))
        elif not lock.try_acquire():
            return Update(stale=True, notes=(BUSY_NOTE,))

        from dejatui.index.writer import Writer

        writer = Writer(folders, lock, on_progress)
        try:
            writer.run(rebuild=rebuild)
        except Exception as error:
            if wait:
                raise
            from dejatui.index.faults import explain

            return Update(writer.changed, True, (f"The index was not updated. {explain(error)}",))
    finally:
        lock.close()
        library.refresh()
    return Update(writer.changed, notes=describe_problems(writer.problems + failures(library.db)))
