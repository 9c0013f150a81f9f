"""The questions that the search screen asks off the UI thread."""

import time
from typing import TYPE_CHECKING, NamedTuple

from dejatui.errors import Cancelled
from dejatui.index.catalog import includes_subagents
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.note_schema import may_have_notes
from dejatui.index.projects import project_label, project_path
from dejatui.index.scope import Scope
from dejatui.screens.lane import IsCancelled
from dejatui.search.completion import Completion, completion_of
from dejatui.search.engine import meaning_could_change, search
from dejatui.search.query import Query
from dejatui.search.results import Hit, Page
from dejatui.search.within import Matches
from dejatui.text.sanitise import one_line
from dejatui.widgets.preview import Excerpt, read_excerpt

if TYPE_CHECKING:
    from dejatui.index.notes.note import Note

_PAUSE_IN_TYPING = 0.25
_PAUSE_STEPS = 10
_LONGEST_NAME = 24


class Request(NamedTuple):
    text: str
    this_project: bool

    def query(self, completion: Completion) -> Query:
        query = completion.query_of(self.text)
        narrowed = query.filtered("project", ".") if self.this_project else None
        return narrowed._replace(filters=(*query.filters, "this project")) if narrowed else query


class Answer(NamedTuple):
    request: Request
    page: Page
    sessions: int = 0
    """How many there are to search."""
    completion: Completion = Completion()
    excerpt: Excerpt | None = None
    """Of the first hit, so that list and preview are painted together."""
    failure: str = ""
    warnings: tuple[str, ...] = ()
    by_meaning: bool = False
    meaning_follows: bool = False
    """It is by words alone, and meaning could change it."""
    leading: "tuple[tuple[Note, Hit], ...]" = ()
    more_notes: bool = False

    @property
    def query(self) -> Query:
        return self.request.query(self.completion)


class Answerer:
    """It remembers counts, so make a new one when the library is refreshed."""

    def __init__(self, library: Library, folder: str | None) -> None:
        """`folder` is whose team's notes are searched."""
        self._library, self._folder = library, folder
        self._session_counts: dict[bool, int] = {}

    def answer(
        self, request: Request, limit: int, is_cancelled: IsCancelled, *, by_meaning: bool = False
    ) -> Answer:
        """A failure is an answer too, or an earlier query's hits would stay on show."""
        library, nothing = self._library, Answer(request, Page([], 0, True, False))
        try:
            unanswered = nothing._replace(
                completion=completion_of(library, request.text), by_meaning=by_meaning
            )
            unanswered = unanswered._replace(sessions=self._count(unanswered.query))
            answer = self._with_notes(self.paged(unanswered, limit, 0, is_cancelled), is_cancelled)
            return answer._replace(
                excerpt=read_excerpt(library, answer.page.hits[0]) if answer.page.hits else None,
                warnings=self._warnings(),
            )
        except BaseException as error:
            return nothing._replace(failure=explain(error))

    def after_a_pause(self, request: Request, limit: int, is_cancelled: IsCancelled) -> Answer:
        """The answer by meaning. Half-typed words have none, and are not worth a model's time."""
        for _ in range(_PAUSE_STEPS):
            time.sleep(_PAUSE_IN_TYPING / _PAUSE_STEPS)
            if is_cancelled():
                raise Cancelled
        return self.answer(request, limit, is_cancelled, by_meaning=True)

    def paged(self, answer: Answer, limit: int, offset: int, is_cancelled: IsCancelled) -> Answer:
        """With another page, ranked in the same way."""
        library, query = self._library, answer.query
        meaning = answer.request.text if answer.by_meaning else ""
        page = search(
            library, query, limit, offset, pinned_first=True, meaning=meaning, is_cancelled=is_cancelled
        )
        follows = not answer.by_meaning and meaning_could_change(library, query, page, limit)
        return answer._replace(
            page=page, by_meaning=bool(meaning) and not page.notice, meaning_follows=follows
        )

    def _with_notes(self, answer: Answer, is_cancelled: IsCancelled) -> Answer:
        library, query = self._library, answer.query
        if not (query.terms and may_have_notes(library.db, library.folders, self._folder)):
            return answer

        from dejatui.notes.leading import leading_notes

        notes, more = leading_notes(library, self._folder, query, answer.page, is_cancelled)
        return answer._replace(leading=tuple(notes), more_notes=more)

    def _warnings(self) -> tuple[str, ...]:
        """The writer says this too, but only once its first pass has ended."""
        if self._library.settings.redact:
            return ()

        from dejatui.index.updates.freshen import UNMASKED_NOTE

        return (UNMASKED_NOTE,)

    def _count(self, query: Query) -> int:
        counts, everything = self._session_counts, includes_subagents(query.scope)
        if everything not in counts:
            catalog = self._library.catalog
            counts[everything] = catalog.totals()[0] if everything else catalog.count(Scope())
        return counts[everything]


def scope_label(folder: str | None, this_project: bool) -> str:
    if not this_project:
        return "all projects"
    return (
        f"only {one_line(project_label(project_path(folder)))[:_LONGEST_NAME]}" if folder else "this project"
    )


def excerpt_after(library: Library, matches: Matches, position: int, is_cancelled: IsCancelled) -> Excerpt:
    found = matches.beyond(position, 1, is_cancelled)
    return numbered(read_excerpt(library, matches.hit, found.position if found else position), matches)


def numbered(excerpt: Excerpt, matches: Matches) -> Excerpt:
    if not (excerpt.focus and (number := matches.number_of(excerpt.focus[0]))):
        return excerpt._replace(number=0)
    hit = excerpt.hit._replace(matches=matches.total or number, more_matches=False)
    return excerpt._replace(hit=hit, number=number)


def excerpt_again(library: Library, shown: Excerpt, hit: Hit, _: IsCancelled) -> Excerpt:
    """The same place, in a session that may have changed."""
    if shown.number:
        hit = hit._replace(matches=max(hit.matches, shown.hit.matches), more_matches=False)
    return read_excerpt(library, hit, shown.focus[0] if shown.focus else None, shown.number)
