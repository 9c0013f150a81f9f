"""One file's history: what happened to it under each of its names, and who gets the credit."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.blame.checkouts import Checkouts, base_name, is_under, shared_segments, slashed
from dejatui.blame.records import Records
from dejatui.blame.renames import Renames
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.library import Library
from dejatui.index.projects import is_path, project_path
from dejatui.index.queries import file_history
from dejatui.index.queries.file_history import Event
from dejatui.index.queries.kin import owner_of
from dejatui.model import Session
from dejatui.sources.files import printable_path
from dejatui.text.labels import home_label
from dejatui.text.sanitise import one_line

__all__ = ["Event", "File", "UnknownFile", "diffs_of", "edits_of", "file_at", "owners_of", "resolve"]

CHANGES = ("edit", "write", "delete")
_CANDIDATES_LISTED = 20


class File(NamedTuple):
    path: str
    """Where it is today, or last was: in the user's own checkout, if they named it there."""
    events: list[Event]
    """Oldest first, under every name and in every worktree. None failed, and none is there twice."""


class UnknownFile(DejatuiError):
    def __init__(self, typed: str, path: str) -> None:
        super().__init__(f"No session edited or read {one_line(typed)}.")
        self.path = path


class _Finder:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.checkouts = Checkouts(library)
        self._renames = Renames(library, self.checkouts)

    def file_at(self, path: str) -> File:
        main = self.checkouts.main_path(path)
        if not os.path.lexists(path) and (latest := self._renames.latest_name(main)) != main:
            path, main = _beside(path, main, latest), latest
        events: list[Event] = []
        names = self._renames.names_of(main)
        for name in names:
            recorded = file_history.events_at(self._library, self.checkouts.recorded_as(name.path))
            if name.until:
                moves = [name.until] * (name.until.action == "move")
                events = sorted({*events, *filter(name.covers, recorded), *moves})
            else:
                events = recorded
        # A folder's move says nothing of a file until the file is known to have been in it.
        named = {name.path for name in names}
        while events and events[0].action == "move" and self.checkouts.main_path(events[0].path) not in named:
            del events[0]
        return File(path, _without_repeats(self._library, events))

    def paths_ending(self, end: str) -> list[str]:
        """One for each file, by its latest name."""
        moved = [path for path in self._renames.targets_named(base_name(end)) if path.endswith("/" + end)]
        paths = map(self.checkouts.main_path, file_history.paths_ending(self._library, end) + moved)
        return sorted(set(map(self._renames.latest_name, paths)))


def resolve(library: Library, typed: str, folder: str | None = None) -> File:
    """The file that the user means, standing in `folder`.

    Raises `UnknownFile`, or `UsageError` with the candidates when there are several.
    """
    finder, typed = _Finder(library), slashed(printable_path(typed))
    is_foreign = typed[1:3] == ":/" or typed.startswith("//")
    path = typed if is_foreign else os.path.abspath(os.path.join(folder or "", os.path.expanduser(typed)))
    if os.path.isdir(path):
        raise UsageError(f"{one_line(typed) or '.'} is a folder. Name a file.")
    file = finder.file_at(path)
    if not file.events and not is_foreign and (real := os.path.realpath(path)) != path:
        file = finder.file_at(real)
    if file.events:
        return file

    candidates = finder.paths_ending(base_name(path) if is_path(typed) else typed)
    if is_path(typed) or os.path.lexists(path):
        # It can only be the same file, recorded through a link.
        candidates = [one for one in candidates if os.path.realpath(one) == os.path.realpath(path)][:1]
    elif "/" in typed:
        project = project_path(os.path.abspath(folder or ""))
        if os.path.exists(project + "/.git") or project in library.catalog.project_paths():
            candidates = [one for one in candidates if is_under(one, project)]
    if len(candidates) > 1:
        listed = [f"  {home_label(shown_path(library, one))}" for one in candidates[:_CANDIDATES_LISTED]]
        listed += ["  …"] * (len(candidates) > _CANDIDATES_LISTED)
        raise UsageError(
            "\n".join([f"{len(candidates):,} files match {one_line(typed)}. Name one:", *listed])
        )
    if candidates and (file := finder.file_at(candidates[0])).events:
        return file
    raise UnknownFile(typed, path)


def file_at(library: Library, path: str) -> File:
    """By its whole path. It has no events if no agent touched it."""
    return _Finder(library).file_at(path)


def files_at(library: Library, paths: Iterable[str]) -> Iterable[File]:
    """Quicker than `file_at` for each."""
    return map(_Finder(library).file_at, paths)


def shown_path(library: Library, path: str) -> str:
    veil = library.veil
    return veil.label(path) if veil else path


def edits_of(file: File) -> list[Event]:
    """Its edits, writes and deletions, oldest first."""
    return [event for event in file.events if event.action in CHANGES]


def diffs_of(library: Library, events: Iterable[Event]) -> list[str]:
    """Each event's diff lines for its own file: as applied, with `@@` line numbers, where that is known."""
    return list(map(Records(library).diff, events))


def owners_of(library: Library, events: Iterable[Event]) -> dict[int, Session]:
    """For each `Event.session`, the session that gets the credit: a subagent's work is its parent's."""
    catalog = library.catalog
    return {one.number: owner_of(catalog, one) for one in catalog.among({event.session for event in events})}


def _beside(path: str, main: str, latest: str) -> str:
    """The latest name, in the checkout that `path` is in."""
    shared = len(shared_segments(slashed(path).split("/")[:0:-1], main.split("/")[:0:-1]))
    root = main[:-shared]
    return slashed(path)[:-shared] + latest[len(root) :] if is_under(latest, root) else latest


def _without_repeats(library: Library, events: list[Event]) -> list[Event]:
    """A replayed event stays only if it is the one record left of its call."""
    if not any(event.replayed for event in events):
        return events
    agents = {one.number: one.harness for one in library.catalog.among({event.session for event in events})}

    def outline(event: Event) -> tuple[object, ...]:
        return agents.get(event.session), event.action == "read", event.path, event.ordinal

    replayed = {outline(event) for event in events if event.replayed}
    records = Records(library)
    # A session may make the same call twice, so each is known by how many like it came before.
    made: Counter[object] = Counter()
    seen, repeats = set(), set()
    alike = [event for event in events if outline(event) in replayed]
    for event in sorted(alike, key=lambda event: event.replayed):
        call = outline(event), hash(records.message(event))
        made[event.session, call] += 1
        identity = call, made[event.session, call]
        if event.replayed and identity in seen:
            repeats.add(event)
        seen.add(identity)
    return [event for event in events if event not in repeats]
