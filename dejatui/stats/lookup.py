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
    junk: int
    """How many of the row's sessions it finds and does not list, being junk."""


def look_up(library: Library, ledger: Ledger, subject: str, row: Row) -> Lookup:
    """The query is tried, since filters cannot say all that a row can mean."""
    query = _on_day(row) if subject == "day" else row.sought or _around(ledger, row)
    members, has_words = [one for one in row.members if not one.subagent], bool(parse(query).terms)
    junk = 0 if has_words else sum(bool(one.junk) for one in members)
    if not members:
        query, members = f"{query} is:subagent", row.members
    elif junk == len(members):
        query, junk = f"{query} is:junk", 0
    wanted = {one.number for one in members}
    found = every_exact_hit(library, parse(query))
    others = sum(one.number not in wanted and (has_words or not one.junk) for one in found)
    return Lookup(query, len(wanted - {one.number for one in found}), others, junk)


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
