"""Matching another machine's projects to checkouts here, so that scope and blame reach imported work.

An imported session's `project_path` and file events hold the paths here. Its `cwd`, `origin_project`
and messages keep the paths that were recorded.
"""

import os
import re
import sqlite3
from contextlib import suppress
from functools import cache, cached_property

from dejatui.config import home_path
from dejatui.index import archive
from dejatui.index.exchange.remotes import remotes_of
from dejatui.index.projects import (
    IMPORTED,
    is_path,
    mapping_stamp,
    project_label,
    project_path,
    projects_are_matched,
)
from dejatui.index.transcript import transcript
from dejatui.index.writing.store import file_number
from dejatui.model import WITHDRAWN
from dejatui.settings import Settings

_A_HOME = re.compile(r"/root/|(?:[A-Za-z]:)?/(?:home|Users)/[^/]+/")


def imported_label(project: str) -> str:
    return IMPORTED + (project_label(project) or "-")


class Counterparts:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self._db, self._stamp = db, mapping_stamp(settings)
        pairs = (
            (_slashed(theirs).rstrip("/"), os.path.normpath(home_path(os.path.expanduser(ours))))
            for theirs, ours in settings.projects.items()
        )
        self._mapping = sorted((pair for pair in pairs if pair[0]), reverse=True)
        self._mapping_changed = not projects_are_matched(db, settings)
        self._remotes = cache(remotes_of)
        self.project = cache(self._project)
        """The path here for a project there, given that project's remote. Without a match, the same path."""

    def file(self, path: str, theirs: str, ours: str) -> str:
        """The path here for a file that was touched in their project."""
        own = [(theirs, ours)] if theirs != ours and is_path(theirs) else []
        return _moved(path, [*self._mapping, *own]) or path

    def rematch(self) -> None:
        """Follow a change of the settings, or the arrival of a checkout, in the caller's transaction."""
        db = self._db
        rows = db.execute(
            "SELECT number, origin_project, remote, project_path FROM sessions WHERE machine IS NOT NULL"
        )
        for session, theirs, remote, before in rows.fetchall():
            ours = self.project(theirs, remote)
            if ours != before or self._mapping_changed:
                db.execute(
                    "UPDATE sessions SET project = ?, project_path = ? WHERE number = ?",
                    (imported_label(ours), ours, session),
                )
                self._move_events(session, theirs, ours)
        if self._mapping_changed:
            archive.set_meta(db, "projects", self._stamp)

    def _project(self, theirs: str, remote: str | None) -> str:
        if mapped := _moved(theirs, self._mapping):
            return mapped
        earlier = self._db.execute(
            "SELECT project_path FROM sessions "
            "WHERE machine IS NOT NULL AND origin_project = ? AND remote IS ?",
            (theirs, remote),
        ).fetchone()
        # A match outlives its checkout, as the sessions that were recorded in that checkout do.
        kept: str = earlier[0] if earlier and not self._mapping_changed else theirs
        if remote:
            if match := self._checkout_of(remote, theirs, kept):
                return match
            # Containers keep quite different repositories at one path.
            return IMPORTED + theirs if kept == theirs and self._remotes(theirs) else kept
        if theirs and not is_path(theirs):
            # deja knows a project by the last segments of its path.
            named = [one for one in self._checkouts if one.endswith("/" + theirs)]
            return named[0] if len(named) == 1 else kept
        return kept

    def _checkout_of(self, remote: str, theirs: str, kept: str) -> str | None:
        def unlikeness(path: str) -> tuple[bool, ...]:
            return path != kept, path != theirs, project_label(path) != project_label(theirs)

        home = _A_HOME.match(theirs)
        rehomed = [home_path(theirs[home.end() :])] if home else []
        candidates = (*sorted(self._checkouts, key=unlikeness), *rehomed, kept, theirs)
        return next((path for path in candidates if remote in self._remotes(path)), None)

    @cached_property
    def _checkouts(self) -> list[str]:
        """Our own sessions' projects, the most recently used first, and the repository that we stand in."""
        rows = self._db.execute(
            "SELECT project_path FROM sessions WHERE machine IS NULL GROUP BY 1 ORDER BY max(updated) DESC"
        )
        paths = [path for [path] in rows]
        with suppress(FileNotFoundError):
            current = project_path(os.getcwd())
            if current not in paths and current.isprintable() and self._remotes(current):
                paths.append(current)
        return paths

    def _move_events(self, session: int, theirs: str, ours: str) -> None:
        for position, message in transcript(self._db, session).between(0, WITHDRAWN):
            call = position if message.answers is None else message.answers
            for ordinal, event in enumerate(message.files):
                file, moved_to = (
                    path and file_number(self._db, self.file(path, theirs, ours))
                    for path in (event.path, event.moved_to)
                )
                self._db.execute(
                    "UPDATE file_events SET file = ?, moved_to = ? "
                    "WHERE session = ? AND message = ? AND ordinal = ?",
                    (file, moved_to, session, call, ordinal),
                )


def _slashed(path: str) -> str:
    is_windows = path[1:3] in (":\\", ":/") or path.startswith("\\\\")
    return (path[0].upper() + path[1:]).replace("\\", "/") if is_windows else path


def _moved(path: str, pairs: list[tuple[str, str]]) -> str | None:
    path = _slashed(path)
    for theirs, ours in pairs:
        if f"{path}/".startswith(_slashed(theirs) + "/"):
            return ours + path[len(theirs) :]
    return None
