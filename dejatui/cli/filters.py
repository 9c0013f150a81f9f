"""The flags that narrow a command to some sessions. Each is another spelling of a query's filter."""

from typing import TYPE_CHECKING, NamedTuple

from dejatui.cli.arguments import Options, Parser
from dejatui.errors import UsageError
from dejatui.model import ROLES
from dejatui.text.sanitise import sanitise

if TYPE_CHECKING:
    from dejatui.search.query import Query


class _Flag(NamedTuple):
    filter: str
    metavar: str
    help: str
    expected: str


_FLAGS = {
    "harness": _Flag(
        "agent",
        "H",
        "one agent, such as claude or codex",
        "the name of an agent, as `dejatui sources` lists them",
    ),
    "project": _Flag("project", "P", "a project's name or path; . is the one you are in", "a name or a path"),
    "since": _Flag(
        "since",
        "AGE",
        "active since an age (12h, 30d, 6mo) or a date",
        "an age such as 12h, 30d, 2w, 6mo or 1y, or a date such as 2026-07-08",
    ),
    "role": _Flag("in", "R", f"messages of one role: {', '.join(ROLES)}", f"one of {', '.join(ROLES)}"),
}


def declare_filters(parser: Parser, *more: str) -> None:
    for name in ("harness", "project", "since", *more):
        parser.add_argument(f"--{name}", metavar=_FLAGS[name].metavar, help=_FLAGS[name].help)


def filtered(query: "Query", options: Options) -> "Query":
    for name, flag in _FLAGS.items():
        if (value := getattr(options, name, None)) is not None:
            narrowed = query.filtered(flag.filter, sanitise(value))
            if narrowed is None:
                raise UsageError(f"--{name} takes {flag.expected}, not {value!r}.")
            query = narrowed
    return query
