"""One file's history: what happened to it under each of its names, and the diffs."""

from collections.abc import Iterable
from typing import NamedTuple

from dejatui.index import file_history
from dejatui.index.file_history import Event
from dejatui.index.library import Library
from dejatui.model import Session

__all__ = ["Event", "File", "diffs_of", "edits_of", "file_at", "owners_of", "resolve"]


class File(NamedTuple):
    path: str
    """Where it is today, or last was: in the user's own checkout, if they named it there."""
    events: list[Event]
    """Oldest first, under every name and in every worktree. None failed, and none is there twice."""


def resolve(library: Library, typed: str, folder: str | None = None) -> File:
    """The file that the user means, standing in `folder`. Raises a `DejatuiError` for none or several."""
    import os

    from dejatui.errors import DejatuiError

    file = file_at(library, os.path.abspath(os.path.join(folder or "", typed)))
    if not file.events:
        raise DejatuiError(f"No session touched {typed}.")
    return file


def file_at(library: Library, path: str) -> File:
    """By its whole path. It has no events if no agent touched it."""
    return File(path, file_history.events_at(library, [path]))


def edits_of(file: File) -> list[Event]:
    """Its edits, writes and deletions, oldest first."""
    return [event for event in file.events if event.action in ("edit", "write", "delete")]


def diffs_of(library: Library, events: Iterable[Event]) -> list[str]:
    """Each event's diff lines for its own file: as applied, with `@@` line numbers, where that is known."""
    diffs = []
    for event in events:
        transcript = library.transcript(event.session)
        call, result = transcript.get(event.message), transcript.get(event.result or event.message)
        text = (result.patch if result else "") or (call.text if call else "")
        diffs.append(f"\n{text}".partition(f"\n*** {event.path}\n")[2].partition("\n*** ")[0])
    return diffs


def owners_of(library: Library, events: Iterable[Event]) -> dict[int, Session]:
    """For each `Event.session`, the session that gets the credit: a subagent's work is its parent's."""
    catalog, owners = library.catalog, {}
    for number in {event.session for event in events}:
        session, seen = catalog.get(number), {number}
        while session and session.subagent and (parent := catalog.parent(session)):
            if parent.number in seen:
                break
            session = parent
            seen.add(parent.number)
        if session:
            owners[number] = session
    return owners
