"""Completing the name or value of a filter as it is typed."""

from collections.abc import Sequence
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries.agents import agents_in_use
from dejatui.index.scope import LOCAL
from dejatui.model import ROLES
from dejatui.search.query import FILTERS, FLAGS, Query, parse
from dejatui.sources.registry import readers
from dejatui.text.sanitise import sanitise

_AGES = ("today", "yesterday", "7d", "30d", "90d", "1y")
_SHORTEST_NAME = 3
"""Fewer letters are more likely the start of an ordinary word."""


class Completion(NamedTuple):
    text: str | None = None
    """What was typed with its last word finished, if that is the start of a filter."""
    values: Sequence[str] = ()
    """All that could finish the filter's value, the one on offer first."""

    def query_of(self, typed: str) -> Query:
        """A filter that is still being typed is not searched for as text."""
        query = parse(typed)
        if self.text and len((completed := parse(self.text)).filters) > len(query.filters):
            return parse(typed.rpartition(" ")[0]) if typed.endswith(":") else completed
        return query


def completion_of(library: Library, text: str) -> Completion:
    name, colon, begun = sanitise(text).rpartition(" ")[2].removeprefix("!").partition(":")
    if colon:
        choices = [value for value in _values(library, name, begun) if " " not in value]
    else:
        begun = name
        choices = [f"{known}:" for known in FILTERS if len(name) >= min(_SHORTEST_NAME, len(known))]
    fitting = [choice for choice in dict.fromkeys(choices) if choice.lower().startswith(begun.lower())]
    # A value that is typed in full is not the start of a longer one.
    fitting.sort(key=lambda choice: len(choice) > len(begun))
    rest = fitting[0][len(begun) :] if fitting else ""
    return Completion(text + rest if rest else None, fitting if colon else ())


def _values(library: Library, name: str, begun: str) -> Sequence[str]:
    if name == "agent":
        known = list(readers())
        return [*(one for one in agents_in_use(library) if one in known), *known]
    if name == "project":
        return library.catalog.projects()
    if name == "from":
        return [*library.catalog.machines(), LOCAL]
    if name == "model":
        return library.catalog.models()
    if name == "file":
        return sorted(library.catalog.file_names(begun, 20), key=len) if begun else ()
    fixed: dict[str, Sequence[str]] = {"in": ROLES, "since": _AGES, "before": _AGES, **FLAGS}
    return fixed.get(name, ())
