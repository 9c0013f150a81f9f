"""The sessions that best answer a query, for an agent, which seldom reads past the first few."""

from collections.abc import Callable
from itertools import islice

from dejatui.index.library import Library
from dejatui.search.engine import search
from dejatui.search.hunt import Hunt
from dejatui.search.query import Query
from dejatui.search.results import Hit, Page

_LONG_MESSAGE = 3000


def best_sessions(
    library: Library, query: Query, most: int, meaning: str, is_cancelled: Callable[[], bool]
) -> Page:
    """A search's first page, but an exact hit that came by chance has to earn its place among the close."""
    page = search(library, query, most, meaning=meaning, is_cancelled=is_cancelled)
    return _with_the_best_first(library, query, page, most, is_cancelled)


def page_with_the_best_first(library: Library, query: Query, plain: Page, limit: int, offset: int) -> Page:
    """In place of a `plain` page of a search by words. The best sessions lead, and the rest follow, once."""
    first = search(library, query, limit) if offset else plain
    best = _with_the_best_first(library, query, first, limit, lambda: False)
    if best is first:
        return plain
    so_far = search(library, query, offset + limit) if offset else first
    # After exact hits, a search neither lists nor counts sessions that lack a word. Only the best is added.
    leading = {hit.session.number: hit for hit in best.hits if hit is best.hits[0] or not hit.missing}
    hits = [*leading.values(), *(hit for hit in so_far.hits if hit.session.number not in leading)]
    total = so_far.total + bool(hits[0].missing)
    more = not so_far.total_exact or offset + limit < total
    return so_far._replace(hits=hits[offset : offset + limit], total=total, more=more)


def _with_the_best_first(
    library: Library, query: Query, page: Page, most: int, is_cancelled: Callable[[], bool]
) -> Page:
    hunt = Hunt(library, query.scope, is_cancelled)
    exact = {hit.session.number: hit for hit in page.hits if hit.tier == "exact"}
    hits = {number: hit for number, hit in exact.items() if not _is_by_chance(hunt, query, hit)}
    if len(hits) == len(exact):
        return page

    from dejatui.search.close import close_candidates

    for one in islice(close_candidates(hunt, query.terms), most):
        hits[one.session.number] = exact.get(one.session.number) or one.found()
    rest = [hit for hit in page.hits if hit.session.number not in hits]
    return page._replace(hits=[*hits.values(), *rest][:most])


def _is_by_chance(hunt: Hunt, query: Query, hit: Hit) -> bool:
    """A long file or log holds any few common words, far apart."""
    if len(query.terms) < 2 or not hit.snippets or any(hit.matcher.holds(one.text) for one in hit.snippets):
        return False
    role, text = hunt.message(hit.session.number, hit.snippets[0].message) or ("user", "")
    return role not in ("user", "assistant") and len(text) > _LONG_MESSAGE
