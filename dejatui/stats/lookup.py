"""From a row to a search that finds its sessions."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.search.engine import every_exact_hit
from dejatui.search.query import parse
from dejatui.stats.days import day_of
from dejatui.stats.ledger import Ledger
from dejatui.stats.rows import Row, filter_text

_MOST_PROJECTS = 3


class Lookup(NamedTuple):
    query: str
    missed: int
    """How many of the row's sessions it does not find."""
    others: int
    """How many it finds besides."""


def look_up(library: Library, ledger: Ledger, subject: str, row: Row) -> Lookup:
    """The query is tried, since filters cannot say all that a row can mean."""
    query = _on_day(row) if subject == "day" else row.sought or _around(ledger, row)
    members = [one for one in row.members if not one.subagent]
    if not members:
        query, members = f"{query} is:subagent", row.members
    elif all(one.junk for one in members) and subject != "error":
        query += " is:junk"
    wanted = {one.number for one in members}
    found = {one.number for one in every_exact_hit(library, parse(query))}
    return Lookup(query, len(wanted - found), len(found - wanted))


def _on_day(row: Row) -> str:
    """Filters go by last activity, so the span is stretched to the end of a session that went on."""
    day, times = date.fromisoformat(row.name), [one.updated for one in row.members]
    until = str(day + timedelta(1))
    if day_of(max(times)) > day:
        until = datetime.fromtimestamp(max(times) // 1000 + 60).isoformat(timespec="minutes")
    return f"since:{min(day, day_of(min(times)))} before:{until}"


def _around(ledger: Ledger, row: Row) -> str:
    """The agents, projects and days of its sessions, for what has no filter of its own."""
    filters = [filter_text("agent", agent) for agent in sorted({one.harness for one in row.members})]
    projects = sorted({ledger.project_of(one) for one in row.members})
    if len(projects) <= _MOST_PROJECTS and all(one.project_path for one in row.members):
        filters += [filter_text("project", name) for name in projects]
    days = [day_of(one.updated) for one in row.members]
    return " ".join([*filters, f"since:{min(days)}", f"before:{max(days) + timedelta(1)}"])
