"""The redaction diff of one session: what its source holds, against what is stored."""

from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries.originals import secrets_in_source
from dejatui.index.queries.secrets import holders_of, sightings
from dejatui.leaks.context import Context, context_of
from dejatui.model import Role, Session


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
    """Reads the agent's file, so call it off a screen's thread."""
    seen, catalog = sightings(library, session.number), library.catalog
    values = secrets_in_source(library, session.number) if seen else {}
    others = {
        fingerprint: [
            other
            for number in holders_of(library, fingerprint)
            if number != session.number and (other := catalog.get(number))
        ]
        for fingerprint in {one.fingerprint for one in seen}
    }
    transcript, hunks = library.transcript(session.number), []
    for one in seen:
        if message := transcript.get(one.message):
            in_source = one.fingerprint in (values or ())
            place = (message.role, one.time, one.message, one.start, context_of(one, message))
            hunks.append(Hunk(one.fingerprint, one.kind, *place, in_source, others[one.fingerprint]))
    return Diff(hunks, values is not None, session.machine)


def reveal(library: Library, session: Session, hunk: Hunk) -> str | None:
    """The raw value, from the agent's file. It is for the screen alone: never store, log or export it."""
    return (secrets_in_source(library, session.number) or {}).get(hunk.fingerprint)
