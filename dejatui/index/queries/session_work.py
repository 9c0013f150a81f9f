"""The latest of what one session did. No read here grows with the session."""

from collections.abc import Collection
from typing import NamedTuple

import tantivy

from dejatui.index import terms
from dejatui.index.library import Library
from dejatui.index.term_schema import schema
from dejatui.index.terms import Match
from dejatui.model import FileAction


class Change(NamedTuple):
    time: int
    session: int
    message: int
    action: FileAction
    path: str
    moved_to: str | None
    added: int
    removed: int


def changes(library: Library, sessions: Collection[int], span: range, most: int) -> list[Change]:
    """The last of each session, leaving out those that failed. Each session's are in order."""
    view = library.view()
    found: list[Change] = []
    for session in sessions:
        # A last call with no answer was interrupted.
        rows = library.db.execute(
            "SELECT coalesce(time, started), session, message, action, files.path, "
            "(SELECT path FROM files WHERE number = moved_to), added, removed "
            "FROM sessions CROSS JOIN file_events ON sessions.number = session "
            f"JOIN files ON files.number = file WHERE {view.catalog.visible} AND sessions.number = ? "
            "AND message >= ? AND message < ? AND action != 'read' "
            "AND coalesce(ok, result IS NOT NULL OR message < messages - 1) "
            "ORDER BY message DESC, ordinal DESC LIMIT ?",
            (session, span.start, span.stop, most),
        )
        found += reversed(list(map(Change._make, rows)))
    if veil := view.veil:
        return [
            one._replace(path=veil.label(one.path), moved_to=one.moved_to and veil.label(one.moved_to))
            for one in found
        ]
    return found


class Call(NamedTuple):
    position: int
    failed: bool


def call_answered_at(library: Library, session: int, result: int) -> Call | None:
    """A command or a call on a file, found without the JSON parser that reading a whole message loads."""
    near = "WHERE session = ?1 AND message BETWEEN ?2 - 100 AND ?2 AND result = ?2"
    row = library.db.execute(
        f"SELECT message, ok IS 0 FROM commands {near} "
        f"UNION ALL SELECT message, ok IS 0 FROM file_events {near}",
        (session, result),
    ).fetchone()
    return Call(row[0], bool(row[1])) if row else None


def start_of_last_commands(library: Library, session: int, most: int) -> int:
    """The position from which on there are no more commands than that."""
    row = library.db.execute(
        "SELECT message + 1 FROM commands WHERE session = ? ORDER BY message DESC LIMIT 1 OFFSET ?",
        (session, most),
    ).fetchone()
    return int(row[0]) if row else 0


def in_span(match: Match, span: range) -> Match:
    positions = tantivy.Query.range_query(
        schema(), "position", tantivy.FieldType.Unsigned, span.start, span.stop, include_upper=False
    )
    return terms.restricted(match, [positions])
