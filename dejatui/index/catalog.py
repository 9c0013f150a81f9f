"""Questions about sessions. No answer includes one that the gate hides."""

import os
import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from dejatui.config import switched_on
from dejatui.index.ids import bare_id, pick_by_id
from dejatui.index.projects import IMPORTED, is_path, project_path
from dejatui.index.schema import TITLE_GIVEN
from dejatui.index.scope import LOCAL, Condition, Scope
from dejatui.model import Session, Tokens
from dejatui.text.sanitise import one_line, sanitise

if TYPE_CHECKING:
    from dejatui.index.clean import Cleaner

Clause = tuple[str, list[str | int]]

_TITLE = f"coalesce({TITLE_GIVEN}, nullif(opening, ''), '(no prompt)')"
_COLUMNS = ", ".join(_TITLE if name == "title" else name for name in Session._fields)
_MODELS = "SELECT session, model FROM tokens UNION ALL SELECT number, model FROM sessions"
_FLAGS = {
    "secret": "secrets > 0",
    "pinned": "pinned",
    "archived": "archived",
    "junk": "junk",
    "subagent": "subagent",
    "withdrawn": "withdrawn > 0",
}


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
    def __init__(
        self, db: sqlite3.Connection, hidden: set[int], veil: "Cleaner | None", table: str = "hidden"
    ) -> None:
        self._db, self.hidden, self._veil = db, hidden, veil
        self.visible = "(sessions.messages > 0 OR withdrawn > 0)"
        """The test, in SQL, that every query of sessions must make."""
        if hidden:
            db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table} (number INTEGER PRIMARY KEY)")
            db.execute(f"DELETE FROM temp.{table}")
            db.executemany(f"INSERT INTO temp.{table} VALUES (?)", zip(hidden))
            self.visible += f" AND sessions.number NOT IN temp.{table}"

    def recent(
        self, scope: Scope, limit: int | None = None, offset: int = 0, *, pinned_first: bool = False
    ) -> list[Session]:
        where, values = self._within(scope)
        window = [-1 if limit is None else limit, offset]
        # Sorting by the pin forgoes the index on time, so it is done only when there is one.
        pins = "pinned DESC, " if pinned_first and self._select("1", "pinned", []).fetchone() else ""
        return self._sessions(f"{where} ORDER BY {pins}updated DESC, id LIMIT ? OFFSET ?", values + window)

    def count(self, scope: Scope) -> int:
        return int(self._select("count(*)", *self._within(scope)).fetchone()[0])

    def totals(self) -> tuple[int, int]:
        """Sessions and live messages, those of subagents included."""
        sessions, messages = self._select("count(*), total(messages)", "messages > 0", []).fetchone()
        return sessions, int(messages)

    def numbers(self, scope: Scope, *, outside: bool = False, most: int = -1) -> list[int]:
        """The sessions in the scope, or all the others."""
        where, values = self._within(scope)
        test = f"{'NOT' if outside else ''} ({self.visible} AND {where})"
        rows = self._db.execute(f"SELECT number FROM sessions WHERE {test} LIMIT {most}", values)
        return [number for [number] in rows]

    def outlines(self, numbers: Iterable[int]) -> list[Outline]:
        return list(map(Outline._make, self._select(", ".join(Outline._fields), _among(numbers), [])))

    def among(self, numbers: Iterable[int]) -> list[Session]:
        return self._sessions(_among(numbers), [])

    def get(self, number: int) -> Session | None:
        return next(iter(self._sessions("number = ?", [number])), None)

    def given_title(self, session: int) -> str | None:
        """The agent's own title, which is searched like a message."""
        row = self._select(TITLE_GIVEN, "number = ?", [session]).fetchone()
        return self._veiled(row[0]) if row and row[0] else None

    def find(self, reference: str) -> Session:
        """By our id or the agent's, whole or as a prefix, as printed or quoted."""
        begins = "instr(id, ?1) = 1 OR instr(lower(session_id), ?1) = 1"
        whole = "lower(harness || ':' || session_id) = ?1"
        candidates = self._sessions(f"({begins} OR {whole})", [bare_id(reference)])
        return pick_by_id(reference, candidates, "session", "`dejatui last` lists recent ones.")

    def with_agents_id(self, harness: str, session_id: str) -> list[Session]:
        return self._sessions("harness = ?1 AND (session_id = ?2 OR deja_id = ?2)", [harness, session_id])

    def as_it_is_now(self, session: Session) -> Session | None:
        """None if it is forgotten or hidden. It goes by id, since an unforget gives it a new number."""
        return next(iter(self._sessions("session_id = ? AND id = ?", [session.session_id, session.id])), None)

    def twins(self, session: Session) -> list[Session]:
        """Other transcripts that carry its id."""
        return [
            one
            for one in self.with_agents_id(session.harness, session.session_id)
            if one.number != session.number
        ]

    def forks(self, session: Session) -> list[Session]:
        """Those that replay some of it."""
        kin = "(parent_id = ?2 OR lineage = (SELECT lineage FROM sessions WHERE number = ?3))"
        where = f"replayed > 0 AND harness = ?1 AND number != ?3 AND {kin}"
        return self._sessions(where, [session.harness, session.session_id, session.number])

    def stored(self, condition: Condition | None = None) -> list[Session]:
        """Newest first, with those that lists leave out."""
        test, values = self._clause(condition) if condition else ("1", [])
        return self._sessions(f"{test} ORDER BY updated DESC", values)

    def project_paths(self) -> list[str]:
        return [path for [path] in self._select("DISTINCT project_path", "project_path != '' ORDER BY 1", [])]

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
        return [self._veiled(label) for [label] in rows]

    def machines(self) -> list[str]:
        """The names of those that sessions were imported from."""
        return [name for [name] in self._select("DISTINCT machine", "machine IS NOT NULL ORDER BY 1", [])]

    def models(self) -> list[str]:
        rows = self._db.execute(
            f"SELECT DISTINCT used.model FROM ({_MODELS}) AS used JOIN sessions ON number = session "
            f"WHERE used.model != '' AND {self.visible} ORDER BY 1"
        )
        return [self._veiled(name) for [name] in rows]

    def file_names(self, start: str, limit: int) -> list[str]:
        """The ends of touched paths that have a segment beginning with `start`."""
        rows = self._db.execute(
            "SELECT DISTINCT substr(path, instr(path, '/' || ?1) + 1) FROM files "
            "WHERE instr(path, '/' || ?1) AND EXISTS "
            "(SELECT 1 FROM file_events JOIN sessions ON sessions.number = session "
            f"WHERE file = files.number AND {self.visible}) LIMIT ?2",
            (start, limit),
        )
        return [self._veiled(name) for [name] in rows]

    def _select(self, columns: str, where: str, values: list[str | int]) -> sqlite3.Cursor:
        return self._db.execute(f"SELECT {columns} FROM sessions WHERE {self.visible} AND {where}", values)

    def _sessions(self, where: str, values: list[str | int]) -> list[Session]:
        sessions = map(Session._make, self._select(_COLUMNS, where, values))
        return [one.masked(self._veiled) for one in sessions] if self._veil else list(sessions)

    def _veiled(self, label: str) -> str:
        return self._veil.label(label) if self._veil else label

    def _within(self, scope: Scope) -> Clause:
        tests = ["1" if scope.asks_for("withdrawn") else "messages > 0"]
        if not includes_subagents(scope):
            tests.append("NOT subagent")
        values: list[str | int] = []
        groups: dict[object, list[Condition]] = {}
        for condition in scope.conditions:
            any_of = condition.field in ("agent", "project", "from", "model") and not condition.negated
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
        if field == "from":
            return f"coalesce(machine, '{LOCAL}') = ? COLLATE NOCASE", [value]
        if field == "file":
            return _file_clause(str(value))
        if field == "model":
            known = [name for name in self.models() if str(value).lower() in name.lower()]
            names = [name for name in known if name.lower() == str(value).lower()] or known
            users = f"SELECT session FROM ({_MODELS}) WHERE model IN ({','.join('?' * len(names))})"
            return _with_parents(users), [*names, *names]
        tests = {
            "agent": "harness = ?",
            "project_path": "project_path = ?",
            "session": "number = ?",
            "since": "updated >= ?",
            "before": "updated < ?",
        }
        return tests[field], [value]

    def _project_clause(self, name: str) -> Clause:
        """A path means that folder and all under it. A label matches whole, or failing that in part."""
        if name.lower().startswith(IMPORTED):
            rest = name[len(IMPORTED) :]
            test, values = self._project_clause(rest) if rest else ("1", [])
            return f"(machine IS NOT NULL AND {test})", values
        if is_path(name):
            folder = (
                name.replace("\\", "/") if name[1:2] == ":" else os.path.abspath(os.path.expanduser(name))
            )
            under = one_line(folder).rstrip("/") + "/"
            root = one_line(project_path(folder)) + "/"
            # An import whose folder is another repository here has a path that no folder has.
            by_cwd = f"instr(coalesce(cwd, '') || '/', ?) = 1 AND instr(project_path, '{IMPORTED}') != 1"
            return f"(instr(project_path || '/', ?) = 1 OR {by_cwd})", [root, under]
        name = name.strip("/")
        whole = "substr(lower('/' || project_path), -length(?) - 1) = lower('/' || ?)"
        if self._select("1", whole, [name, name]).fetchone():
            return whole, [name, name]
        label = f"substr(project, iif(machine IS NULL, 1, {len(IMPORTED) + 1}))"
        return f"instr(lower({label}), lower(?))", [name]


def _file_clause(typed: str) -> Clause:
    """A part of a path, from the start of a segment. A whole path also stands for where it leads."""
    spellings = [typed.replace("\\", "/").removeprefix("./")]
    if typed.startswith(("/", "~/", "../")):
        path = os.path.abspath(os.path.expanduser(typed))
        spellings += [one + "/" * typed.endswith("/") for one in (path, os.path.realpath(path))]
    parts = list({"/" + sanitise(one).lstrip("/") for one in spellings})
    holds = " OR ".join(["instr('/' || lower(replace(path, '\\', '/')), lower(?))"] * len(parts))
    touched = f"SELECT session FROM file_events WHERE file IN (SELECT number FROM files WHERE {holds})"
    return _with_parents(touched), [*parts, *parts]


def _with_parents(numbers: str) -> str:
    """What a subagent did counts for its parent. The query's parameters are needed twice."""
    subagents = f"subagent AND parent_id NOT NULL AND number IN ({numbers})"
    parents = f"SELECT harness, parent_id FROM sessions WHERE {subagents}"
    return f"(number IN ({numbers}) OR (harness, session_id) IN ({parents}))"


def _among(numbers: Iterable[int]) -> str:
    """Spelt out, since there may be more of them than SQLite allows parameters."""
    return f"number IN ({','.join(map(str, numbers))})"
