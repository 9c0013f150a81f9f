"""Notes for hooks and agents. Nothing here writes or waits, and everything it gives is masked."""

from collections.abc import Callable, Iterator
from itertools import islice

from dejatui.index.library import Library
from dejatui.index.notes.note import Note, now
from dejatui.index.notes.table import squeezed
from dejatui.notes.notebook import TEAM, Notebook, Selection
from dejatui.notes.places import GLOBAL
from dejatui.text.sanitise import one_line

_LABELS = {"agent": "from an agent", "team": "from the repository", "deja": "from deja"}
_LONGEST_COMMAND = 20_000
_WORTH = {"decision": 1.3, "gotcha": 1.1}
_PROMOTED, _GLOBAL, _FROM_AN_AGENT = 1.5, 0.9, 0.85


def opening_notes(library: Library, folder: str, limit: int) -> list[Note]:
    """This project's and global notes, the best first."""
    notebook = Notebook(library, folder)
    return opening_of(notebook, notebook.here, limit)


def triggered_by(library: Library, folder: str, command: str) -> list[Note]:
    notebook = Notebook(library, folder)
    return with_trigger_in(notebook, notebook.here, command)


def notes_matching(
    library: Library,
    folder: str | None,
    text: str,
    limit: int,
    says_little: Callable[[str], bool] | None = None,
) -> list[Note]:
    """Strong matches only. With no folder, the personal notes of all projects.

    A match that nobody asked for passes `says_little`. The words that it picks out cannot make one alone.
    """
    notebook = Notebook(library, folder)
    return list(islice(_strong_matches(notebook, notebook.here, text, says_little), limit))


def notes_are_behind(library: Library, folder: str) -> bool:
    """Whether `current_notebook` would make these answers quicker."""
    notebook = Notebook(library, folder)
    if not (notebook.sources or notebook.task_sources):
        return False

    from dejatui.notes.refreshing import is_behind

    return is_behind(notebook)


def tasks_in_progress(library: Library, folder: str) -> list[str]:
    """From the repository, so untrusted."""
    return Notebook(library, folder).tasks


def note_line(note: Note) -> str:
    return f"[{note.id}] {', '.join(filter(None, (note.type, origin_label(note))))}: {one_line(note.text)}"


def origin_label(note: Note) -> str:
    """Empty for what the user wrote."""
    return _LABELS.get(note.origin, "")


def opening_of(notebook: Notebook, selection: Selection, limit: int, context: str = "") -> list[Note]:
    """Those that match `context` lead."""
    moment = now()
    candidates: list[Note] = []
    for source in filter(selection.covers, notebook.sources):
        for run in source.table.strongest(selection.projects or ()):
            candidates += islice(notebook.sifted(source, run, selection), limit)
        if source.kind == TEAM:
            # What a team's entry has gained from use here is in the archive, not in its own row.
            used = map(notebook.get, notebook.archive.shared_ids(notebook.project, limit))
            candidates += [note for note in used if note and selection.holds(note)]
    best = sorted(candidates, key=lambda note: (-_standing(note, moment), -note.created, note.id))
    decisions = [note for note in best if note.type == "decision" and note.project != GLOBAL][: limit // 3]
    relevant = list(islice(_strong_matches(notebook, selection, context), limit))
    chosen = list({note.id: note for note in (*relevant, *decisions, *best)})[:limit]
    return [note for note in {note.id: note for note in (*relevant, *best)}.values() if note.id in chosen]


def with_trigger_in(notebook: Notebook, selection: Selection, command: str) -> list[Note]:
    """A trigger is text, not a pattern. It may not begin or end inside a word."""
    if not notebook.sources:
        return []
    text = squeezed(command[:_LONGEST_COMMAND])
    notes = list(notebook.gathered(selection, lambda table: table.with_triggers_in(text, selection.projects)))
    if not notes:
        return []

    from dejatui.search.matchers import has_word

    moment = now()
    lengths = {
        note.id: max((len(one) for one in map(squeezed, note.triggers) if has_word(text, one)), default=0)
        for note in notes
    }
    held = (note for note in notes if lengths[note.id])
    return sorted(held, key=lambda note: (-lengths[note.id], -_standing(note, moment), note.id))


def _standing(note: Note, moment: int) -> float:
    return (
        note.confidence_at(moment)
        * _WORTH.get(note.type, 1)
        * (_PROMOTED if note.state == "promoted" else 1)
        * (_GLOBAL if note.project == GLOBAL else 1)
        * (_FROM_AN_AGENT if note.origin == "agent" else 1)
    )


def _strong_matches(
    notebook: Notebook, selection: Selection, text: str, says_little: Callable[[str], bool] | None = None
) -> Iterator[Note]:
    if text.strip() and notebook.sources:
        from dejatui.notes.relevance import strong_matches

        yield from strong_matches(notebook, selection, text, says_little or (lambda _: False))
