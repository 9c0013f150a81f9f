"""Running the history's own tiers and ranking over notes, to which a note is a session of one message."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, cast

from dejatui.index.catalog import Catalog, Outline
from dejatui.index.library import Library
from dejatui.index.notes import terms as note_terms
from dejatui.index.notes.note import ID_DIGITS, Note
from dejatui.index.notes.table import id_of, number_of
from dejatui.index.notes.terms import PassingTerms, searched_text
from dejatui.index.scope import Scope
from dejatui.index.terms import Match, Terms
from dejatui.model import Role, Session
from dejatui.notes.notebook import PERSONAL, WAITING, Notebook, Selection
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Pattern
from dejatui.search.results import Hit

if TYPE_CHECKING:
    from dejatui.notes.searching import Reach
    from dejatui.search.query import Term

_MOST_PASSING = 200
_NO_NOTE = 16**ID_DIGITS


def tiered_hits(
    notebook: Notebook,
    selection: Selection,
    wanted: Callable[[Note], bool],
    terms: "Sequence[Term]",
    is_cancelled: Callable[[], bool],
    reach: "Reach" = "some words",
) -> Iterator[tuple[Note, Hit]]:
    from dejatui.search.exact import exact_hits

    hunts = hunts_over(notebook, selection, wanted, is_cancelled)
    exact = chain.from_iterable(_hits(hunt, exact_hits(hunt, terms)) for hunt in hunts)
    return _once_each(exact if reach == "exact" else chain(exact, _close_hits(hunts, terms, reach)))


def pattern_hits(notes: Iterable[Note], source: str) -> Iterator[tuple[Note, Hit]]:
    matcher = Pattern(source)
    held = (note for note in notes if matcher.holds(searched_text(note)))
    return ((note, Hit(_as_session(note), "exact", 1.0, 1, matcher=matcher)) for note in held)


def _close_hits(
    hunts: Sequence["NoteHunt"], terms: "Sequence[Term]", reach: "Reach"
) -> Iterator[tuple[Note, Hit]]:
    from heapq import merge

    from dejatui.search.close import close_hits

    for hunt in hunts if reach == "every word" else ():
        # Once anything is taken, the close tier passes over what lacks a word, and need not rank it.
        hunt.taken.add(_NO_NOTE)
    streams = [_hits(hunt, close_hits(hunt, terms)) for hunt in hunts]
    yield from merge(*streams, key=lambda found: len(found[1].missing))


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
    on_disk = notebook.terms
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
        return note and _as_session(note)


def _as_session(note: Note) -> Session:
    """Only what ranking reads of one."""
    blank = Session._make([None] * len(Session._fields))
    return blank._replace(number=number_of(note.id), id=note.id, started=note.created, updated=note.created)


def _hits(hunt: NoteHunt, stream: Iterator[Found]) -> Iterator[tuple[Note, Hit]]:
    for hit in (found() for found in stream):
        if note := hunt.notes.note(hit.session.number):
            yield note, hit


def _once_each(hits: Iterable[tuple[Note, Hit]]) -> Iterator[tuple[Note, Hit]]:
    given: set[str] = set()
    for note, hit in hits:
        if note.id not in given:
            given.add(note.id)
            yield note, hit
