"""The one gate on what may be shown and stored: tombstones and exclusions, ours and deja's."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Set
from typing import TYPE_CHECKING

from dejatui.config import Folders, home_path, path_from_env, xdg_folder
from dejatui.index.exclusions import Exclusion, exclusions_path
from dejatui.index.tombstones import read_tombstones, session_key, tombstones_path
from dejatui.settings import entries_of

if TYPE_CHECKING:
    from dejatui.sources.base import Facts

_KEYS_A_QUERY = 500


def gate_files(folders: Folders) -> list[str]:
    """Our tombstones and exclusions, then deja's exclusions and its two lists of tombstones."""
    dejas = xdg_folder("CONFIG", "deja")
    index = path_from_env("DEJA_INDEX_DIR") or os.path.join(home_path(".cache"), "deja", "index.db")
    theirs = [
        os.path.join(*place) for place in ((dejas, "exclude"), (dejas, "tombstones"), (index, "tombstones"))
    ]
    return [tombstones_path(folders), exclusions_path(folders), *theirs]


class Gate:
    """What we forgot is deleted. Everything else here only hides, and stops ingest."""

    def __init__(self, folders: Folders) -> None:
        _, ours, dejas, *dejas_tombstones = gate_files(folders)
        self.forgotten, self.overrides = read_tombstones(folders)
        # A line with a NUL names one message, for deja's sync.
        lines = (line for path in dejas_tombstones for _, line in entries_of(path) if "\0" not in line)
        self.listed_by_deja = set(lines)
        self.forgotten_by_deja = self.listed_by_deja - self.overrides
        from_variable = map(str.strip, os.environ.get("DEJA_EXCLUDE_PROJECTS", "").split(","))
        self.exclusions = [
            *(Exclusion(pattern, False) for _, pattern in entries_of(ours)),
            *(Exclusion(pattern, True) for _, pattern in entries_of(dejas)),
            *(Exclusion(pattern, True) for pattern in from_variable if pattern),
        ]

    @property
    def digest(self) -> int:
        """Differs whenever the gate would decide anything differently."""
        parts = [
            sorted(one) for one in (self.forgotten, self.overrides, self.forgotten_by_deja, self.exclusions)
        ]
        if not any(parts):
            return 0

        from xxhash import xxh3_64_intdigest

        return xxh3_64_intdigest(ascii(parts).encode())

    def admits(
        self,
        harness: str,
        facts: "Facts",
        project: str,
        origin_project: str | None = None,
        *,
        refused: Set[str] = frozenset(),
    ) -> bool:
        """A subagent shares its parent's fate, wherever it worked. A fork has its own.

        Imports have an `origin_project`. `refused` are the keys that this run has turned away so far.
        """
        parent = session_key(harness, facts.parent_id) if facts.subagent and facts.parent_id else None
        keys = {session_key(harness, one) for one in (facts.session_id, facts.deja_id) if one}
        keys.update([parent] if parent else [])
        if not keys.isdisjoint(self.forgotten):
            return False
        excluded = _excludes(self.exclusions, project, facts.cwd, harness, origin_project)
        return not keys.isdisjoint(self.overrides) or (
            keys.isdisjoint(self.forgotten_by_deja) and not (excluded or parent in refused)
        )

    def forgotten_in(self, db: sqlite3.Connection) -> set[int]:
        """Sessions that are still stored, though we have forgotten them."""
        return set(sessions_with_keys(db, self.forgotten))

    def hidden_in(self, db: sqlite3.Connection, *, ignoring: Collection[Exclusion] = ()) -> set[int]:
        hidden = set(sessions_with_keys(db, self.forgotten_by_deja))
        exclusions = [one for one in self.exclusions if one not in ignoring]
        every_place = "SELECT DISTINCT project_path, cwd, harness, origin_project FROM sessions"
        for place in db.execute(every_place).fetchall() if exclusions else ():
            if _excludes(exclusions, *place):
                same = "project_path = ? AND cwd IS ? AND harness = ? AND origin_project IS ?"
                rows = db.execute(f"SELECT number FROM sessions WHERE {same}", place)
                hidden.update(number for [number] in rows)
        if exclusions:
            hidden = _with_subagents(db, hidden)
        return hidden.difference(sessions_with_keys(db, self.overrides)) | self.forgotten_in(db)


def _with_subagents(db: sqlite3.Connection, hidden: set[int]) -> set[int]:
    """Adds the subagents of those sessions, and of those that were never stored."""
    of_withheld = (
        "SELECT number FROM withheld JOIN sessions AS child ON parent_id = substr(key, instr(key, ':') + 1) "
        "WHERE subagent AND key = harness || ':' || parent_id "
        "AND NOT EXISTS (SELECT 1 FROM sessions WHERE session_id = child.parent_id)"
    )
    rows = db.execute(
        f"WITH RECURSIVE family (member) AS (SELECT value FROM json_each(?) UNION {of_withheld} "
        "UNION SELECT child.number FROM family JOIN sessions AS parent ON parent.number = member "
        "JOIN sessions AS child ON child.parent_id = parent.session_id "
        "WHERE child.subagent AND child.harness = parent.harness) SELECT member FROM family",
        (str(list(hidden)),),
    )
    return {number for [number] in rows}


def _excludes(
    exclusions: list[Exclusion], project: str, cwd: str | None, harness: str, origin_project: str | None
) -> bool:
    """An imported session goes by its project's path both here and where it came from."""
    return any(
        one.covers(harness, cwd or "", path, imported=origin_project is not None)
        for one in exclusions
        for path in {project, origin_project or project}
    )


def sessions_with_keys(db: sqlite3.Connection, keys: Collection[str]) -> Iterator[int]:
    """The stored sessions with those keys, and their subagents."""
    ids = [key.partition(":")[2] for key in keys]
    for start in range(0, len(ids), _KEYS_A_QUERY):
        some = ids[start : start + _KEYS_A_QUERY]
        among = f"IN ({','.join('?' * len(some))})"
        for column, test in (("session_id", "1"), ("deja_id", "1"), ("parent_id", "subagent")):
            rows = db.execute(
                f"SELECT number, harness, {column} FROM sessions WHERE {column} {among} AND {test}", some
            )
            yield from (
                number for number, harness, own in rows.fetchall() if session_key(harness, own) in keys
            )
