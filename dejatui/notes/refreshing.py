"""Bringing what is derived from notes up to date. Reading is right without it, only slower."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dejatui.index.library import Library
from dejatui.index.note_schema import waiting_path
from dejatui.index.notes.origins import adopt_notes, awaited_remotes
from dejatui.index.notes.terms import Batch, update_terms
from dejatui.notes.notebook import PERSONAL, WAITING, Notebook, Source


def is_behind(notebook: Notebook) -> bool:
    sources = notebook.sources
    uncopied = any(source.raw or source.kind == WAITING for source in (*sources, *notebook.task_sources))
    return uncopied or bool(sources and (_unindexed(notebook) or _is_awaited(notebook)))


def current_notebook(library: Library, folder: str | None) -> Notebook:
    """For commands and screens, which may write. It never waits for an index run."""
    notebook = Notebook(library, folder)
    if not is_behind(notebook):
        return notebook

    from dejatui.index.notes.store import notes_lock, private_files

    # In a read-only or full folder, the notes are read from where they are.
    with suppress(OSError), notes_lock(library.folders), private_files():
        _refresh(library, folder)
    return Notebook(library, folder)


@contextmanager
def editing(library: Library, folder: str | None) -> Iterator[Notebook]:
    """Nobody else writes notes inside this, and what is derived follows at its end."""
    from dejatui.index.notes.store import notes_lock, private_files

    with notes_lock(library.folders):
        library.refresh()
        yield Notebook(library, folder)
        with suppress(OSError), private_files():
            _refresh(library, folder)


def _refresh(library: Library, folder: str | None) -> None:
    from dejatui.index.notes.cache import discard_note_cache, write_copy
    from dejatui.index.notes.store import take_in_waiting_notes, writing_notes
    from dejatui.index.term_schema import is_library_fault

    if os.path.exists(waiting_path(library.folders)):
        take_in_waiting_notes(library.folders)
    # The archive may have been made just now.
    library.refresh()
    notebook = Notebook(library, folder)
    if notebook.place and _is_awaited(notebook):
        with suppress(BlockingIOError), writing_notes(library.folders, wait=False) as writer:
            adopt_notes(writer.db, notebook.place.project, notebook.mask(notebook.project))
        library.refresh()
        notebook = Notebook(library, folder)
    discard_note_cache(library.folders, but=notebook.cache)
    os.makedirs(notebook.cache, 0o700, exist_ok=True)
    for source in (*notebook.sources, *notebook.task_sources):
        if source.raw:
            notes = map(notebook.cleaned, filter(notebook.admits, source.table.of_projects(None)))
            write_copy(notebook.cache, source.name, source.stamp, notes, source.remark)
    notebook = Notebook(library, folder)
    batches = [_batch(notebook, *pair) for pair in _unindexed(notebook) if not pair[0].raw]
    try:
        if batches:
            update_terms(notebook.cache, batches)
    except BaseException as error:
        if not is_library_fault(error):
            raise
        discard_note_cache(library.folders)


def _is_awaited(notebook: Notebook) -> bool:
    """Whether notes of this repository came from another machine before it was cloned."""
    return bool(notebook.place and awaited_remotes(notebook.library.db, notebook.place.project))


def _unindexed(notebook: Notebook) -> list[tuple[Source, int | None]]:
    """Sources, each with the stamp that the term index has for it."""
    terms = notebook.terms
    whole = terms.vocabulary.revision == terms.revision
    pairs = ((source, terms.stamp_of(source.name)) for source in notebook.sources if source.kind != WAITING)
    return [(source, stamp) for source, stamp in pairs if stamp != source.stamp or not whole]


def _batch(notebook: Notebook, source: Source, indexed: int | None) -> Batch:
    if source.kind != PERSONAL:
        return Batch(source.name, source.stamp, list(source.table.of_projects(None)), whole=True)
    since = indexed if indexed and indexed <= source.stamp else 0
    notes = list(map(notebook.veiled, source.table.changed_since(since)))
    return Batch(source.name, source.stamp, notes, whole=not since)
