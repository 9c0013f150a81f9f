"""What a forget will do. It is worked out once: the dry run prints it, and the real run carries it out."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.index.catalog import Catalog
from dejatui.index.library import Library
from dejatui.index.originals import source_of
from dejatui.index.tombstones import Tombstone, session_key, write_tombstones
from dejatui.model import Session
from dejatui.text.labels import counted

FILES_NOTE = "The agents' own files are not touched."


class Entry(NamedTuple):
    """A session, and those that cannot be forgotten apart from it."""

    session: Session
    companions: tuple[Session, ...]
    """Its subagents, and other transcripts that carry its id."""
    only_copy: bool
    """Ours is the only copy of it or of a companion, so that cannot come back."""
    losses: tuple[str, ...]
    """What an undo would not restore."""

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
    notes: tuple[str, ...]
    """Which copies will remain."""

    def without_only_copies(self) -> "Plan":
        return self._replace(entries=tuple(entry for entry in self.entries if not entry.only_copy))


def plan_forget(library: Library, sessions: Iterable[Session], catalog: Catalog | None = None) -> Plan:
    """Changes nothing. `catalog` is for sessions that an exclusion hides from the library's own."""
    catalog = catalog or library.catalog
    entries: list[Entry] = []
    planned: set[int] = set()
    # Parents first, so that a subagent is not listed both alone and with its parent.
    for session in sorted(sessions, key=lambda one: one.subagent):
        if session.number not in planned and (current := catalog.get(session.number)):
            family = [one for one in _family(catalog, current) if one.number not in planned]
            planned.update(one.number for one in family)
            entries.append(_entry(library, catalog, family))
    forks = {fork for entry in entries for fork in catalog.forks(entry.session) if fork.number not in planned}
    notes = [
        f"Its fork {fork.id} holds a copy of its earlier messages: {fork.title}" for fork in sorted(forks)
    ]
    return Plan(tuple(entries), (*notes, FILES_NOTE))


def forget(library: Library, entries: Iterable[Entry]) -> list[Tombstone]:
    """Hides them from every answer at once. The next update of the index deletes and purges them."""
    now, tombstones = time.time_ns() // 1_000_000, {}
    for entry in entries:
        head = session_key(entry.session.harness, entry.session.session_id)
        for session in reversed(entry.sessions):
            key = session_key(session.harness, session.session_id)
            parent = "" if key == head else head
            tombstones[key] = Tombstone(key, session.id, now, session.updated, session.messages, parent)
    if tombstones:
        write_tombstones(library.folders, add=tombstones.values())
    return list(tombstones.values())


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


def _entry(library: Library, catalog: Catalog, family: list[Session]) -> Entry:
    session, *companions = family
    sourceless = [one for one in family if source_of(library, one.number) is None]
    losses = []
    if session in sourceless:
        losses.append("only copy: cannot return")
    else:
        if sourceless:
            losses.append(f"only copy of {len(sourceless)} that go with it: cannot return")
        if withdrawn := sum(one.withdrawn for one in family):
            losses.append(f"{counted(withdrawn, 'withdrawn message')} may not return")
        if catalog.is_renamed(session):
            losses.append("your name for it will not return")
    return Entry(session, tuple(companions), bool(sourceless), tuple(losses))
