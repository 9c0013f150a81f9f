"""Completing the name or value of a filter as it is typed."""

from collections.abc import Sequence

from dejatui.index.library import Library
from dejatui.index.scope import LOCAL
from dejatui.model import ROLES
from dejatui.search.query import FILTERS, FLAGS
from dejatui.sources.registry import readers

_AGES = ("today", "yesterday", "7d", "30d", "90d", "1y")
_SHORTEST_NAME = 3
"""Fewer letters are more likely the start of an ordinary word."""


def complete(library: Library, text: str) -> str | None:
    """The text with its last word finished, if that is the start of a filter."""
    last = text.rpartition(" ")[2].removeprefix("!")
    name, colon, begun = last.partition(":")
    if colon:
        choices = [value for value in _values(library, name, begun) if " " not in value]
    else:
        begun, choices = (
            name,
            [f"{known}:" for known in FILTERS if len(name) >= min(_SHORTEST_NAME, len(known))],
        )
    for choice in choices:
        if choice.lower().startswith(begun.lower()):
            return text + choice[len(begun) :] if len(choice) > len(begun) else None
    return None


def _values(library: Library, name: str, begun: str) -> Sequence[str]:
    if name == "project":
        return library.catalog.projects()
    if name == "from":
        return [*library.catalog.machines(), LOCAL]
    if name == "model":
        return library.catalog.models()
    if name == "file":
        return sorted(library.catalog.file_names(begun, 20), key=len) if begun else ()
    fixed: dict[str, Sequence[str]] = {
        "agent": list(readers()),
        "in": ROLES,
        "since": _AGES,
        "before": _AGES,
        **FLAGS,
    }
    return fixed.get(name, ())
