"""Moving a note between the archive and MEMORY.md. It reaches its new place before it leaves the old."""

from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.index.notes.note import LONGEST_TEXT, Note, revised
from dejatui.index.notes.store import store_notes
from dejatui.notes.lifecycle import keep, project_to_write
from dejatui.notes.memory_edits import add_entry, entry_line, entry_text, remove_entry, rewrite_entries
from dejatui.notes.memory_file import derived_id
from dejatui.notes.notebook import TEAM, Notebook
from dejatui.notes.places import GLOBAL
from dejatui.notes.refreshing import editing
from dejatui.text.labels import home_label


def share_note(
    library: Library, folder: str, reference: str, category: str | None = None
) -> tuple[Note, str]:
    """The note as the team now has it, and its line."""
    with editing(library, folder) as notebook:
        note = notebook.find(reference, or_shared_away=True)
        if not notebook.get(note.id):
            note = note._replace(shared=False)
        if not note.is_live:
            raise UsageError(f"The note {note.id} is {note.state}. Unarchive it first.")
        if note.project not in (notebook.here.projects or ()):
            raise UsageError(
                f"The note {note.id} belongs to {home_label(note.project)}. Share it from there, "
                "or move it with `dejatui notes update --here`."
            )
        return put_in_memory_file(notebook, note, category and notebook.mask(category))


def unshare_note(library: Library, folder: str, reference: str) -> Note:
    with editing(library, folder) as notebook:
        note = notebook.find(reference, or_shared_away=True)
        if not note.shared:
            raise UsageError(f"The note {note.id} is personal already.")
        in_file = notebook.get(note.id) is not None
        own = notebook.own(note.id) or note._replace(topic="")
        assert notebook.place
        if in_file and len(entry_text(notebook.place.checkout, note.id)) > max(LONGEST_TEXT, len(own.text)):
            raise UsageError(
                "That entry is longer than a note can be, so its end would be lost. Shorten it first."
            )
        state = own.state if own.is_live and note.is_live else note.state
        back = revised(
            own, shared=False, state=state, type=note.type, triggers=note.triggers, related=note.related
        )
        if in_file and own.project not in (notebook.here.projects or ()):
            # It was shared from another clone.
            back = revised(back, project=project_to_write(notebook, False))
        if " ".join(own.text.split()) != note.text and in_file:
            # A note's text never changes, so an entry that the team reworded comes back as a new note.
            back = back._replace(id=derived_id(note.id + note.text), text=note.text, origin="team")
        while back.id in notebook.deleted:
            # The archive would drop it, and the line is about to go too.
            back = back._replace(id=derived_id(back.id))
        store_notes(library.folders, [back])
        if in_file:
            remove_entry(notebook.place.checkout, note.id)
    return back


def put_in_memory_file(notebook: Notebook, note: Note, category: str | None = None) -> tuple[Note, str]:
    """Call while editing."""
    assert notebook.place
    checkout, project = notebook.place.checkout, project_to_write(notebook, False)
    if note.shared:
        rewrite_entries(checkout, [note])
        keep(notebook, note)
        return note, notebook.mask(entry_line(checkout, note.id))
    in_file = any(one.kind == TEAM and one.table.get(note.id) for one in notebook.sources)
    line = notebook.mask(entry_line(checkout, note.id)) if in_file else add_entry(checkout, note, category)
    moved = revised(note, shared=True, project=GLOBAL if note.project == GLOBAL else project)
    store_notes(notebook.library.folders, [moved])
    return moved._replace(origin="team", project=project), line
