"""The hits of a query and the preview of the selected one, kept in step with typing and indexing."""

from collections.abc import Callable, Collection
from functools import partial

from dejatui.index.library import Library
from dejatui.screens.answers import (
    Answer,
    Answerer,
    Request,
    excerpt_after,
    excerpt_again,
    numbered,
)
from dejatui.screens.base import ActionScreen
from dejatui.search.results import Hit, Page
from dejatui.search.within import Matches
from dejatui.widgets.hit_list import HitList
from dejatui.widgets.preview import Excerpt, Preview, read_excerpt
from dejatui.widgets.typeset import SIDE_BY_SIDE

_LATER_PAGE = 60


class Finder:
    def __init__(
        self, screen: ActionScreen, library: Library, folder: str | None, on_change: Callable[[], None]
    ) -> None:
        """`on_change` is called whenever the answer, the selection or the marks may have changed."""
        self.hits, self.preview = HitList(), Preview()
        self.answer: Answer | None = None
        self.answered_in_full = False
        """The answer on show was asked for after indexing had ended."""
        self.meaning_notice = ""
        """It stays from one answer by meaning to the next, or it would blink with every key."""
        self._screen, self._library, self._folder, self._on_change = screen, library, folder, on_change
        self._searching, self._previewing = screen.new_lane(), screen.new_lane()
        self._checking_marks, self._pondering = screen.new_lane(), screen.new_lane()
        self._counting = screen.new_lane()
        self._matches: Matches | None = None
        self._answerer = Answerer(library, folder)
        self._request = Request("", False)
        self._fetched = 0
        self._has_moved = False
        self._viewed, self._viewed_was_last = "", False

    @property
    def is_pondering(self) -> bool:
        """An answer by meaning is on its way."""
        return self._pondering.busy

    @property
    def selection(self) -> str | None:
        """The id of the selected note or session. None until what was typed is answered."""
        if not self._is_answered():
            return None
        note, hit = self.hits.selected_note, self.hits.selected
        return note[0].id if note else hit.session.id if hit else ""

    def keep_selection(self) -> None:
        """Later answers to the same query leave it where it is."""
        self._has_moved = True

    def follow_viewer(self, hit: Hit) -> None:
        """While the viewer is open, its session is selected whenever it is listed, as after an undo."""
        is_last = self.hits.cursor == len(self.hits.items) - 1 and not (self.answer and self.answer.page.more)
        self._viewed, self._viewed_was_last = hit.session.id, is_last

    def leave_viewer(self) -> None:
        self._viewed = ""

    async def move_viewer(self, step: int) -> Hit | None:
        """To the hit after the viewer's session, or the one before, even if it has left the list."""
        hit = await self.current()
        if hit and hit.session.id != self._viewed:
            # The cursor is already on the hit that followed it, or else on the last one.
            step = step + (step < 0) if self._viewed_was_last else step - (step > 0)
        if hit := await self.move(step):
            self.follow_viewer(hit)
        return hit

    def search(self, request: Request) -> None:
        if request != self._request:
            self._counting.cancel()
        self._request, indexed = request, self._screen.host.last_update is not None
        limit = self._page_size()
        if self._holds_selection():
            limit += self.hits.cursor + min(self.hits.cursor, _LATER_PAGE)
        self._pondering.cancel()
        # A refresh does not go back to words alone. The query's vector is remembered, so it is quick.
        by_meaning = self.answer is not None and self.answer.request == request and self.answer.by_meaning
        ask = partial(self._answerer.answer, request, limit, by_meaning=by_meaning)
        self._searching.submit(ask, lambda answer: self._show(answer, indexed, self._holds_selection()))

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            self._drop(gone)
        self._answerer = Answerer(self._library, self._folder)
        self.search(self._request)
        if marked := list(self.hits.marked.values()):
            self._checking_marks.submit(
                lambda _: {one.id for one in marked if self._library.catalog.as_it_is_now(one) is None},
                self.unmark,
            )

    async def current(self) -> Hit | None:
        """The selected hit for what has been typed, which may take waiting for."""
        if not self._is_answered():
            await self._searching.settled()
        return None if self.hits.selected_note else self.hits.selected

    async def hold(self) -> Excerpt | None:
        """Keeps the selection through later answers, and gives its preview."""
        if (hit := await self.current()) is None:
            return None
        await self._screen.wait_for(self._previewing.settled(), "Reading the session")
        self._has_moved, shown = True, self.preview.excerpt
        return shown if shown and shown.hit.session.id == hit.session.id else None

    def preview_match_after(self, hit: Hit, position: int) -> None:
        """In a long session the match comes first, and its number once they have all been counted."""
        matches = self._matches
        if not (matches and (matches.hit.session, matches.matcher) == (hit.session, hit.matcher)):
            matches = self._matches = Matches(self._library, hit)
            self._counting.cancel()

        def renumber(_: None) -> None:
            if (shown := self.preview.excerpt) and shown.number == 0 and shown.hit.session == hit.session:
                self.preview.show(numbered(shown, matches))

        def show(excerpt: Excerpt) -> None:
            self.preview.show(excerpt)
            if not (excerpt.number or self._counting.busy):
                self._counting.submit(matches.count, renumber)

        self._previewing.submit(partial(excerpt_after, self._library, matches, position), show)

    async def move_among_all(self, rows: int) -> None:
        """Through notes and sessions. A long move up stops at the first session."""
        await self.current()
        hits = self.hits
        target = hits.place + rows
        if hits.leading and (not hits.items or (target < 0 and (hits.place <= 0 or rows == -1))):
            self.point_at_note(target)
        elif hits.selected_note:
            self.point_at_note(None)
            await self.move(target - hits.cursor)
        else:
            await self.move(rows)

    async def move(self, rows: int) -> Hit | None:
        """The hit that the cursor moved to, or None if it could not move. No rows means stay."""
        if not rows:
            return await self.current()
        await self.current()
        if self.hits.cursor + rows >= len(self.hits.items):
            await self._searching.settled()
            self._page_in()
            await self._searching.settled()
        before = self.hits.cursor
        self.hits.move_to(before + rows)
        if self.hits.cursor == before:
            return None
        self._has_moved = True
        self._preview_selected()
        self.fill()
        return self.hits.selected

    def point_at_note(self, row: int | None) -> None:
        """The last note is row -1. None goes back to the sessions."""
        notes = len(self.hits.leading)
        self.hits.move_to_note(None if row is None else max(notes + min(row, -1), 0))
        self._has_moved = True
        self._changed()

    def unmark(self, ids: Collection[str]) -> None:
        self.hits.mark({id: session for id, session in self.hits.marked.items() if id not in ids})
        self._changed()

    def fill(self) -> None:
        """Fetches more hits if less than a page of them lies below the cursor."""
        if self.hits.cursor + self._page_size() > len(self.hits.items):
            self._page_in()

    def _changed(self) -> None:
        self.preview.cover_with(self.hits.selected_note)
        self._on_change()

    def _drop(self, gone: Collection[str]) -> None:
        """Without waiting for the search. The cursor keeps its session, or takes the one that follows."""
        hits, selected = self.hits.items, self.hits.selected
        above = sum(hit.session.id not in gone for hit in hits[: self.hits.cursor])
        self.hits.show([hit for hit in hits if hit.session.id not in gone], above)
        self._has_moved = True
        if selected and selected.session.id in gone:
            self._previewing.cancel()
            self.preview.show(None)
            self._preview_selected()
        self.unmark(gone)

    def _page_size(self) -> int:
        """Enough to fill the list, and no more: every hit costs a check of its text."""
        width, height = self._screen.app.size
        return max(height if width >= SIDE_BY_SIDE else height // 2, 1)

    def _is_answered(self) -> bool:
        return self.answer is not None and self.answer.request == self._request

    def _holds_selection(self) -> bool:
        """While the first index is being made, an untouched cursor stays on the best hit so far."""
        return self._is_answered() and (self._has_moved or self.answered_in_full)

    def _follow_with_meaning(self, answer: Answer) -> None:
        """On a lane of its own, so that no key waits for a model."""

        def show(better: Answer) -> None:
            self.meaning_notice = better.failure or better.page.notice
            if self.meaning_notice:
                self._changed()
                return
            # A page that is on its way would be in the other order.
            self._searching.cancel()
            self._show(better, self.answered_in_full, self._has_moved)

        if answer.meaning_follows:
            limit = max(self._fetched, self._page_size()) + self.hits.cursor
            self._pondering.submit(partial(self._answerer.after_a_pause, answer.request, limit), show)

    def _show(self, answer: Answer, indexed: bool, hold_selection: bool) -> None:
        selected = self.hits.selected if hold_selection else None
        if hold_selection and self._viewed:
            selected = next((hit for hit in answer.page.hits if hit.session.id == self._viewed), selected)
        awaited_sessions = not self.hits.items and bool(answer.page.hits)
        self.answer, self.answered_in_full = answer, indexed
        self._has_moved &= selected is not None
        self._fetched = len(answer.page.hits)
        self.hits.show(*self._holding(selected, answer.page) if selected else (answer.page.hits, 0))
        self.hits.lead_with(answer.leading, hold_selection and not awaited_sessions)
        now, shown = self.hits.selected, self.preview.excerpt
        if not (selected and now):
            self._previewing.cancel()
            self.preview.show(answer.excerpt)
        elif not shown or not now.session.id == selected.session.id == shown.hit.session.id:
            self._preview_selected()
        elif not self._previewing.busy:
            self._previewing.submit(partial(excerpt_again, self._library, shown, now), self.preview.show)
        self._follow_with_meaning(answer)
        self._changed()

    def _holding(self, selected: Hit, page: Page) -> tuple[list[Hit], int]:
        """The hits of a page that was asked for again, and the row of the selected one."""
        ids, row = [hit.session.id for hit in page.hits], self.hits.cursor
        if selected.session.id in ids:
            return page.hits, ids.index(selected.session.id)
        if page.more and (session := self._library.catalog.as_it_is_now(selected.session)):
            # New hits have pushed it off the page, and it must not change under the user's hand.
            return [*page.hits[:row], selected._replace(session=session), *page.hits[row:]], row
        return page.hits, row

    def _page_in(self) -> None:
        answer, offset = self.answer, self._fetched
        if answer is None or not answer.page.more or self._searching.busy:
            return

        def add(later: Answer) -> None:
            # A commit between two pages can push a hit from one into the next.
            known = {hit.session.id for hit in self.hits.items}
            self.hits.extend([hit for hit in later.page.hits if hit.session.id not in known])
            self.answer, self._fetched = later, offset + len(later.page.hits)
            self._follow_with_meaning(later)
            self._changed()

        limit = _LATER_PAGE + self._page_size()
        self._searching.submit(partial(self._answerer.paged, answer, limit, offset), add)

    def _preview_selected(self) -> None:
        self._changed()
        if hit := self.hits.selected:
            self._previewing.submit(lambda _: read_excerpt(self._library, hit), self.preview.show)
