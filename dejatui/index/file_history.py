"""What visible sessions did to files. Paths are as stored, so display takes them through the veil."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from dejatui.index.library import Library
from dejatui.model import FileAction

# A call that was never answered was interrupted, unless its transcript holds no answers at all.
_HAPPENED = """coalesce(ok, result IS NOT NULL OR NOT (
    EXISTS (SELECT 1 FROM file_events AS other WHERE other.session = sessions.number AND other.result)
    OR EXISTS (SELECT 1 FROM commands AS other WHERE other.session = sessions.number AND other.result)))"""
_EVENTS = "file_events JOIN sessions ON sessions.number = session JOIN files ON files.number = file"


class Event(NamedTuple):
    """One call's dealing with one file. Events sort into the order in which they happened."""

    time: int
    session: int
    """The transcript that holds the call, which may be a subagent's."""
    message: int
    ordinal: int
    """Its place among the files of its call."""
    action: FileAction | Literal["move", "mention"]
    """A `move` is a shell command. A patch that moves a file is an `edit` with `moved_to`."""
    path: str
    moved_to: str | None = None
    added: int = 0
    removed: int = 0
    result: int | None = None
    replayed: bool = False
    harness: str = ""


def events_at(library: Library, paths: Collection[str]) -> list[Event]:
    """The reads and changes that did not fail, in order, with those that forks replay."""
    return _events(library, f"files.path IN ({','.join('?' * len(paths))})", list(paths))


def changes_in(library: Library, sessions: Collection[int]) -> list[Event]:
    return _events(library, f"action != 'read' AND session IN ({','.join(map(str, sessions))})", [])


def patch_moves(library: Library) -> list[Event]:
    return _events(library, "moved_to IS NOT NULL", [])


def paths_ending(library: Library, end: str) -> list[str]:
    """Touched paths that end with these whole segments, whichever separator they were recorded with."""
    rows = library.db.execute(
        "SELECT path FROM files WHERE instr(path, ?1) "
        "AND substr('/' || replace(path, '\\', '/'), -length(?2)) = ?2 AND EXISTS "
        "(SELECT 1 FROM file_events JOIN sessions ON sessions.number = session "
        f"WHERE file = files.number AND {library.catalog.visible} AND {_HAPPENED})",
        (end.rpartition("/")[2], "/" + end.lstrip("/")),
    )
    return [path for [path] in rows]


def outlying_folders(library: Library) -> dict[str, str]:
    """Folders that sessions ran in which lie outside their project's, as worktrees do, with that project."""
    rows = library.db.execute(
        "SELECT DISTINCT cwd, project_path FROM sessions WHERE project_path != '' "
        f"AND instr(replace(cwd, '\\', '/') || '/', project_path) != 1 AND {library.catalog.visible}"
    )
    return dict(rows)


def _events(library: Library, where: str, values: list[str]) -> list[Event]:
    rows = library.db.execute(
        "SELECT coalesce(time, started), session, message, ordinal, action, files.path, "
        "(SELECT path FROM files WHERE number = moved_to), added, removed, result, file_events.replayed, "
        f"harness FROM {_EVENTS} WHERE {where} AND {library.catalog.visible} AND {_HAPPENED}",
        values,
    )
    return sorted(map(Event._make, rows))
