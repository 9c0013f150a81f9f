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


def other_holders(library: Library, session: int) -> list[tuple[str, int]]:
    """Each value of this session, with each other session that holds it, hidden or not."""
    return library.db.execute(
        "SELECT DISTINCT fingerprint, session FROM secrets WHERE session != ?1 "
        "AND fingerprint IN (SELECT fingerprint FROM secrets WHERE session = ?1)",
        (session,),
    ).fetchall()
