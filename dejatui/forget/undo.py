"""Listing what is forgotten, and bringing it back from the agents' own files."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.forget.plan import Entry
from dejatui.index.ids import id_for, pick_by_id
from dejatui.index.library import Library
from dejatui.index.queries.originals import Glimpse, glimpses, withheld_keys
from dejatui.index.tombstones import Tombstone, session_key, write_tombstones
from dejatui.index.visibility import sessions_with_keys
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line


class Forgotten(NamedTuple):
    tombstone: Tombstone
    by_deja: bool = False
    """Our own files can only override deja's."""

    @property
    def harness(self) -> str:
        return one_line(self.tombstone.key.partition(":")[0])

    @property
    def session_id(self) -> str:
        return one_line(self.tombstone.key.partition(":")[2])

    @property
    def id(self) -> str:
        return one_line(self.tombstone.id) or id_for(self.tombstone.key.encode())


class Return(NamedTuple):
    """One line of the preview of an unforget."""

    forgotten: Forgotten
    glimpse: Glimpse | None
    """None when its transcript is gone."""
    still_stored: bool
    """It was hidden but not deleted, so it needs no transcript."""
    subagents: int

    @property
    def can_return(self) -> bool:
        return self.still_stored or self.glimpse is not None

    @property
    def awaits_import(self) -> bool:
        tombstone = self.forgotten.tombstone
        return not self.can_return and bool(tombstone.machine or tombstone.via)

    @property
    def title(self) -> str:
        if self.glimpse:
            return self.glimpse.title or "(no prompt)"
        if self.still_stored:
            return "(its transcript is gone, but our copy is not)"
        return (
            "imported: returns with the next import that has it"
            if self.awaits_import
            else "source gone: cannot return"
        )


class Undone(NamedTuple):
    returned: int
    losses: list[str]
    """A line for each session that is not back whole. It is named by id, since its words are gone."""


def forgotten_sessions(library: Library) -> list[Forgotten]:
    """Ours, the latest first, and then deja's. Subagents that went with a parent are not listed."""
    gate = library.gate
    ours = [one for one in gate.forgotten.values() if one.parent not in gate.forgotten]
    ours.sort(key=lambda one: (-one.forgotten, -one.updated))
    dejas = sorted(gate.forgotten_by_deja - gate.forgotten.keys())
    return [*map(Forgotten, ours), *(Forgotten(Tombstone(key), by_deja=True) for key in dejas)]


def find_forgotten(library: Library, reference: str) -> Forgotten:
    """A session that deja's exclusions keep out can be named too, though it is not listed."""
    candidates = forgotten_sessions(library)
    gate = library.gate
    if any(exclusion.dejas for exclusion in gate.exclusions):
        excluded = withheld_keys(library) - gate.forgotten.keys() - gate.forgotten_by_deja
        candidates += [Forgotten(Tombstone(key), by_deja=True) for key in sorted(excluded)]
    return pick_by_id(reference, candidates, "forgotten session", "`dejatui forget --list` lists them.")


def plan_unforget(library: Library, chosen: list[Forgotten]) -> list[Return]:
    """Reads their transcripts, to name them. Changes nothing."""
    seen = glimpses(library, {one.tombstone.key for one in chosen})
    parents = Counter(tombstone.parent for tombstone in library.gate.forgotten.values())
    returns = []
    for one in chosen:
        key = one.tombstone.key
        stored = any(sessions_with_keys(library.db, [key]))
        returns.append(Return(one, seen.get(key), stored, parents[key]))
    return returns


def unforget(library: Library, chosen: Iterable[Forgotten]) -> None:
    """Lifts their tombstones. The next update of the index reads them again."""
    gate, chosen = library.gate, list(chosen)
    keys = {one.tombstone.key for one in chosen}
    overrides = {one.tombstone.key for one in chosen if one.by_deja} | (keys & gate.listed_by_deja)
    with_them = {key for key, tombstone in gate.forgotten.items() if tombstone.parent in keys}
    write_tombstones(library.folders, lift=keys | with_them, overrides=overrides)


def undo_forget(library: Library, entries: Iterable[Entry]) -> Undone:
    """Takes back one call of `forget`."""
    by_key = {session_key(entry.session.harness, entry.session.session_id): entry for entry in entries}
    tombstones = library.gate.forgotten
    returns = plan_unforget(library, [Forgotten(tombstones[key]) for key in by_key if key in tombstones])
    unforget(library, [one.forgotten for one in returns])
    losses, missing = [], 0
    exclusions = [one for one in library.gate.exclusions if not one.dejas]
    for one in returns:
        entry = by_key[one.forgotten.tombstone.key]
        session, lost = entry.session, () if one.still_stored else entry.losses
        if not one.can_return:
            lost, missing = (one.title,), missing + 1
        elif any(
            rule.covers(
                session.harness, session.cwd or "", session.project_path, imported=bool(session.machine)
            )
            for rule in exclusions
        ):
            lost, missing = (*lost, "its project is still excluded"), missing + 1
        if entry.made_notes:
            lost = (*lost, f"{counted(len(entry.made_notes), 'deleted note')} cannot return")
        if lost:
            losses.append(f"{session.harness} {session.id}: {'; '.join(lost)}")
    return Undone(len(by_key) - missing, losses)
