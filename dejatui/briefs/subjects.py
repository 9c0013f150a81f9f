"""Telling a session's id from a query, where either may be typed."""

from collections.abc import Callable

from dejatui.briefs.digest import Brief, findings_brief, session_brief
from dejatui.errors import NoSuchSession, UsageError
from dejatui.index.ids import ID_LENGTH
from dejatui.index.library import Library
from dejatui.index.queries.whereabouts import is_an_agents_id
from dejatui.model import Session
from dejatui.search.query import Query, parse

_HEX = "0123456789abcdef-"
_LEAST_PREFIX, _LEAST_PLAIN_PREFIX = 4, 7


def brief_on(
    library: Library,
    text: str,
    budget: int,
    query: Query | None = None,
    within: str | None = None,
    is_cancelled: Callable[[], bool] = lambda: False,
    *,
    by_meaning: bool = False,
) -> Brief:
    """`query` is the text with more filters. `within` names a session."""
    chosen = None if within is None else library.catalog.find(within)
    query = query or parse(text)
    is_word = len(text.split()) == 1 and '"' not in text and not query.filters and not chosen
    if session := _named(library, text) if is_word else None if text else chosen:
        return Brief(session_brief(library, session, budget), [session])
    query = query.in_session(chosen) if chosen else query
    # An id that names nothing would still be close in meaning to something.
    meaning = text if by_meaning and not (is_word and _looks_like_id(text)) else ""
    brief = findings_brief(library, query, budget, meaning, is_cancelled)
    if is_word and not brief.text and not text.lower().strip(_HEX) and len(text) >= _LEAST_PREFIX:
        try:
            session = library.catalog.find(text)
        except NoSuchSession:
            if _looks_like_id(text) and len(text) >= ID_LENGTH:
                raise
        else:
            return Brief(session_brief(library, session, budget), [session])
    return brief


def _named(library: Library, word: str) -> Session | None:
    """A word or a number may begin an id by chance, so it has to be the whole of one."""
    if not (_looks_like_id(word) or ":" in word or is_an_agents_id(library, word)):
        return None
    try:
        session = library.catalog.find(word)
    except NoSuchSession:
        return None
    except UsageError:
        if _looks_like_id(word):
            raise
        return None
    whole = (session.id, session.session_id.lower(), f"{session.harness}:{session.session_id}".lower())
    return session if _looks_like_id(word) or word.lower() in whole else None


def _looks_like_id(word: str) -> bool:
    has_digit, has_letter = any(map(str.isdigit, word)), any(map(str.isalpha, word))
    least = _LEAST_PREFIX if has_digit and has_letter else _LEAST_PLAIN_PREFIX
    return len(word) >= least and (has_digit or not word.lower().strip(_HEX))
