"""The notes that were made from a session, and deleting those that are to go with it."""

from collections.abc import Collection

from dejatui.index.library import Library
from dejatui.index.notes.cache import discard_note_cache
from dejatui.index.notes.note import Note, now
from dejatui.index.notes.store import writing_notes
from dejatui.index.tombstones import session_key
from dejatui.model import Session
from dejatui.notes.lifecycle import in_state
from dejatui.notes.notebook import Notebook
from dejatui.notes.refreshing import editing


def notes_made_from(library: Library, sessions: Collection[Session]) -> list[Note]:
    """Oldest first. One that is `shared` also has a line in a MEMORY.md, which deleting leaves alone."""
    notebook = Notebook(library, None)
    keys = {session_key(session.harness, session.session_id) for session in sessions}
    notes = {note.id: notebook.veiled(note) for note in notebook.own_notes() if note.session in keys}
    return sorted(notes.values(), key=lambda note: (note.created, note.id))


def source_session(library: Library, note: Note) -> Session | None:
    """None once it is forgotten or hidden, or if it is on another machine."""
    harness, _, session_id = note.session.partition(":")
    return next(iter(library.catalog.with_agents_id(harness, session_id)), None) if note.session else None


def delete_notes(library: Library, note_ids: Collection[str], *, wait: bool = True) -> int:
    """For good: no export or peer brings them back. Call it without the writer's lock.

    They are gone from every answer and from the cache at once, and from the archive's free pages with the
    next `freshen`. Without `wait`, it raises `BlockingIOError` during an index run.
    """
    if not note_ids:
        return 0
    with editing(library, None), writing_notes(library.folders, wait=wait) as writer:
        discard_note_cache(library.folders)
        # A note that a sweep merged into one of these was not chosen, and would be lost to recall with it.
        live = {note.id for note in map(writer.table.get, note_ids) if note and note.is_live}
        absorbed = [note for note in writer.table.of_projects(None) if note.merged_into in live]
        writer.merge(in_state(note, "active") for note in absorbed if note.state == "archived")
        return writer.delete(dict.fromkeys(note_ids, now()))
