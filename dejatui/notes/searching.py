"""Searching notes: what a query's filters mean for them, and the list that comes back."""

import os
from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Literal, NamedTuple

from dejatui.index.notes.note import Note
from dejatui.index.projects import is_path, project_label, project_path
from dejatui.index.scope import Condition, Scope
from dejatui.notes.notebook import Notebook, Selection
from dejatui.search.query import Query
from dejatui.search.results import Hit

Reach = Literal["exact", "every word", "some words"]
"""The weakest hit that is wanted."""


class NoteHit(NamedTuple):
    note: Note
    hit: Hit | None
    """Its tier, score, reason and matcher, but no real session. None when nothing was searched for."""


def search_notes(
    notebook: Notebook,
    query: Query,
    selection: Selection,
    is_cancelled: Callable[[], bool] = lambda: False,
    *,
    command: str | None = None,
    reach: Reach = "some words",
) -> Iterator[NoteHit]:
    """Exact hits and then close ones, worked out as they are taken. With no terms, the newest first.

    With a command, only the notes that it triggers.
    """
    if any(one.field == "project" and not one.negated for one in query.scope.conditions):
        selection = selection._replace(projects=None)
    if query.scope.asks_for("archived"):
        selection = selection._replace(retired=True)
    triggered = None
    if command is not None:
        from dejatui.notes.recall import with_trigger_in

        triggered = with_trigger_in(notebook, selection, command)

    def wanted(note: Note) -> bool:
        return (
            selection.holds(note) and passes(note, query.scope) and (triggered is None or note in triggered)
        )

    if query.terms:
        from dejatui.notes.hunting import tiered_hits

        hits = tiered_hits(notebook, selection, wanted, query.terms, is_cancelled, reach)
        yield from starmap(NoteHit, hits)
    elif query.pattern:
        from dejatui.notes.hunting import pattern_hits

        yield from starmap(NoteHit, pattern_hits(filter(wanted, notebook.newest(selection)), query.pattern))
    else:
        notes = notebook.newest(selection) if triggered is None else triggered
        yield from (NoteHit(note, None) for note in notes if wanted(note))


def live_then_retired(
    notebook: Notebook, query: Query, selection: Selection, is_cancelled: Callable[[], bool]
) -> Iterator[NoteHit]:
    for retired in (False, True):
        found = search_notes(notebook, query, selection._replace(retired=retired), is_cancelled)
        yield from (one for one in found if one.note.is_live != retired)


def passes(note: Note, scope: Scope) -> bool:
    """Whether the filters of a query leave it. Those about what only sessions have leave no note."""
    groups: dict[object, bool] = {}
    for one in scope.conditions:
        group = one.field if one.field in ("agent", "project") and not one.negated else one
        groups[group] = groups.get(group, False) or _meets(note, one) != one.negated
    return scope.roles is None and all(groups.values())


def _meets(note: Note, condition: Condition) -> bool:
    field, value, _ = condition
    if field in ("since", "before") and isinstance(value, int):
        return (note.created >= value) == (field == "since")
    if field == "project":
        return _is_of_project(note.project, str(value))
    if field == "agent":
        return note.session.startswith(f"{value}:")
    flags = {
        "archived": not note.is_live,
        "pinned": note.state == "promoted",
        "secret": "[redacted:" in note.text,
    }
    return field == "flag" and flags.get(str(value), False)


def _is_of_project(project: str, name: str) -> bool:
    if is_path(name):
        path = project_path(os.path.abspath(os.path.expanduser(name)))
        return f"{project}/".startswith(f"{path.rstrip('/')}/") or path.lower().endswith(f"/{project}")
    name = name.lower().strip("/")
    return name in project_label(project).lower() or project.lower().endswith(f"/{name}")
