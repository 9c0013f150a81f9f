"""Choosing sessions to forget. A selector is strict: it refuses rather than guess."""

import os
import time
from collections.abc import Iterator

from dejatui.errors import NoSuchSession, UsageError
from dejatui.forget.plan import Plan, plan_forget
from dejatui.index.library import Library
from dejatui.index.projects import IMPORTED, is_path, project_label, project_path
from dejatui.index.scope import Condition, Scope
from dejatui.search.engine import every_exact_hit
from dejatui.search.query import Query, moment
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line

_MINUTE = 60_000
_UNSEARCHED = (("subagent",), ("withdrawn",), ("subagent", "withdrawn"))


def by_ids(library: Library, references: list[str]) -> Plan:
    return plan_forget(library, map(library.catalog.find, references))


def by_query(library: Library, query: Query) -> Plan:
    """Every exact hit, and no close one. Filters alone take all that they list, junk included."""
    if not (query.terms or query.pattern or query.scope != Scope()):
        raise UsageError("The query is empty, and would forget everything. Give words or a filter.")
    plan = plan_forget(library, every_exact_hit(library, query))
    return plan._replace(left_matching=tuple(_left_matching(library, query, plan)))


def _left_matching(library: Library, query: Query, plan: Plan) -> Iterator[str]:
    """A search leaves out subagents and withdrawn messages unless it is asked for them."""
    seen = {one.number for entry in plan.entries for one in entry.sessions}
    for flags in _UNSEARCHED if query.terms or query.pattern else ():
        wider = query._replace(scope=query.scope.narrowed(*(Condition("flag", flag) for flag in flags)))
        if left := {one.number for one in every_exact_hit(library, wider)} - seen:
            seen |= left
            filters = " ".join(f"is:{flag}" for flag in flags)
            yield f"The text also stands in {counted(len(left), 'session')} that only {filters} selects."


def cutoff(age: str) -> int:
    """The moment that an age or a date names. It refuses one that would select everything."""
    when = moment(age.strip())
    if when is None:
        raise UsageError(f"{age!r} is not an age such as 90d, 6mo or 1y, or a date such as 2026-07-08.")
    if when > time.time() * 1000 - _MINUTE:
        raise UsageError(f"Everything is before {age}. Give an age above zero, or a date that has passed.")
    return when


def by_age(library: Library, age: str) -> Plan:
    """Sessions whose last activity was before then."""
    catalog, when = library.catalog, cutoff(age)
    old = catalog.stored(Condition("before", when))
    # A subagent is as recent as its parent, and a session as the latest of those that would go with it.
    plan = plan_forget(library, [one for one in old if not (one.subagent and catalog.parent(one))])
    entries = (entry for entry in plan.entries if all(one.updated < when for one in entry.companions))
    return plan._replace(entries=tuple(entries), spares_notes=True)


def by_project(library: Library, name: str) -> Plan:
    """One whole project, by its name or its path, even if our own `exclude` file hides it."""
    only_imported, name = name.startswith(IMPORTED), name.removeprefix(IMPORTED)
    if not name.strip():
        raise UsageError("The project's name is empty.")
    catalog = library.catalog_ignoring([one for one in library.gate.exclusions if not one.dejas])
    among = catalog.stored(Condition("project", IMPORTED)) if only_imported else []
    paths = sorted({one.project_path for one in among}) if only_imported else catalog.project_paths()
    if is_path(name):
        matches = _projects_at(name, paths)
    else:
        matches = [path for path in paths if f"/{path}".lower().endswith("/" + name.strip("/").lower())]
    if len(matches) > 1:
        raise UsageError("\n  ".join([f"{name} could be any of these projects. Give its path:", *matches]))
    if not matches:
        near = [path for path in paths if project_label(name.rstrip("/")).lower() in path.lower()]
        hint = " These are near:" if near else ""
        raise NoSuchSession("\n  ".join([f"No project is called {one_line(name)}.{hint}", *near[:8]]))
    sessions = catalog.stored(Condition("project_path", matches[0]))
    return plan_forget(library, [one for one in sessions if one.machine or not only_imported], catalog)


def _projects_at(name: str, paths: list[str]) -> list[str]:
    """The project at that path, or else the one around it. A mistyped folder is in none."""
    is_windows = name[1:2] == ":"
    folder = name.replace("\\", "/").rstrip("/") if is_windows else os.path.abspath(os.path.expanduser(name))
    if folder not in paths and os.path.isdir(folder):
        folder = project_path(folder)
    return [folder] if folder in paths else []
