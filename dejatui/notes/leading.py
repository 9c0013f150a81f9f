"""The few notes that stand above the sessions in the main search."""

import re
from collections.abc import Callable
from itertools import islice

from dejatui.index.library import Library
from dejatui.index.notes.note import Note
from dejatui.index.notes.terms import searched_text
from dejatui.notes.notebook import Selection
from dejatui.notes.refreshing import current_notebook
from dejatui.notes.searching import Reach, search_notes
from dejatui.search.query import Query
from dejatui.search.results import Hit, Page
from dejatui.text.fold import fold

_MOST = 3
_MOST_TRIED = 12


def leading_notes(
    library: Library,
    folder: str | None,
    query: Query,
    page: Page,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> tuple[list[tuple[Note, Hit]], bool]:
    """Those of any project, and whether there are more. It may write, to bring their index up to date.

    Above exact sessions a note must hold each term at the start of a word, and above close ones it may lack
    no more words than the best of them does, nor more than half.
    """
    conditions = query.scope.conditions
    about_sessions = any(
        one.field == "flag" and one.value != "secret" and not one.negated for one in conditions
    )
    if about_sessions or not (query.terms or query.pattern):
        return [], False
    best = page.hits[0] if page.hits else None
    above_exact = best is not None and best.tier == "exact"

    def is_strong(note: Note, hit: Hit) -> bool:
        if above_exact:
            text = fold(searched_text(note))
            return all(_starts_a_word(term.text, text) for term in query.terms)
        return not hit.missing or (
            len(hit.missing) <= _telling_words(query) // 2
            and (best is None or len(hit.missing) <= len(best.missing))
        )

    notebook = current_notebook(library, folder)
    reach: Reach = "exact" if above_exact else "every word" if best and not best.missing else "some words"
    found = search_notes(notebook, query, Selection(None), is_cancelled, reach=reach)
    strong = ((note, hit) for note, hit in islice(found, _MOST_TRIED) if hit and is_strong(note, hit))
    notes = list(islice(strong, _MOST + 1))
    return notes[:_MOST], len(notes) > _MOST


def _starts_a_word(term: str, text: str) -> bool:
    is_word = term[0].isascii() and term[0].isalnum()
    return not is_word or any(text.startswith(term, word.start()) for word in re.finditer("[a-z0-9]+", text))


def _telling_words(query: Query) -> int:
    from dejatui.search.english import STOP_WORDS

    return sum(term.text not in STOP_WORDS for term in query.terms)
