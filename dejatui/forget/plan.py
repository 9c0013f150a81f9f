"""What a forget will do. It is worked out once: the dry run prints it, and the real run carries it out."""

import os
import time
from collections.abc import Collection, Container, Iterable, Mapping
from typing import NamedTuple

from dejatui.index.archive import damaged_folder
from dejatui.index.catalog import Catalog
from dejatui.index.library import Library
from dejatui.index.notes.note import Note
from dejatui.index.queries.kin import with_relatives
from dejatui.index.queries.originals import Keeping, keepings, sources_of
from dejatui.index.tombstones import Tombstone, session_key, write_tombstones
from dejatui.model import Session
from dejatui.notes.forgetting import delete_notes, notes_made_from
from dejatui.notes.places import MEMORY
from dejatui.text.labels import counted, home_label

FILES_NOTE = "The agents' own files are not touched."
NEW_LOSSES = "Nothing was forgotten: an undo would now bring back less than this preview said."


class Entry(NamedTuple):
    """A session, and those that cannot be forgotten apart from it."""

    session: Session
    companions: tuple[Session, ...]
    """Its subagents, and other transcripts that carry its id."""
    only_copy: bool
    """Ours is the only copy of it or of a companion, so that cannot come back."""
    losses: tuple[str, ...]
    """What an undo would not restore."""
    copies: tuple[str, ...] = ()
    """The folders and machines that sync has left a copy in, or brought it from."""
    made_notes: tuple[Note, ...] = ()
    """Those made from these sessions, which go with them for good."""
    forks: tuple[Session, ...] = ()
    """Those that replay some of it."""

    def keeping(self, note_ids: Collection[str]) -> "Entry":
        return self._replace(made_notes=tuple(note for note in self.made_notes if note.id not in note_ids))

    @property
    def sessions(self) -> tuple[Session, ...]:
        return self.session, *self.companions

    @property
    def size_label(self) -> str:
        subagents = sum(one.subagent for one in self.companions)
        others = (counted(subagents, "subagent"),) * bool(subagents)
        twins = len(self.companions) - subagents
        others += (f"{twins} more with its id",) * bool(twins)
        return ", ".join([counted(self.session.messages, "message"), *others])


class Plan(NamedTuple):
    entries: tuple[Entry, ...]
    damaged: tuple[str, ...]
    """The folder of a damaged archive that was kept, which any forget deletes."""
    spares_notes: bool = False
    """Notes stay unless they are asked for, since this is tidying and not the removal of something."""
    left_matching: tuple[str, ...] = ()
    """Sentences on where the text of a query also stands, out of the query's sight."""

    @property
    def remarks(self) -> list[str]:
        going = {one.number for entry in self.entries for one in entry.sessions}
        forks = sorted({fork for entry in self.entries for fork in entry.forks if fork.number not in going})
        return [
            *(f"Its fork {fork.id} holds a copy of its earlier messages: {fork.title}" for fork in forks),
            *(
                f"The damaged archive that was kept in {home_label(folder)} is deleted too."
                for folder in self.damaged
                if self.entries
            ),
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        """Which copies will remain."""
        return *self.remarks, *standing_copies(self.entries)

    def without_only_copies(self) -> "Plan":
        return self._replace(entries=tuple(entry for entry in self.entries if not entry.only_copy))


def plan_forget(library: Library, sessions: Iterable[Session], catalog: Catalog | None = None) -> Plan:
    """Changes nothing. `catalog` is for sessions that an exclusion hides from the library's own."""
    catalog, asked = catalog or library.catalog, list(sessions)
    current = {one.number: one for one in catalog.among(one.number for one in asked)}
    related = with_relatives(library, current)
    families: list[list[Session]] = []
    planned: set[int] = set()
    # Parents first, so that a subagent is not listed both alone and with its parent.
    for number in (one.number for one in sorted(asked, key=lambda one: one.subagent)):
        if number in current and number not in planned:
            family = _family(catalog, current[number]) if number in related else [current[number]]
            families.append([one for one in family if one.number not in planned])
            planned.update(one.number for one in family)
    with_source, kept = sources_of(library, planned), keepings(library, planned)
    entries = [
        _entry(family, catalog.forks(family[0]) if family[0].number in related else [], with_source, kept)
        for family in families
    ]
    return Plan(
        _with_notes(library, entries), tuple(filter(os.path.isdir, [damaged_folder(library.folders)]))
    )


def with_new_losses(library: Library, entries: Collection[Entry]) -> dict[str, Entry]:
    """By id. An agent can delete or rewrite its transcript while the preview is being read."""
    seen = {entry.session.id: entry for entry in entries}
    catalog = library.catalog_ignoring([one for one in library.gate.exclusions if not one.dejas])
    return {
        now.session.id: then._replace(only_copy=now.only_copy, losses=now.losses)
        for now in plan_forget(library, [entry.session for entry in entries], catalog).entries
        if (then := seen.get(now.session.id)) and not set(now.losses) <= set(then.losses)
    }


def forget(library: Library, entries: Collection[Entry], *, wait: bool = True) -> list[Tombstone]:
    """Hides them from every answer at once. The next update of the index deletes and purges them.

    Deleting their notes waits for an index run. Without `wait` it raises `BlockingIOError` instead, with the
    sessions hidden, and `delete_made_notes` is still to be called.
    """
    now, tombstones = time.time_ns() // 1_000_000, {}
    for entry in entries:
        head = session_key(entry.session.harness, entry.session.session_id)
        for session in reversed(entry.sessions):
            key = session_key(session.harness, session.session_id)
            parent = "" if key == head else head
            facts = (session.updated, session.messages, parent, session.machine or "")
            tombstones[key] = Tombstone(key, session.id, now, *facts)
    if tombstones:
        write_tombstones(library.folders, add=tombstones.values())
    delete_made_notes(library, entries, wait=wait)
    return list(tombstones.values())


def delete_made_notes(library: Library, entries: Iterable[Entry], *, wait: bool = True) -> None:
    delete_notes(library, [note.id for entry in entries for note in entry.made_notes], wait=wait)


def note_losses(note: Note) -> str:
    return "cannot return" + f"; its line in {MEMORY} stays" * note.shared


def standing_copies(entries: Iterable[Entry]) -> list[str]:
    """Sentences on the copies that are outside our files."""
    places = ", ".join(sorted({home_label(place) for entry in entries for place in entry.copies}))
    return [*[f"A forget does not travel. Copies remain at: {places}"] * bool(places), FILES_NOTE]


def _with_notes(library: Library, entries: list[Entry]) -> tuple[Entry, ...]:
    by_session: dict[str, list[Note]] = {}
    for note in notes_made_from(library, [one for entry in entries for one in entry.sessions]):
        by_session.setdefault(note.session, []).append(note)

    if not by_session:
        return tuple(entries)

    def made_from(entry: Entry) -> tuple[Note, ...]:
        keys = (session_key(one.harness, one.session_id) for one in entry.sessions)
        return tuple(note for key in keys for note in by_session.pop(key, ()))

    return tuple(entry._replace(made_notes=made_from(entry)) for entry in entries)


def _family(catalog: Catalog, session: Session) -> list[Session]:
    family = {session.number: session}
    waiting = [session]
    while waiting:
        member = waiting.pop()
        for kin in (*catalog.twins(member), *catalog.subagents(member)):
            if kin.number not in family:
                family[kin.number] = kin
                waiting.append(kin)
    return list(family.values())


def _entry(
    family: list[Session], forks: list[Session], with_source: Container[int], kept: Mapping[int, Keeping]
) -> Entry:
    session, *companions = family
    sourceless = [one for one in family if not one.machine and one.number not in with_source]
    losses = []
    if session in sourceless:
        losses.append("only copy: cannot return")
    else:
        if session.machine:
            losses.append("returns only by importing it again")
        if sourceless:
            losses.append(f"only copy of {len(sourceless)} that go with it: cannot return")
        if withdrawn := sum(one.withdrawn for one in family if not one.machine):
            losses.append(f"{counted(withdrawn, 'withdrawn message')} may not return")
        if session.number in kept and kept[session.number].is_renamed:
            losses.append("your name for it will not return")
    origins = {f"its origin {one.machine}" for one in family if one.machine}
    copies = tuple(sorted(origins.union(*(kept[one.number].copies for one in family if one.number in kept))))
    return Entry(session, tuple(companions), bool(sourceless), tuple(losses), copies, (), tuple(forks))
