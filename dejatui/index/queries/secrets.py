"""The record of masked values: where each stood, and its fingerprint. Never the value."""

from typing import NamedTuple

from dejatui.index.library import Library


class Sighting(NamedTuple):
    fingerprint: str
    kind: str
    state: str
    session: int
    message: int
    start: int | None
    """Of its marker in the message's text, or None if it stands in a patch or in a part that was cut."""
    time: int


def sightings(library: Library, session: int | None = None) -> list[Sighting]:
    """In visible sessions, or in one, in the order that they were written."""
    rows = library.db.execute(
        "SELECT fingerprint, kind, coalesce(state, 'open'), session, message, start, coalesce(time, updated) "
        "FROM secrets JOIN sessions ON number = session LEFT JOIN leak_states USING (fingerprint) "
        f"WHERE {library.catalog.visible} AND session {'>' if session is None else '='} ? "
        "ORDER BY session, message, start IS NULL, start",
        (session or 0,),
    )
    return list(map(Sighting._make, rows))


def holders_of(library: Library, fingerprint: str) -> list[int]:
    rows = library.db.execute(
        "SELECT DISTINCT session FROM secrets JOIN sessions ON number = session "
        f"WHERE {library.catalog.visible} AND fingerprint = ?",
        (fingerprint,),
    )
    return [session for [session] in rows]
