"""Searching notes with the history's own tiers and ranking, to which a note is a session of one message."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import chain
from typing import NamedTuple, cast

from dejatui.index import note_terms
from dejatui.index.catalog import Catalog, Outline
from dejatui.index.library import Library
from dejatui.index.note import Note
from dejatui.index.note_table import id_of, number_of
from dejatui.index.note_terms import NoteTerms, PassingTerms, searched_text
from dejatui.index.projects import is_path, project_label, project_path
from dejatui.index.scope import Condition, Scope
from dejatui.index.terms import Match, Terms
from dejatui.model import Role, Session
from dejatui.notes.notebook import PERSONAL, WAITING, Notebook, Selection
from dejatui.search.hunt import Found, Hunt
from dejatui.search.query import Query, Term
from dejatui.search.results import Hit

_MOST_PASSING = 200


class NoteHit(NamedTuple):
    note: Note
    hit: Hit | None
    """Its tier, score, reason and matcher. None when nothing was searched for."""


def search_notes(
    notebook: Notebook, query: Query, selection: Selection, is_cancelled: Callable[[], bool] = lambda: False
) -> Iterator[NoteHit]:
    """Exact hits and then close ones, worked out as they are taken. With no terms, the newest first."""
    conditions = query.scope.conditions
    if any(one.field == "project" and not one.negated for one in conditions):
        selection = selection._replace(projects=None)
    if query.scope.asks_for("archived"):
        selection = selection._replace(retired=True)

    def wanted(note: Note) -> bool:
        return selection.holds(note) and passes(note, query.scope)

    if not query.terms:
        yield from (NoteHit(note, None) for note in notebook.notes(selection) if wanted(note))
        return

    from dejatui.search.exact import exact_hits

    hunts = hunts_over(notebook, selection, wanted, is_cancelled)
    exact = chain.from_iterable(_hits(hunt, exact_hits(hunt, query.terms)) for hunt in hunts)
    yield from _once_each(chain(exact, close_note_hits(hunts, lambda _: query.terms)))


def close_note_hits(
    hunts: Sequence["NoteHunt"], terms_for: Callable[["NoteHunt"], Sequence[Term]]
) -> Iterator[NoteHit]:
    from dejatui.search.close import close_hits

    streams = [_hits(hunt, close_hits(hunt, terms_for(hunt))) for hunt in hunts]
    yield from _once_each(merge(*streams, key=lambda found: len(found.hit.missing) if found.hit else 0))


def hunts_over(
    notebook: Notebook,
    selection: Selection,
    wanted: Callable[[Note], bool],
    is_cancelled: Callable[[], bool],
    mentioning: Sequence[str] = (),
) -> list["NoteHunt"]:
    """One over the term index, and one over what that lacks, cut to the likeliest by `mentioning`."""
    sources = list(filter(selection.covers, notebook.sources))
    if not sources:
        return []
    on_disk = NoteTerms(notebook.cache)
    indexed: list[str] = []
    passing: list[Note] = []
    for source in sources:
        stamp = None if source.kind == WAITING else on_disk.stamp_of(source.name)
        since = stamp if stamp and source.kind == PERSONAL and stamp < source.stamp else 0
        if since or stamp == source.stamp:
            indexed.append(source.name)
        if stamp != source.stamp:
            table = source.table
            notes = (
                table.mentioning(mentioning, selection.projects, since, _MOST_PASSING)
                if mentioning
                else table.changed_since(since)
            )
            passing += notebook.sifted(source, notes, selection)
    hunts = [NoteHunt(notebook, PassingTerms(passing), wanted, [], [], is_cancelled)] if passing else []
    if indexed:
        within = [note_terms.of_sources(indexed)]
        if selection.projects is not None:
            within.append(note_terms.of_projects(selection.projects))
        without = [] if selection.retired else [note_terms.retired()]
        hunts.append(NoteHunt(notebook, on_disk, wanted, within, without, is_cancelled))
    return hunts


def passes(note: Note, scope: Scope) -> bool:
    """Whether the filters of a query leave it. Those about what only sessions have leave no note."""
    groups: dict[object, bool] = {}
    for one in scope.conditions:
        group = one.field if one.field in ("agent", "project") and not one.negated else one
        groups[group] = groups.get(group, False) or _meets(note, one) != one.negated
    return scope.roles is None and all(groups.values())


class NoteHunt(Hunt):
    def __init__(
        self,
        notebook: Notebook,
        terms: Terms,
        wanted: Callable[[Note], bool],
        within: list[Match],
        without: list[Match],
        is_cancelled: Callable[[], bool],
    ) -> None:
        self._limits, self.notes = (within, without), _NoteCatalog(notebook, terms, wanted)
        super().__init__(cast(Library, _Holdings(notebook.library, terms)), Scope(), is_cancelled)
        self.catalog = cast(Catalog, self.notes)

    def message(self, session: int, position: int) -> tuple[Role, str] | None:
        note = self.notes.note(session)
        return None if note is None else ("user", searched_text(note))

    def _restrictions(self) -> tuple[list[Match], list[Match]]:
        return self._limits


class _Holdings:
    """The library, with the notes' terms in place of the history's."""

    def __init__(self, library: Library, terms: Terms) -> None:
        self.view, self.terms = library.view, terms


class _NoteCatalog:
    """What ranking asks of a catalog. A note that is not wanted is one that is not there."""

    def __init__(self, notebook: Notebook, terms: Terms, wanted: Callable[[Note], bool]) -> None:
        self._notebook, self._terms, self._wanted = notebook, terms, wanted
        self._read: dict[int, Note | None] = {}

    def note(self, number: int) -> Note | None:
        if number not in self._read:
            note = self._notebook.get(id_of(number))
            self._read[number] = note if note and self._wanted(note) else None
        return self._read[number]

    def count(self, _: Scope) -> int:
        return self._terms.messages

    def outlines(self, numbers: Iterable[int]) -> list[Outline]:
        listed = list(numbers)
        times = dict(row for source in self._notebook.sources for row in source.table.times_of(listed))
        return [Outline(number, id_of(number), 1, time, time) for number, time in times.items()]

    def get(self, number: int) -> Session | None:
        note = self.note(number)
        return note and self._blank._replace(
            number=number_of(note.id), id=note.id, started=note.created, updated=note.created
        )

    @cached_property
    def _blank(self) -> Session:
        return Session._make([None] * len(Session._fields))


def _hits(hunt: NoteHunt, stream: Iterator[Found]) -> Iterator[NoteHit]:
    for hit in (found() for found in stream):
        if note := hunt.notes.note(hit.session.number):
            yield NoteHit(note, hit)


def _once_each(hits: Iterable[NoteHit]) -> Iterator[NoteHit]:
    given: set[str] = set()
    for hit in hits:
        if hit.note.id not in given:
            given.add(hit.note.id)
            yield hit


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
        from os.path import abspath, expanduser

        path = project_path(abspath(expanduser(name)))
        return f"{project}/".startswith(f"{path.rstrip('/')}/") or path.lower().endswith(f"/{project}")
    name = name.lower().strip("/")
    return name in project_label(project).lower() or project.lower().endswith(f"/{name}")
