"""The first screen: its keys, and what it says about the query and its hits."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from dejatui.index.library import Library
from dejatui.index.note_schema import working_folder
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.answers import Answer, Request, scope_label
from dejatui.screens.base import TWO_PANES
from dejatui.screens.finder import Finder
from dejatui.screens.lane import IsCancelled
from dejatui.screens.session import SessionScreen
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line
from dejatui.widgets.bars import Notes, Panel
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.typeset import fitted

_FIRST_FRAME_WAITS = 0.1
_PAUSE_BEFORE_WARMING = 0.15


class SearchScreen(SessionScreen):
    CONTEXT = "search"
    FOOTER_CONTEXTS = ("app",)
    HORIZONTAL_BREAKPOINTS = TWO_PANES

    def __init__(self, library: Library, keymap: Keymap, query: str, demo: bool = False) -> None:
        super().__init__(library, keymap)
        self.editor = LineEditor(">", "type to search", query, self._search)
        self._finder = Finder(self, library, working_folder(demo), self._show_state)
        self.hits = self._finder.hits
        self._panes = Container(self.hits, self._finder.preview, id="panes")
        self._nothing, self._notices = Notes("nothing"), Notes("notices", "warning")
        self._values = Panel("values", self._lines_of_values)
        self._warming = self.new_lane()
        self._this_project = False

    def compose(self) -> ComposeResult:
        self.choose_layout()
        yield from (self.editor, self._values, self._panes, self._nothing, self._notices, self.footer)

    async def on_mount(self) -> None:
        self._search()
        # A list in the first frame arrives sooner than one that follows an empty frame.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._finder.current(), _FIRST_FRAME_WAITS)
        # Starting the writer takes a core, which the first frame needs.
        self.call_after_refresh(self.host.follow_updates)
        self.set_timer(_PAUSE_BEFORE_WARMING, lambda: self._warming.submit(_warm_up, lambda _: None))

    def on_resize(self) -> None:
        self._finder.fill()

    def on_screen_suspend(self) -> None:
        self._finder.keep_selection()

    def on_screen_resume(self) -> None:
        # The message can arrive after keys that were typed ahead have opened the viewer again.
        if self.is_active:
            self._finder.leave_viewer()

    def selection(self) -> str | None:
        return self._finder.selection

    def type_in(self, event: events.Key | events.Paste) -> bool:
        return self.editor.edit(event)

    def reload(self, gone: Collection[str]) -> None:
        self._finder.reload(gone)

    def search_for(self, query: str) -> None:
        self._this_project = False
        self.editor.set_text(query)
        self._search()

    async def session_at_hand(self) -> Session | None:
        hit = await self._finder.current()
        if hit is None:
            self.footer.say("No session is selected.")
        return hit.session if hit else None

    async def read_here(self) -> None:
        await self.action_open()

    async def wheel(self, step: int) -> None:
        await self._finder.move_among_all(step)

    async def click(self, x: int, y: int) -> None:
        item = self.hits.item_at(x, y)
        if item == self.hits.place:
            await self.action_open()
        elif item is not None and item < 0:
            self._finder.point_at_note(item)
        elif item is not None:
            await self._finder.move_among_all(item - self.hits.place)

    async def action_open(self) -> None:
        from dejatui.screens.transcript import TranscriptScreen

        shown = await self._finder.hold()
        if note := self.hits.selected_note:
            from dejatui.screens.notes import NotesScreen

            await self.app.push_screen(
                NotesScreen(self.keymap, self.editor.text, note[0].id, self._this_project)
            )
        elif hit := self.hits.selected:
            at = (shown.focus[0], shown.offset) if shown and shown.focus else None
            self._finder.follow_viewer(hit)
            await self.app.push_screen(
                TranscriptScreen(self.library, self.keymap, hit, at, self._finder.move_viewer)
            )

    async def action_mark(self) -> None:
        await self._finder.current()
        if self._offers_a_value():
            await self.action_complete()
        elif session := await self.session_at_hand():
            if session.id in self.hits.marked:
                self._finder.unmark({session.id})
            else:
                self.hits.mark(self.hits.marked | {session.id: session})
                self._show_state()
            await self._finder.move(1)

    async def action_forget(self) -> None:
        from dejatui.screens.forgetting import forget_sessions

        if self.hits.marked:
            await forget_sessions(self, list(self.hits.marked.values()))
        else:
            await super().action_forget()

    async def action_forget_results(self) -> None:
        from dejatui.screens.forgetting import forget_results

        await self._finder.current()
        if answer := self._finder.answer:
            await forget_results(self, answer.query)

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
        shown = await self._finder.hold()
        if shown and shown.focus:
            self._finder.preview_match_after(shown.hit, shown.focus[0])
        else:
            self.footer.say("Type something to search for, and this goes through its matches.")

    def action_toggle_scope(self) -> None:
        self._this_project = not self._this_project
        self._search()

    def action_clear(self) -> None:
        if self.hits.marked:
            self._finder.unmark(self.hits.marked)
        elif self.editor.text:
            self.editor.set_text("")
            self._search()
        else:
            self.footer.say(f"{self.key_for('quit')} quits.")

    async def action_complete(self) -> None:
        await self._finder.current()
        if self.editor.accept_offer():
            self._search()
        else:
            self.editor.edit(events.Key("right", None))

    async def action_down(self) -> None:
        await self._finder.move_among_all(1)

    async def action_up(self) -> None:
        await self._finder.move_among_all(-1)

    async def action_next_page(self) -> None:
        await self._finder.move_among_all(self.hits.page)

    async def action_previous_page(self) -> None:
        await self._finder.move_among_all(-self.hits.page)

    async def _project_at_hand(self) -> str:
        session = await self.session_at_hand()
        if session and not session.project_path:
            self.footer.say("This session names no project.")
        return session.project_path if session else ""

    def _search(self) -> None:
        self._finder.search(Request(self.editor.text, self._this_project))

    def _offers_a_value(self) -> bool:
        """A filter's name is offered after many an ordinary word, and Tab must still mark then."""
        return bool(self.editor.offered) and ":" in self.editor.text.rpartition(" ")[2]

    def _show_state(self) -> None:
        if (answer := self._finder.answer) is None:
            return
        self.editor.offer(answer.completion.text)
        self._values.update()
        self.editor.set_status(self._counts(answer))
        self.reword_hints(self._hints())
        self._panes.display = bool(self.hits.items or answer.leading)
        self._nothing.show(() if self._panes.display else self._why_nothing(answer))
        self._notices.show(self._notices_on(answer))

    def _lines_of_values(self, width: int) -> list[Text]:
        """Where a filter's value could go on in several ways."""
        values = self._finder.answer.completion.values if self._finder.answer else ()
        line = Text("".join(f"  {one_line(value)}" for value in values[:width]), "muted")
        return [fitted(line, width)] * (len(values) > 1)

    def _hints(self) -> dict[str, str]:
        note, hit = self.hits.selected_note, self.hits.selected
        session = hit.session if hit and not note else None
        hints = self.hints_if(
            open=note or hit,
            mark=session,
            resume=session and not session.machine,
            forget=session or self.hits.marked,
            next_match=session and hit and hit.matches > 1,
            clear=self.hits.marked or (self.editor.text and not (note or hit)),
        )
        if self.hits.marked:
            # Only a forget takes the marks, and in a narrow footer resume would push it out.
            hints |= {"search.forget": "forget marked", "search.resume": ""}
        return hints | {"search.mark": "complete"} if self._offers_a_value() else hints

    def _counts(self, answer: Answer) -> list[str]:
        page, marked, notes = answer.page, len(self.hits.marked), len(answer.leading)
        return [
            f"{marked:,} marked · " * bool(marked) + f"{page.total_label} of {answer.sessions:,}",
            *[f"{notes}+ notes" if answer.more_notes else counted(notes, "note")] * bool(notes),
            scope_label(working_folder(demo=False), answer.request.this_project),
            *[f"{page.junk:,} junk hidden"] * bool(page.junk),
        ]

    def _notices_on(self, answer: Answer) -> tuple[str, ...]:
        update = self.host.last_update
        notices = tuple(dict.fromkeys(answer.warnings + (update.notes if update else ())))
        if notice := answer.page.notice or (answer.meaning_follows and self._finder.meaning_notice):
            notices += (notice,)
        if self.hits.items:
            return notices + answer.page.notes
        return notices + ("No session matches.",) * bool(answer.leading)

    def _why_nothing(self, answer: Answer) -> tuple[str, ...]:
        if answer.failure:
            return (answer.failure,)
        if not (answer.sessions or self._finder.answered_in_full):
            return ("Reading your agents' history. The newest sessions appear first.",)
        if self._finder.is_pondering:
            return ("No words match. Searching by meaning…",)
        notes = answer.page.notes or ("Nothing matches.",)
        if answer.request.this_project:
            notes += (f"{self.key_for('toggle_scope')} searches all projects.",)
        return notes


def _warm_up(_: IsCancelled) -> None:
    """Loads the viewer while the user reads the first list, so that Enter does not wait for it."""
    from dejatui.screens import transcript

    transcript.warm_up()
