"""The first screen: a query, its hits, and a preview of the selected one."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from dejatui.index.library import Library
from dejatui.index.note_schema import working_folder
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.answers import Answer, Answerer, Request, as_it_is_now, excerpt_again, next_match
from dejatui.screens.lane import IsCancelled
from dejatui.screens.session import SessionScreen
from dejatui.search.results import Hit, Page
from dejatui.text.labels import counted
from dejatui.widgets.bars import Notes
from dejatui.widgets.hit_list import HitList
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.preview import Preview, read_excerpt
from dejatui.widgets.typeset import SIDE_BY_SIDE

_LATER_PAGE = 60
_FIRST_FRAME_WAITS = 0.1
_PAUSE_BEFORE_WARMING = 0.15


class SearchScreen(SessionScreen):
    CONTEXT = "search"
    FOOTER_CONTEXTS = ("app",)
    HORIZONTAL_BREAKPOINTS = [(0, "-stacked"), (SIDE_BY_SIDE, "-wide")]  # noqa: RUF012

    def __init__(self, library: Library, keymap: Keymap, query: str, demo: bool = False) -> None:
        super().__init__(library, keymap)
        self.editor = LineEditor(">", "type to search", query)
        self.hits, self.preview = HitList(), Preview()
        self._panes = Container(self.hits, self.preview, id="panes")
        self._nothing, self._notices = Notes("nothing"), Notes("notices", "warning")
        self._searching, self._previewing, self._warming = self.new_lane(), self.new_lane(), self.new_lane()
        self._checking_marks, self._pondering = self.new_lane(), self.new_lane()
        self._meaning_notice = ""
        """It stays from one answer by meaning to the next, or it would blink with every key."""
        self._this_project = False
        self._answer: Answer | None = None
        self._fetched = 0
        self._has_moved = False
        self._answered_in_full = False
        """The answer on show was asked for after indexing had ended."""
        self._folder = working_folder(demo)
        self._answerer = Answerer(library, self._folder)

    def compose(self) -> ComposeResult:
        # Textual applies breakpoints only after the first frame.
        self.set_class(self.app.size.width >= SIDE_BY_SIDE, "-wide")
        yield from (self.editor, self._panes, self._nothing, self._notices, self.footer)

    async def on_mount(self) -> None:
        self._search()
        # A list in the first frame arrives sooner than one that follows an empty frame.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._searching.settled(), _FIRST_FRAME_WAITS)
        self.host.follow_updates()

    def type_in(self, event: events.Key | events.Paste) -> bool:
        before = self.editor.text
        edited = self.editor.edit(event)
        if self.editor.text != before:
            self._search()
        return edited

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            self._drop(gone)
        self._answerer = Answerer(self.library, self._folder)
        self._search()
        if marked := list(self.hits.marked.values()):
            self._checking_marks.submit(
                lambda _: {one.id for one in marked if as_it_is_now(self.library, one) is None}, self._unmark
            )

    def search_for(self, query: str) -> None:
        self._this_project = False
        self.editor.set_text(query)
        self._search()

    async def current(self) -> Hit | None:
        """The selected hit for what has been typed, which may take waiting for."""
        if self._answer is None or self._answer.request != self._request():
            await self._searching.settled()
        return None if self.hits.selected_note else self.hits.selected

    async def move_among_all(self, rows: int) -> None:
        """Through notes and sessions. A long move up stops at the first session."""
        await self.current()
        hits = self.hits
        target = hits.place + rows
        if hits.leading and (not hits.items or (target < 0 and (hits.place <= 0 or rows == -1))):
            self._point_at_note(target)
        elif hits.selected_note:
            self._point_at_note(None)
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
        if self.hits.cursor + self._page_size() > len(self.hits.items):
            self._page_in()
        return self.hits.selected

    async def session_at_hand(self) -> Session | None:
        hit = await self.current()
        if hit is None:
            self.footer.say("No session is selected.")
        return hit.session if hit else None

    async def read_here(self) -> None:
        await self.action_open()

    async def wheel(self, step: int) -> None:
        await self.move_among_all(step)

    async def click(self, x: int, y: int) -> None:
        item = self.hits.item_at(x, y)
        if item == self.hits.place:
            await self.action_open()
        elif item is not None and item < 0:
            self._point_at_note(item)
        elif item is not None:
            await self.move_among_all(item - self.hits.place)

    async def action_open(self) -> None:
        from dejatui.screens.transcript import TranscriptScreen

        if await self.current():
            await self._previewing.settled()
        if note := self.hits.selected_note:
            from dejatui.screens.notes import NotesScreen

            await self.app.push_screen(
                NotesScreen(self.keymap, self.editor.text, note[0].id, self._this_project)
            )
        elif hit := self.hits.selected:
            self._has_moved = True
            shown = self.preview.excerpt
            excerpt = shown if shown and shown.hit.session == hit.session else None
            at = (excerpt.focus[0], excerpt.offset) if excerpt and excerpt.focus else None
            await self.app.push_screen(TranscriptScreen(self.library, self.keymap, hit, at, self.move))

    async def action_mark(self) -> None:
        if session := await self.session_at_hand():
            if session.id in self.hits.marked:
                self._unmark({session.id})
            else:
                self.hits.mark(self.hits.marked | {session.id: session})
                self._show_state()
            await self.move(1)

    async def action_forget(self) -> None:
        from dejatui.screens.forgetting import forget_sessions

        if self.hits.marked:
            await forget_sessions(self, list(self.hits.marked.values()))
        else:
            await super().action_forget()

    async def action_forget_results(self) -> None:
        from dejatui.screens.forgetting import forget_results

        await forget_results(self, self._request().query())

    async def action_forget_project(self) -> None:
        from dejatui.screens.forgetting import forget_project

        if path := await self._project_at_hand():
            await forget_project(self, path)

    async def action_forget_before(self) -> None:
        from dejatui.screens.forgetting import forget_before

        await forget_before(self)

    async def action_exclude(self) -> None:
        from dejatui.screens.excluding import ExcludeScreen

        if path := await self._project_at_hand():
            await self.app.push_screen(ExcludeScreen(self.keymap, path))

    async def action_next_match(self) -> None:
        await self.current()
        await self._previewing.settled()
        shown = self.preview.excerpt
        if not (shown and shown.focus):
            self.footer.say("Type something to search for, and this goes through its matches.")
            return
        self._has_moved = True
        read_next = partial(next_match, self.library, shown.hit, shown.focus[0])
        self._previewing.submit(read_next, self.preview.show)

    def action_toggle_scope(self) -> None:
        self._this_project = not self._this_project
        self._search()

    def action_clear(self) -> None:
        if self.hits.marked:
            self._unmark(self.hits.marked)
        elif self.editor.text:
            self.editor.set_text("")
            self._search()
        else:
            self.footer.say(f"{' or '.join(self.keymap.labels('app.quit'))} quits.")

    async def action_complete(self) -> None:
        await self.current()
        if self.editor.accept_offer():
            self._search()
        else:
            self.editor.edit(events.Key("right", None))

    async def action_down(self) -> None:
        await self.move_among_all(1)

    async def action_up(self) -> None:
        await self.move_among_all(-1)

    async def action_next_page(self) -> None:
        await self.move_among_all(self.hits.page)

    async def action_previous_page(self) -> None:
        await self.move_among_all(-self.hits.page)

    def _point_at_note(self, row: int | None) -> None:
        notes = len(self.hits.leading)
        self.hits.move_to_note(None if row is None else max(notes + min(row, -1), 0))
        self._has_moved = True
        self._show_selection()

    def _show_selection(self) -> None:
        hit, note = self.hits.selected, self.hits.selected_note
        self.preview.cover_with(note)
        unusable = (
            ("mark", "resume", "forget") if note else ("resume",) if hit and hit.session.machine else ()
        )
        self.reword_hints({f"search.{name}": "" for name in unusable})

    async def _project_at_hand(self) -> str:
        session = await self.session_at_hand()
        if session and not session.project_path:
            self.footer.say("This session names no project.")
        return session.project_path if session else ""

    def _unmark(self, ids: Collection[str]) -> None:
        self.hits.mark({id: session for id, session in self.hits.marked.items() if id not in ids})
        self._show_state()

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
        self._unmark(gone)

    def _request(self) -> Request:
        return Request(self.editor.text, self._this_project)

    def _page_size(self) -> int:
        """Enough to fill the list, and no more: every hit costs a check of its text."""
        width, height = self.app.size
        return max(height if width >= SIDE_BY_SIDE else height // 2, 1)

    def _holds_selection(self, request: Request) -> bool:
        """While the first index is being made, an untouched cursor stays on the best hit so far."""
        same = self._answer is not None and self._answer.request == request
        return same and (self._has_moved or self._answered_in_full)

    def _search(self) -> None:
        request, indexed = self._request(), self.host.last_update is not None
        limit = self._page_size()
        if self._holds_selection(request):
            limit += self.hits.cursor + min(self.hits.cursor, _LATER_PAGE)
        self._pondering.cancel()
        # A refresh does not go back to words alone. The query's vector is remembered, so it is quick.
        by_meaning = self._answer is not None and self._answer.request == request and self._answer.by_meaning
        ask = partial(self._answerer.answer, request, limit, by_meaning=by_meaning)
        self._searching.submit(
            ask, lambda answer: self._show(answer, indexed, self._holds_selection(request))
        )

    def _follow_with_meaning(self, answer: Answer) -> None:
        """On a lane of its own, so that no key waits for a model."""

        def show(better: Answer) -> None:
            self._meaning_notice = better.failure or better.page.notice
            if self._meaning_notice:
                self._show_state()
                return
            # A page that is on its way would be in the other order.
            self._searching.cancel()
            self._show(better, self._answered_in_full, self._has_moved)

        if answer.meaning_follows:
            limit = max(self._fetched, self._page_size()) + self.hits.cursor
            self._pondering.submit(partial(self._answerer.after_a_pause, answer.request, limit), show)

    def _show(self, answer: Answer, indexed: bool, hold_selection: bool) -> None:
        selected = self.hits.selected if hold_selection else None
        awaited_sessions = not self.hits.items and bool(answer.page.hits)
        earlier, self._answer, self._answered_in_full = self._answer, answer, indexed
        self._has_moved &= selected is not None
        self._fetched = len(answer.page.hits)
        self.hits.show(*self._holding(selected, answer.page) if selected else (answer.page.hits, 0))
        self.hits.lead_with(answer.leading, hold_selection and not awaited_sessions)
        self.editor.offer(answer.completion)
        now, shown = self.hits.selected, self.preview.excerpt
        if not (selected and now):
            self._previewing.cancel()
            self.preview.show(answer.excerpt)
        elif not shown or not now.session.id == selected.session.id == shown.hit.session.id:
            self._preview_selected()
        elif not self._previewing.busy:
            self._previewing.submit(partial(excerpt_again, self.library, shown, now), self.preview.show)
        self._follow_with_meaning(answer)
        self._show_state()
        if earlier is None:
            self.set_timer(_PAUSE_BEFORE_WARMING, lambda: self._warming.submit(_warm_up, lambda _: None))

    def _holding(self, selected: Hit, page: Page) -> tuple[list[Hit], int]:
        """The hits of a page that was asked for again, and the row of the selected one."""
        ids, row = [hit.session.id for hit in page.hits], self.hits.cursor
        if selected.session.id in ids:
            return page.hits, ids.index(selected.session.id)
        if page.more and (session := as_it_is_now(self.library, selected.session)):
            # New hits have pushed it off the page, and it must not change under the user's hand.
            return [*page.hits[:row], selected._replace(session=session), *page.hits[row:]], row
        return page.hits, row

    def _page_in(self) -> None:
        answer, offset = self._answer, self._fetched
        if answer is None or not answer.page.more or self._searching.busy:
            return

        def add(later: Answer) -> None:
            # A commit between two pages can push a hit from one into the next.
            known = {hit.session.id for hit in self.hits.items}
            self.hits.extend([hit for hit in later.page.hits if hit.session.id not in known])
            self._answer, self._fetched = later, offset + len(later.page.hits)
            self._follow_with_meaning(later)
            self._show_state()

        limit = _LATER_PAGE + self._page_size()
        self._searching.submit(partial(self._answerer.paged, answer, limit, offset), add)

    def _preview_selected(self) -> None:
        self._show_selection()
        if hit := self.hits.selected:
            self._previewing.submit(lambda _: read_excerpt(self.library, hit), self.preview.show)

    def on_resize(self) -> None:
        if len(self.hits.items) < self._page_size():
            self._page_in()

    def _show_state(self) -> None:
        answer, update = self._answer, self.host.last_update
        if answer is None:
            return
        page = answer.page
        status = [
            f"{page.total_label} of {answer.sessions:,}",
            "this project" if answer.request.this_project else "all projects",
        ]
        if marked := len(self.hits.marked):
            status[0] = f"{marked:,} marked · {status[0]}"
        if notes := len(answer.leading):
            status.insert(1, f"{notes}+ notes" if answer.more_notes else counted(notes, "note"))
        self._show_selection()
        self.editor.set_status(status + [f"{page.junk:,} junk hidden"] * bool(page.junk))
        notices = tuple(dict.fromkeys(answer.warnings + (update.notes if update else ())))
        if notice := page.notice or (answer.meaning_follows and self._meaning_notice):
            notices += (notice,)
        if answer.leading and not self.hits.items:
            notices += ("No session matches.",)
        self._panes.display = bool(self.hits.items or answer.leading)
        self._nothing.show(() if self._panes.display else self._why_nothing(answer))
        self._notices.show(notices + page.notes if self.hits.items else notices)

    def _why_nothing(self, answer: Answer) -> tuple[str, ...]:
        if answer.failure:
            return (answer.failure,)
        if not (answer.sessions or self._answered_in_full):
            return ("Reading your agents' history. The newest sessions appear first.",)
        if self._pondering.busy:
            return ("No words match. Searching by meaning…",)
        notes = answer.page.notes or ("Nothing matches.",)
        if answer.request.this_project:
            notes += (f"{' or '.join(self.keymap.labels('search.toggle_scope'))} searches all projects.",)
        return notes


def _warm_up(_: IsCancelled) -> None:
    """Loads the viewer while the user reads the first list, so that Enter does not wait for it."""
    from dejatui.screens import transcript

    transcript.warm_up()
