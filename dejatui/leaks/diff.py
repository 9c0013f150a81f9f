"""The redaction diff of one session: what its source holds, against what is stored."""

from collections import defaultdict
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries.originals import is_as_stored, secrets_in, sources_of
from dejatui.index.queries.secrets import Sighting, other_holders, sightings
from dejatui.leaks.context import Context, with_contexts
from dejatui.model import WITHDRAWN, Role, Session


class Hunk(NamedTuple):
    """The source's line is the stored one with the value in place of the marker. It holds no value itself."""

    fingerprint: str
    kind: str
    role: Role
    time: int
    message: int
    start: int | None
    """Of its marker in the text of the message, if it stands there."""
    context: Context
    in_source: bool
    others: list[Session]
    """Other sessions that hold the same value."""


class Diff(NamedTuple):
    hunks: list[Hunk]
    has_source: bool
    machine: str | None = None

    @property
    def source_label(self) -> str:
        held = {hunk.in_source for hunk in self.hunks}
        if self.machine:
            return f"the agent's own file is on {self.machine}, so only the stored side is shown"
        if not self.has_source:
            return "the agent's own file is gone, so only the stored side is shown"
        if True not in held:
            return "the agent's own file holds none"
        which = "some of them" if False in held else "them" if len(self.hunks) > 1 else "it"
        return f"the agent's own file still holds {which}"


def redaction_diff(library: Library, session: Session) -> Diff:
    """It may read the agent's file, so call it off a screen's thread."""
    seen = sightings(library, session.number)
    held = _still_held(library, session, seen) if seen else set()
    holders = other_holders(library, session.number)
    visible = {one.number: one for one in library.catalog.among({number for _, number in holders})}
    others: dict[str, list[Session]] = defaultdict(list)
    for fingerprint, number in holders:
        if number in visible:
            others[fingerprint].append(visible[number])
    hunks = []
    for one, role, context in with_contexts(library, seen):
        place, in_source = (role, one.time, one.message, one.start, context), one.fingerprint in (held or ())
        hunks.append(Hunk(one.fingerprint, one.kind, *place, in_source, others[one.fingerprint]))
    return Diff(hunks, held is not None, session.machine)


def reveal(library: Library, session: Session, hunk: Hunk) -> str | None:
    """The raw value, from the agent's file. It is for the screen alone: never store, log or export it."""
    source = sources_of(library, [session.number]).get(session.number)
    values = secrets_in(library, source, [hunk.fingerprint]) if source else None
    return (values or {}).get(hunk.fingerprint)


def _still_held(library: Library, session: Session, seen: list[Sighting]) -> set[str] | None:
    """None without a source. One that has not changed holds all that its live messages did, unread."""
    source = sources_of(library, [session.number]).get(session.number)
    if source is None:
        return None
    live = {one.fingerprint for one in seen if one.message < WITHDRAWN}
    sure = live if is_as_stored(library, source) else set()
    unsure = {one.fingerprint for one in seen} - sure
    values = secrets_in(library, source, unsure) if unsure else {}
    return None if values is None else sure.union(values)
