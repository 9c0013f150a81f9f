"""What visible sessions did to files. Paths are as stored, so display takes them through the veil."""

from collections.abc import Collection
from functools import partial
from typing import Literal, NamedTuple

from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries.kin import listed
from dejatui.index.schema import COMMAND_CAP
from dejatui.index.transcript import Stored
from dejatui.model import FileAction

# An unanswered call was interrupted, unless its transcript goes on past it and holds no answers at all.
HAPPENED = """coalesce(ok, result IS NOT NULL OR message < messages - 1 AND NOT (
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


class MovingCommand(NamedTuple):
    call: Event
    """Its paths are yet to be filled in."""
    text: str
    folder: str


class Touched(NamedTuple):
    path: str
    edits: int
    time: int
    """Of the last change, or for a file that was only read, of the last read."""


def events_at(library: Library, paths: Collection[str]) -> list[Event]:
    """The reads and changes that did not fail, in order, with those that forks replay."""
    return _events(library, f"files.path IN ({','.join('?' * len(paths))})", list(paths))


def changes_in(library: Library, sessions: Collection[int]) -> list[Event]:
    return _events(library, f"action != 'read' AND session IN {listed(sessions)}", [])


def paths_of_call(library: Library, session: int, call: int) -> list[str]:
    """Whether or not it succeeded."""
    rows = library.db.execute(
        f"SELECT files.path FROM {_EVENTS} WHERE session = ? AND message = ? AND {library.catalog.visible}",
        (session, call),
    )
    return [path for [path] in rows]


def patch_moves(library: Library) -> list[Event]:
    return _events(library, "moved_to > 0", [])


def moving_commands(library: Library) -> list[MovingCommand]:
    """The commands that succeeded and may hold an `mv`."""
    rows = library.db.execute(
        "SELECT coalesce(time, started), session, message, result, commands.replayed, text, cwd "
        "FROM commands CROSS JOIN sessions ON number = session "
        f"WHERE instr(text, 'mv ') AND ok = 1 AND {library.catalog.visible}"
    )
    commands = []
    for time, session, message, result, replayed, text, cwd in rows:
        whole = sketches(library, session).get(message) if len(text) >= COMMAND_CAP else None
        call = Event(time, session, message, 0, "move", "", result=result, replayed=replayed)
        commands.append(MovingCommand(call, blocks.text_of(whole[0]) if whole else text, cwd or ""))
    return commands


def touched_files(library: Library) -> list[Touched]:
    """Each recorded path. What forks replay is among its edits only if there are no others."""
    rows = library.db.execute(
        "SELECT (SELECT path FROM files WHERE number = coalesce(moved_to, file)), "
        "coalesce(nullif(sum(action != 'read' AND NOT file_events.replayed), 0), "
        "count(DISTINCT iif(file_events.replayed AND action != 'read', message, NULL))), "
        "coalesce(max(iif(action = 'read', NULL, coalesce(time, started))), max(coalesce(time, started))) "
        "FROM file_events JOIN sessions ON sessions.number = session "
        f"WHERE {library.catalog.visible} AND {HAPPENED} GROUP BY coalesce(moved_to, file)"
    )
    return list(map(Touched._make, rows))


def sketches(library: Library, session: int) -> Stored[blocks.Sketch]:
    """Messages as they are stored, so what is taken from them must pass the veil."""
    return Stored(library.db, 0 if session in library.catalog.hidden else session, blocks.sketches_of)


def paths_ending(library: Library, end: str) -> list[str]:
    """Touched paths that end with these whole segments, whichever separator they were recorded with."""
    rows = library.db.execute(
        "SELECT path FROM files WHERE instr(path, ?1) "
        f"AND substr('/' || replace(path, '\\', '/'), -length(?2)) = ?2 AND {_is_touched(library)}",
        (end.rpartition("/")[2], "/" + end.lstrip("/")),
    )
    return [path for [path] in rows]


def every_path(library: Library) -> list[str]:
    rows = library.db.execute(f"SELECT path FROM files WHERE {_is_touched(library)}")
    return [path for [path] in rows]


def outlying_folders(library: Library) -> dict[str, str]:
    """Folders that sessions ran in which lie outside their project's, as worktrees do, with that project."""
    rows = library.db.execute(
        "SELECT DISTINCT cwd, project_path FROM sessions WHERE project_path != '' "
        f"AND instr(replace(cwd, '\\', '/') || '/', project_path || '/') != 1 AND {library.catalog.visible}"
    )
    return dict(rows)


def _is_touched(library: Library) -> str:
    return (
        "EXISTS (SELECT 1 FROM file_events JOIN sessions ON sessions.number = session "
        f"WHERE file = files.number AND {library.catalog.visible} AND {HAPPENED})"
    )


def _events(library: Library, where: str, values: list[str]) -> list[Event]:
    rows = library.db.execute(
        "SELECT coalesce(time, started), session, message, ordinal, action, files.path, "
        "iif(moved_to, (SELECT path FROM files WHERE number = moved_to), NULL), added, removed, result, "
        f"file_events.replayed FROM {_EVENTS} WHERE {where} AND {library.catalog.visible} AND {HAPPENED}",
        values,
    )
    # A file can have thousands, and `Event._make` goes through a Python function for each.
    return sorted(map(partial(tuple.__new__, Event), rows))
