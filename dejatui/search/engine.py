"""Search, as every front end calls it."""

from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from dejatui.index import terms
from dejatui.index.library import Library
from dejatui.index.scope import Condition, Scope
from dejatui.index.term_schema import TITLE, words_of
from dejatui.model import Session
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import SHORT
from dejatui.search.query import Query
from dejatui.search.results import Hit, Page

_TOP_UP_SECONDS = 0.2


def search(
    library: Library,
    query: Query,
    limit: int | None = 20,
    offset: int = 0,
    *,
    with_junk: bool = False,
    pinned_first: bool = False,
    meaning: str = "",
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Page:
    """A page of hits, or of recent sessions when there is nothing to search for.

    The two flags are about the latter: a search always looks in junk. `meaning` is the query as it was
    typed, and asks for the semantic tier, if the user has turned that on. Raises `Cancelled`.
    """
    if query.terms or query.pattern:
        hunt = Hunt(library, query.scope, is_cancelled)
        page = _page_of_hits(hunt, _tiers(library, hunt, query, meaning), limit, offset)
    else:
        page = _page_of_recent(library, query.scope, limit, offset, with_junk, pinned_first)
    if page.total == 0 and page.total_exact:
        from dejatui.search.no_results import why_nothing

        page = page._replace(notes=why_nothing(library, query, page.junk))
    return page


def meaning_could_change(library: Library, query: Query, page: Page, limit: int | None) -> bool:
    """Whether a page that words alone gave is worth asking for again with `meaning`."""
    filled = len(page.hits) == limit and all(hit.tier == "exact" for hit in page.hits)
    return not filled and _has_meaning(library, query)


def search_again_by_meaning(
    library: Library, query: Query, limit: int | None, offset: int, typed: str
) -> Page:
    """For callers with no writer behind them to embed what is new."""
    from dejatui.semantic.filling import top_up

    page = search(library, query, limit, offset, meaning=typed)
    # Now that the model is loaded and known to answer, new messages cost little.
    if not page.notice and top_up(library, _TOP_UP_SECONDS):
        return search(library, query, limit, offset, meaning=typed)
    return page


def every_exact_hit(library: Library, query: Query) -> list[Session]:
    """With nothing to search for, every session that the filters leave."""
    if not (query.terms or query.pattern):
        return [hit.session for hit in search(library, query, None, with_junk=True).hits]
    hits = (found() for found in _tiers(library, Hunt(library, query.scope, lambda: False), query))
    return [hit.session for hit in takewhile(lambda hit: hit.tier == "exact", hits)]


def matching_messages(
    library: Library, hit: Hit, is_cancelled: Callable[[], bool] = lambda: False
) -> list[int]:
    """The positions of the messages that `hit.matches` counts, in order."""
    if hit.match is None:
        return []
    hunt = Hunt(library, Scope(), is_cancelled)
    session = hit.session
    positions = hunt.terms.positions(hit.match, session.number, session.messages + session.withdrawn + 1)
    positions = [position for position in positions if position != TITLE]
    return list(hunt.holding(session.number, positions, hit.matcher)) if hit.tier == "exact" else positions


def _page_of_hits(hunt: Hunt, stream: Iterator[Found], limit: int | None, offset: int) -> Page:
    hits = [found() for found in islice(stream, offset, None if limit is None else offset + limit)]
    total, exact = len(hunt.candidates), hunt.all_candidates_known
    return Page(hits, total, exact, more=not exact or offset + len(hits) < total, notice=hunt.notice)


def _has_meaning(library: Library, query: Query) -> bool:
    """A hash, a number or a letter or two means nothing, and only live prompts and replies are embedded."""
    scope = query.scope
    if not library.semantic_is_on:
        return False
    if scope.asks_for("withdrawn") or (scope.roles is not None and not scope.roles & {"user", "assistant"}):
        return False
    words = (word for term in query.terms for word in words_of(term.text))
    return any(len(word.encode()) >= SHORT and not any(map(str.isdigit, word)) for word in words)


def _tiers(library: Library, hunt: Hunt, query: Query, meaning: str = "") -> Iterator[Found]:
    """Each is imported only once a page reaches it."""
    if query.pattern:
        from dejatui.search.pattern import pattern_hits

        yield from pattern_hits(hunt, query.pattern)
        hunt.all_candidates_known = True
        return

    from dejatui.search.exact import exact_hits

    yield from exact_hits(hunt, query.terms)
    if meaning and _has_meaning(library, query):
        from dejatui.search.meaning import hits_with_meaning

        yield from hits_with_meaning(library, hunt, query.terms, meaning)
    else:
        from dejatui.search.close import close_hits

        yield from close_hits(hunt, query.terms)


def _page_of_recent(
    library: Library, scope: Scope, limit: int | None, offset: int, with_junk: bool, pinned_first: bool
) -> Page:
    catalog, junk = library.catalog, 0
    if scope.roles is not None:
        holders = library.terms.counts(terms.in_roles(scope.roles))
        scope = scope.narrowed(Condition("among", tuple(holders)))
    # Someone who asks for pinned sessions, or those with a secret, wants them all.
    if not (with_junk or any(one.field == "flag" and not one.negated for one in scope.conditions)):
        junk = catalog.count(scope.narrowed(Condition("flag", "junk")))
        scope = scope.narrowed(Condition("flag", "junk", negated=True))
    hits = [Hit(session, None) for session in catalog.recent(scope, limit, offset, pinned_first=pinned_first)]
    total = catalog.count(scope)
    return Page(hits, total, True, more=offset + len(hits) < total, junk=junk)
