"""Questions about sessions. Each passes through `_VISIBLE`, the one gate on what may be shown."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.config import switched_on
from dejatui.errors import NoSuchSession, UsageError
from dejatui.index.scope import Condition, Scope
from dejatui.model import Session, Tokens
from dejatui.text.sanitise import one_line

Clause = tuple[str, list[str | int]]

_VISIBLE = "(messages > 0 OR withdrawn > 0)"
_TITLE = "coalesce(side_title, given_title, nullif(opening, ''), '(no prompt)')"
_COLUMNS = ", ".join(_TITLE if name == "title" else name for name in Session._fields)
_FLAGS = {
    "secret": "secrets > 0",
    "pinned": "pinned",
    "archived": "archived",
    "junk": "junk",
    "subagent": "subagent",
    "withdrawn": "withdrawn > 0",
}
_CANDIDATES_SHOWN = 8


class Outline(NamedTuple):
    """What ranking needs of a session. It reads hundreds of these for each page."""

    number: int
    id: str
    messages: int
    started: int
    updated: int


def includes_subagents(scope: Scope) -> bool:
    named = any(condition.field == "session" for condition in scope.conditions)
    return named or scope.asks_for("subagent") or switched_on("DEJA_INCLUDE_SUBAGENTS")


class Catalog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def recent(self, scope: Scope, limit: int | None = None, offset: int = 0) -> list[Session]:
        where, values = self._within(scope)
        window = [-1 if limit is None else limit, offset]
        return self._sessions(f"{where} ORDER BY updated DESC, id LIMIT ? OFFSET ?", values + window)

    def count(self, scope: Scope) -> int:
        return int(self._select("count(*)", *self._within(scope)).fetchone()[0])

    def totals(self) -> tuple[int, int]:
        """Sessions and live messages, those of subagents included."""
        sessions, messages = self._select("count(*), total(messages)", "messages > 0", []).fetchone()
        return sessions, int(messages)

    def numbers(self, scope: Scope, *, outside: bool = False) -> list[int]:
        """The sessions in the scope, or all the others."""
        where, values = self._within(scope)
        test = f"{'NOT' if outside else ''} ({_VISIBLE} AND {where})"
        return [number for [number] in self._db.execute(f"SELECT number FROM sessions WHERE {test}", values)]

    def outlines(self, numbers: Iterable[int]) -> list[Outline]:
        return list(map(Outline._make, self._select(", ".join(Outline._fields), _among(numbers), [])))

    def get(self, number: int) -> Session | None:
        return next(iter(self._sessions("number = ?", [number])), None)

    def given_title(self, session: int) -> str | None:
        """The agent's own title, which is searched like a message."""
        row = self._select("coalesce(side_title, given_title)", "number = ?", [session]).fetchone()
        return row[0] if row else None

    def find(self, reference: str) -> Session:
        """By our id or the agent's, whole or as a prefix, as printed or quoted."""
        wanted = one_line(reference).strip("\"'`<>[]()…., ").lower()
        if not wanted:
            raise UsageError("The session id is empty.")
        matches = (
            self._sessions("id = ?", [wanted])
            or self._sessions("?1 IN (lower(session_id), lower(harness || ':' || session_id))", [wanted])
            or self._sessions("(instr(id, ?1) = 1 OR instr(lower(session_id), ?1) = 1)", [wanted])
        )
        if not matches:
            raise NoSuchSession(f"No session has the id {wanted}. `dejatui last` lists recent ones.")
        if len(matches) > 1:
            lines = [f"  {one.id}  {one.harness}  {one.project}  {one.title[:60]}" for one in matches]
            heading = f"{wanted} could be any of {len(matches)} sessions:"
            raise UsageError("\n".join([heading, *lines[:_CANDIDATES_SHOWN]]))
        return matches[0]

    def parent(self, session: Session) -> Session | None:
        """The session that started this subagent, or that this one was forked from."""
        row = self._select("parent_id, lineage, replayed", "number = ?", [session.number]).fetchone()
        parent_id, lineage, replayed = row or (None, None, 0)
        others = "harness = ? AND number != ? AND"
        values: list[str | int] = [session.harness, session.number]
        found = self._sessions(f"{others} session_id = ?", [*values, parent_id]) if parent_id else []
        if not found and lineage and replayed:
            # Of the sessions that begin as it does and replay less, the nearest.
            nearest = f"{others} lineage = ? AND replayed < ? ORDER BY replayed DESC"
            found = self._sessions(nearest, [*values, lineage, replayed])
        return found[0] if found else None

    def subagents(self, session: Session) -> list[Session]:
        where = "subagent AND harness = ? AND parent_id = ? ORDER BY started"
        return self._sessions(where, [session.harness, session.session_id])

    def tokens(self, session: Session) -> dict[str, Tokens]:
        rows = self._db.execute("SELECT * FROM tokens WHERE session = ?", [session.number])
        return {model: Tokens(*counts) for _, model, *counts in rows}

    def projects(self) -> list[str]:
        """Labels, the most recently used first."""
        rows = self._select("project", "project != '' GROUP BY project ORDER BY max(updated) DESC", [])
        return [label for [label] in rows]

    def file_names(self, start: str, limit: int) -> list[str]:
        """The ends of touched paths that have a segment beginning with `start`."""
        rows = self._db.execute(
            "SELECT DISTINCT substr(path, instr(path, '/' || ?1) + 1) FROM files "
            "WHERE instr(path, '/' || ?1) AND EXISTS "
            "(SELECT 1 FROM file_events JOIN sessions ON sessions.number = session "
            f"WHERE file = files.number AND {_VISIBLE}) LIMIT ?2",
            (start, limit),
        )
        return [name for [name] in rows]

    def _select(self, columns: str, where: str, values: list[str | int]) -> sqlite3.Cursor:
        return self._db.execute(f"SELECT {columns} FROM sessions WHERE {_VISIBLE} AND {where}", values)

    def _sessions(self, where: str, values: list[str | int]) -> list[Session]:
        return list(map(Session._make, self._select(_COLUMNS, where, values)))

    def _within(self, scope: Scope) -> Clause:
        tests = ["1" if scope.asks_for("withdrawn") else "messages > 0"]
        if not includes_subagents(scope):
            tests.append("NOT subagent")
        values: list[str | int] = []
        groups: dict[object, list[Condition]] = {}
        for condition in scope.conditions:
            any_of = condition.field in ("agent", "project") and not condition.negated
            groups.setdefault(condition.field if any_of else condition, []).append(condition)
        for group in groups.values():
            clauses = [self._clause(condition) for condition in group]
            tests.append(f"{'NOT ' * group[0].negated}({' OR '.join(test for test, _ in clauses)})")
            values += [value for _, own in clauses for value in own]
        return " AND ".join(tests), values

    def _clause(self, condition: Condition) -> Clause:
        field, value, _ = condition
        if isinstance(value, tuple):
            return _among(value), []
        if field == "flag":
            return _FLAGS[str(value)], []
        if field == "project":
            return self._project_clause(str(value))
        if field == "file":
            touched = "SELECT number FROM files WHERE instr('/' || lower(replace(path, '\\', '/')), lower(?))"
            part = "/" + str(value).replace("\\", "/").removeprefix("./").lstrip("/")
            return f"number IN (SELECT session FROM file_events WHERE file IN ({touched}))", [part]
        tests = {
            "agent": "harness = ?",
            "session": "number = ?",
            "since": "updated >= ?",
            "before": "updated < ?",
        }
        return tests[field], [value]

    def _project_clause(self, name: str) -> Clause:
        """A path means that folder and all under it. A label matches whole, or failing that in part."""
        if name.startswith(("/", "~")) or name.split("/")[0] in (".", "..") or name[1:3] in (":\\", ":/"):
            from dejatui.index.projects import project_path

            folder = (
                name.replace("\\", "/") if name[1:2] == ":" else os.path.abspath(os.path.expanduser(name))
            )
            under = one_line(folder).rstrip("/") + "/"
            root = one_line(project_path(folder)) + "/"
            return "(instr(project_path || '/', ?) = 1 OR instr(coalesce(cwd, '') || '/', ?) = 1)", [
                root,
                under,
            ]
        name = name.strip("/")
        whole = "substr(lower('/' || project_path), -length(?) - 1) = lower('/' || ?)"
        if self._select("1", whole, [name, name]).fetchone():
            return whole, [name, name]
        return "instr(lower(project), lower(?))", [name]


def _among(numbers: Iterable[int]) -> str:
    """Spelt out, since there may be more of them than SQLite allows parameters."""
    return f"number IN ({','.join(map(str, numbers))})"
