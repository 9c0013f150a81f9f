"""Each distinct secret once: the list of what to rotate."""

from typing import NamedTuple

from dejatui.errors import NoSuchSession, UsageError
from dejatui.index.library import Library
from dejatui.index.queries.secrets import Sighting, sightings
from dejatui.leaks.context import Context, with_contexts
from dejatui.model import Session

_STATES = ("open", "rotated", "not-a-secret")


class Leak(NamedTuple):
    fingerprint: str
    kind: str
    state: str
    context: Context
    """Where it was first seen."""
    places: list[tuple[Session, int]]
    """Each session that holds it, the latest first, with the position of its first message that does."""
    first_seen: int
    last_seen: int


def leaks(library: Library) -> list[Leak]:
    """Open ones first, and then the latest first."""
    by_value: dict[str, list[Sighting]] = {}
    for sighting in sightings(library):
        by_value.setdefault(sighting.fingerprint, []).append(sighting)
    numbers = {one.session for seen in by_value.values() for one in seen}
    sessions = {one.number: one for one in library.catalog.among(numbers)}
    firsts = [min(seen, key=lambda one: (one.start is None, one.time)) for seen in by_value.values()]
    firsts.sort(key=lambda one: (one.session, one.message))
    found = []
    for first, _, context in with_contexts(library, firsts):
        fingerprint, seen = first.fingerprint, by_value[first.fingerprint]
        positions = {one.session: one.message for one in reversed(seen)}
        places = [(sessions[own], position) for own, position in positions.items() if own in sessions]
        places.sort(key=lambda place: -place[0].updated)
        times = [one.time for one in seen]
        found.append(Leak(fingerprint, first.kind, first.state, context, places, min(times), max(times)))
    return sorted(found, key=lambda leak: (_STATES.index(leak.state), -leak.last_seen, leak.fingerprint))


def find_leak(found: list[Leak], start: str) -> str:
    """The fingerprint that begins so."""
    wanted = start.strip(" \"'").lower()
    matches = sorted(one.fingerprint for one in found if one.fingerprint.startswith(wanted))
    if not wanted or len(matches) > 1:
        raise UsageError("\n  ".join(["Give more of the fingerprint. It could be:", *matches[:8]]))
    if not matches:
        raise NoSuchSession("No leak has that fingerprint. `dejatui leaks` lists them.")
    return matches[0]
