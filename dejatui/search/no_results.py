"""Saying why nothing was found, and what to try."""

import os

from dejatui.index import terms
from dejatui.index.library import Library
from dejatui.index.scope import Condition, Flag, Scope
from dejatui.index.term_schema import words_of
from dejatui.model import ROLES
from dejatui.search.exact import matches_inside_words
from dejatui.search.hunt import Hunt
from dejatui.search.query import FLAGS, Query
from dejatui.sources.registry import readers
from dejatui.sources.scan import roots_of
from dejatui.text.labels import counted, home_label

_AGENTS_ALWAYS_NAMED = 2
_LEFT_OUT: dict[Flag, str] = {"subagent": "subagent transcripts", "withdrawn": "messages that were rewound"}
_TAKES = {
    **dict.fromkeys(("since", "before"), "an age such as 30d, or a date"),
    **{name: f"one of {', '.join(values)}" for name, values in {"is": FLAGS["is"], "in": ROLES}.items()},
    "has": "only secret",
    "agent": "a name that `dejatui sources` lists",
}


def why_nothing(library: Library, query: Query, junk: int) -> tuple[str, ...]:
    gate = library.gate
    kept_out = [counted(len(gate.forgotten) + len(gate.forgotten_by_deja), "forgotten session")] * bool(
        gate.forgotten or gate.forgotten_by_deja
    )
    kept_out += ["excluded projects"] * bool(gate.exclusions)
    hidden = (f"Not searched: {' and '.join(kept_out)}.",) * bool(kept_out)
    if library.catalog.totals()[0] == 0:
        return hidden + no_history(library, "other history" if hidden else "history")
    if junk:
        return (f"Only junk sessions are here ({junk}). Add is:junk to list them.",)
    words = [word for term in query.terms for word in words_of(term.text)]
    every_word = terms.all_of([terms.word(word) for word in words[:32]]) if words else None

    def sessions_within(scope: Scope) -> int:
        if every_word is None:
            return 0 if query.terms or query.pattern else library.catalog.count(scope)
        return len(library.terms.counts(Hunt(library, scope, lambda: False).in_scope(every_word)))

    notes = _mistyped_filters(query)
    if query.scope != Scope():
        outside = sessions_within(Scope())
        limit = " ".join(query.filters) or "this scope"
        notes.append(
            f"Nothing matches within {limit}" + (f"; sessions outside it: {outside}." if outside else ".")
        )
    for flag, place in _LEFT_OUT.items():
        if not query.scope.asks_for(flag) and sessions_within(query.scope.narrowed(Condition("flag", flag))):
            notes.append(f"There are matches in {place}: add is:{flag}.")
    if words and not matches_inside_words(term.text for term in query.terms):
        notes.append("A query this short matches only the starts of words.")
    if query.terms and not library.terms_are_current():
        notes.append("The index is not complete yet.")
    return (tuple(notes) or ("Nothing matches. Try fewer or shorter words.",)) + hidden


def _mistyped_filters(query: Query) -> list[str]:
    pieces = (term.text.removeprefix("!").partition(":") for term in query.terms if not term.quoted)
    names = dict.fromkeys(name for name, _, value in pieces if value and name in _TAKES)
    return [f"{name}: takes {_TAKES[name]}, so yours was searched as text." for name in names]


def no_history(library: Library, sought: str = "history") -> tuple[str, ...]:
    """Names the first few agents' places, and any other that exists."""
    places, absent = [], []
    for number, reader in enumerate(readers().values()):
        roots = roots_of(reader, library.settings)
        shown = roots if number < _AGENTS_ALWAYS_NAMED else list(filter(os.path.exists, roots))
        places += [
            f"  {reader.label}: {home_label(root)}{' (not there)' * (not os.path.exists(root))}"
            for root in shown
        ]
        absent += [] if shown else [reader]
    rest = [f"  and the places of {len(absent)} other agents: `dejatui sources` lists them"] * bool(absent)
    return (f"No {sought} found. Looked in:", *places, *rest, "To try it on made-up history: dejatui --demo")
