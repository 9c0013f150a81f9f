"""The questions that the search screen asks off the UI thread."""

from typing import NamedTuple

from dejatui.index.catalog import includes_subagents
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.screens.lane import IsCancelled
from dejatui.search.completion import complete
from dejatui.search.engine import matching_messages, search
from dejatui.search.query import Query, parse
from dejatui.search.results import Hit, Page
from dejatui.widgets.preview import Excerpt, read_excerpt


class Request(NamedTuple):
    text: str
    this_project: bool

    def query(self) -> Query:
        query = parse(self.text)
        narrowed = query.filtered("project", ".") if self.this_project else None
        return narrowed._replace(filters=(*query.filters, "this project")) if narrowed else query


class Answer(NamedTuple):
    request: Request
    page: Page
    sessions: int = 0
    """How many there are to search."""
    completion: str | None = None
    excerpt: Excerpt | None = None
    """Of the first hit, so that list and preview are painted together."""
    failure: str = ""


class Answerer:
    """It remembers how many sessions there are, so make a new one when the library is refreshed."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._session_counts: dict[bool, int] = {}

    def answer(self, request: Request, limit: int, is_cancelled: IsCancelled) -> Answer:
        """A failure is an answer too, or an earlier query's hits would stay on show."""
        library, query = self._library, request.query()
        try:
            page = search(library, query, limit, is_cancelled=is_cancelled)
            excerpt = read_excerpt(library, page.hits[0]) if page.hits else None
            return Answer(request, page, self._count(query), complete(library, request.text), excerpt)
        except BaseException as error:
            return Answer(request, Page([], 0, True, False), failure=explain(error))

    def _count(self, query: Query) -> int:
        counts, everything = self._session_counts, includes_subagents(query.scope)
        if everything not in counts:
            catalog = self._library.catalog
            counts[everything] = catalog.totals()[0] if everything else catalog.count(Scope())
        return counts[everything]


def next_match(library: Library, hit: Hit, position: int, is_cancelled: IsCancelled) -> Excerpt:
    """Matches are numbered as the viewer shows them, where a result comes straight after its call."""
    transcript = library.transcript(hit.session.number)

    def reading_order(position: int) -> tuple[int, int]:
        message = transcript.get(position)
        return (position if message is None or message.answers is None else message.answers), position

    places = sorted(map(reading_order, matching_messages(library, hit, is_cancelled) or [position]))
    here = reading_order(position)
    index = next((index for index, place in enumerate(places) if place > here), 0)
    tallied = hit._replace(matches=len(places), more_matches=False)
    return read_excerpt(library, tallied, places[index][1], index + 1)
