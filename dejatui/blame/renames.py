"""The names that a file has had, from the moves that agents made. All paths are main paths."""

import os
import re
from typing import NamedTuple

from dejatui.blame.checkouts import Checkouts, base_name, is_under
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries import file_history
from dejatui.index.queries.file_history import Event, MovingCommand

_COMPLAINTS = ("mv: ", "fatal: ")


class Name(NamedTuple):
    """A file had this path after one move and until another. None is for no limit."""

    path: str
    after: Event | None = None
    until: Event | None = None

    def covers(self, event: Event) -> bool:
        return (not self.after or event[:4] > self.after[:4]) and (
            not self.until or event[:4] <= self.until[:4]
        )


class Renames:
    def __init__(self, library: Library, checkouts: Checkouts) -> None:
        self._library, self._checkouts = library, checkouts
        self._patches = file_history.patch_moves(library)
        self._unread = file_history.moving_commands(library)
        self._commands: list[Event] = []
        self._asked: set[str] = set()

    def names_of(self, path: str) -> list[Name]:
        """The path itself, for all time, and then each earlier name for as long as it held."""
        names = [Name(path)]
        for name in names:
            for move, source in self._moves(name.path, arriving=True):
                if name.covers(move) and all(known[::2] != (source, move) for known in names):
                    earlier = [one for one, _ in self._moves(source) if one < move and not one.replayed]
                    names.append(Name(source, None if move.replayed else max(earlier, default=None), move))
        return names

    def latest_name(self, path: str) -> str:
        """Where the file went, unless something has stood at this path since."""
        since: Event | None = None
        while not os.path.lexists(path) and (moves := self._moves(path)):
            since = since or self._last_use(path)
            later = [(move, target) for move, target in moves if not since or move[:4] > since[:4]]
            if not later:
                break
            since, path = later[0]
        return path

    def targets_named(self, name: str) -> list[str]:
        """Where files of this name were moved, or where files were given it."""
        self._read_commands(name)
        targets = (move.moved_to or "" for move in self._patches + self._commands)
        return [target for target in targets if base_name(target) == name]

    def _last_use(self, path: str) -> Event | None:
        """The last sign that a file stood there."""
        events = file_history.events_at(self._library, self._checkouts.recorded_as(path))
        uses = [event for event in events if not event.moved_to]
        uses += [arrival for arrival, _ in self._moves(path, arriving=True)]
        return max(uses, key=lambda use: (not use.replayed, use[:4]), default=None)

    def _moves(self, path: str, *, arriving: bool = False) -> list[tuple[Event, str]]:
        """Those that took the file from this path, or brought it there, each with the other path."""
        self._read_commands(path)
        segments, found = set(path.split("/")), []
        for move in self._patches + self._commands:
            here, there = (move.path, move.moved_to or "")[:: -1 if arriving else 1]
            if base_name(here) in segments:
                here, there = self._checkouts.main_path(here), self._checkouts.main_path(there)
                if here != there and (path == here or is_under(path, here)):
                    found.append((move, there + path[len(here) :]))
        return sorted(found)

    def _read_commands(self, path: str) -> None:
        """Parsing is slow, so only those in which a word ends with the file's name or one of its folders."""
        if path in self._asked or not self._unread:
            return
        self._asked.add(path)
        segments = "|".join(re.escape(segment) for segment in path.split("/") if segment)
        naming, unread = re.compile(rf"""(?:{segments})/?(?:["';&\s]|$)"""), []
        for command in self._unread:
            if naming.search(command.text):
                self._commands += self._moves_by(command)
            else:
                unread.append(command)
        self._unread = unread

    def _moves_by(self, command: MovingCommand) -> list[Event]:
        from dejatui.blame.shell_moves import moves_in

        call, text, folder = command
        moves = [
            call._replace(ordinal=ordinal, path=source, moved_to=target)
            for ordinal, (source, target) in enumerate(moves_in(text, folder))
        ]
        # After `;` the exit code is that of another command.
        if moves and call.result and (part := self._library.parts(call.session).get(call.result)):
            output = blocks.text_of(part)
            if any(complaint in output for complaint in _COMPLAINTS):
                return []
        return moves
