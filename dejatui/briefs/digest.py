"""Digests as every front end asks for them: bare Markdown, masked, of at most `budget` bytes of UTF-8."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dejatui.briefs.reader import Audience, Reader
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session

if TYPE_CHECKING:
    from dejatui.search.query import Query

_BYTES_PER_SESSION = 1500
_LEAST_SESSIONS, _MOST_SESSIONS = 3, 40


class Brief(NamedTuple):
    text: str
    sessions: Sequence[Session]
    """Those that it cites."""
    notes: tuple[str, ...] = ()
    """For the user, such as why nothing was found."""


def session_brief(library: Library, session: Session, budget: int, audience: Audience | None = None) -> str:
    from dejatui.briefs.story import story

    return story(Reader(library, session, audience or Audience(outgoing_mask(library)), budget), budget)


def query_brief(library: Library, query: "Query", budget: int) -> str:
    """Empty when nothing matches. A query of filters alone gives the latest sessions that pass them."""
    return findings_brief(library, query, budget, "", lambda: False).text


def findings_brief(
    library: Library, query: "Query", budget: int, meaning: str, is_cancelled: Callable[[], bool]
) -> Brief:
    """`meaning` is the query as it was typed, and lets in the semantic tier, as it does for `search`."""
    from dejatui.briefs.passages import passages
    from dejatui.search.best import best_sessions

    most = max(_LEAST_SESSIONS, min(budget // _BYTES_PER_SESSION, _MOST_SESSIONS))
    page = best_sessions(library, query, most, meaning, is_cancelled)
    if not page.hits:
        return Brief("", [], page.notes)
    audience = Audience(outgoing_mask(library))
    readers = [Reader(library, hit.session, audience, budget) for hit in page.hits]
    return Brief(*passages(page, readers, query, budget), page.notes)


def title_of(library: Library, session: Session, audience: Audience) -> str:
    return Reader(library, session, audience, 0).title
