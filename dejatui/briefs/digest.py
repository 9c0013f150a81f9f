"""Digests as every front end asks for them: bare Markdown, masked, of at most `budget` bytes of UTF-8."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dejatui.briefs.reader import Audience, Reader
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session

if TYPE_CHECKING:
    from dejatui.search.query import Query

_BYTES_PER_SESSION = 1200
_MOST_SESSIONS = 40


def session_brief(library: Library, session: Session, budget: int) -> str:
    from dejatui.briefs.story import story

    return story(Reader(library, session, Audience(outgoing_mask(library)), _depth(budget)), budget)


def query_brief(
    library: Library, query: "Query", budget: int, is_cancelled: Callable[[], bool] = lambda: False
) -> str:
    """Empty when nothing matches. A query of filters alone gives the latest sessions that pass them."""
    from dejatui.briefs.passages import passages
    from dejatui.search.engine import search

    most = max(2, min(budget // _BYTES_PER_SESSION, _MOST_SESSIONS))
    page = search(library, query, most, is_cancelled=is_cancelled)
    if not page.hits:
        return ""
    audience = Audience(outgoing_mask(library))
    readers = [(hit, Reader(library, hit.session, audience, _depth(budget))) for hit in page.hits]
    return passages(page, readers, query, budget)


def _depth(budget: int) -> int:
    return max(3000, min(budget // 2, 60_000))
