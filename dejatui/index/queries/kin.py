"""How transcripts stand to each other: subagents, forks, and those that share an id."""

from collections.abc import Iterable

from dejatui.index.catalog import Catalog
from dejatui.index.library import Library
from dejatui.model import Session


def listed(numbers: Iterable[int]) -> str:
    """For `IN`. Spelt out, since there may be more of them than SQLite allows parameters."""
    return f"({','.join(map(str, numbers))})"


def owner_of(catalog: Catalog, session: Session) -> Session:
    """The session that a subagent's work counts under."""
    seen = {session.number}
    while session.subagent and (parent := catalog.parent(session)) and parent.number not in seen:
        session = parent
        seen.add(session.number)
    return session


def with_relatives(library: Library, sessions: Iterable[int]) -> set[int]:
    """Those that may have a twin, a subagent or a fork. Most have none, and need not be asked about."""
    others = "EXISTS (SELECT 1 FROM sessions WHERE number != own.number AND"
    rows = library.db.execute(
        f"SELECT number FROM sessions AS own WHERE number IN {listed(sessions)} AND ("
        f"{others} session_id = own.session_id) OR {others} deja_id = own.session_id) "
        f"OR {others} parent_id = own.session_id) "
        "OR lineage IN (SELECT lineage FROM sessions WHERE replayed > 0))"
    )
    return {number for [number] in rows}
