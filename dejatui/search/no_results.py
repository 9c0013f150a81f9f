"""Saying why nothing was found, and what to try."""

import os

from dejatui.config import home_path
from dejatui.index import terms
from dejatui.index.library import Library
from dejatui.index.scope import Condition, Flag, Scope
from dejatui.index.term_schema import words_of
from dejatui.search.exact import matches_inside_words
from dejatui.search.hunt import Hunt
from dejatui.search.query import Query
from dejatui.sources.registry import READERS
from dejatui.text.sanitise import one_line

_LEFT_OUT: dict[Flag, str] = {"subagent": "subagent transcripts", "withdrawn": "messages that were rewound"}


def why_nothing(library: Library, query: Query, junk: int) -> tuple[str, ...]:
    if library.catalog.totals()[0] == 0:
        return no_history()
    if junk:
        return (f"Only junk sessions are here ({junk}). Add is:junk to list them.",)
    words = [word for term in query.terms for word in words_of(term.text)]
    every_word = terms.all_of([terms.word(word) for word in words[:32]]) if words else None

    def sessions_within(scope: Scope) -> int:
        if every_word is None:
            return 0 if query.terms or query.pattern else library.catalog.count(scope)
        return len(library.terms.counts(Hunt(library, scope, lambda: False).in_scope(every_word)))

    notes = []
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
    return tuple(notes) or ("Nothing matches. Try fewer or shorter words.",)


def no_history() -> tuple[str, ...]:
    home = home_path().rstrip("/") + "/"
    places = [
        f"  {reader.label}: {one_line('~/' + root.removeprefix(home) if root.startswith(home) else root)}"
        + ("" if os.path.exists(root) else " (not there)")
        for reader in READERS
        for root in reader.roots()
    ]
    return ("No history found. Looked in:", *places, "To try it on made-up history: dejatui --demo")
