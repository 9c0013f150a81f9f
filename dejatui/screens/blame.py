"""A file's timeline: each edit with its diff, the prompt that led to it, and the conclusion."""

from asyncio import to_thread
from collections.abc import Collection, Sequence
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dejatui.blame.checkouts import base_name
from dejatui.blame.credits import Entry, Story, Timeline, change_label, stories_of, timeline_of
from dejatui.blame.files import changed_by, named_by, project_label_of
from dejatui.blame.timeline import Event, file_at
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.base import TWO_PANES, ActionScreen
from dejatui.screens.files import FilesScreen
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.transcript import open_transcript
from dejatui.text.labels import day_label, home_label, marks_of
from dejatui.widgets.sparkline import sparkline
from dejatui.widgets.story import StoryView
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import AGENT_WIDTH, end_of

_ROOM_FOR_SPARKLINE = 76


class BlameScreen(ListScreen[Entry]):
    CONTEXT = "blame"
    HORIZONTAL_BREAKPOINTS = TWO_PANES
    NEED_NO_ROWS = ("pick", "reads", "lines")

    def __init__(
        self, keymap: Keymap, path: str, session: Session | None = None, at: int | None = None
    ) -> None:
        """The cursor starts on the last entry of `session`, or on its call at the position `at`."""
        columns: list[Column[Entry] | Filling[Entry]] = [
            Column("when", lambda entry: day_label(entry.event.time), "muted"),
            Column("agent", lambda entry: entry.session.harness, "muted", most=AGENT_WIDTH),
            Column("lines", lambda entry: change_label(entry.event), _ink_of),
            Filling("session", lambda entry, _: Text(f"{entry.session.title} {marks_of(entry.session)}")),
        ]
        super().__init__(keymap, Table(columns))
        self.choose_layout()
        self._path, self._label = path, ""
        self._start = session and (session.number, at)
        self._with_reads = False
        self._timeline: Timeline | None = None
        self._story, self._telling = StoryView(self.key_for("diff_down")), self.new_lane()
        self._told: Entry | None = None
        self._panes = Container(self.rows, self._story, id="panes")

    def compose(self) -> ComposeResult:
        return (self._panes if widget is self.rows else widget for widget in super().compose())

    def on_resize(self) -> None:
        self.show_state()

    def load(self, is_cancelled: IsCancelled) -> list[Entry]:
        library = self.host.library
        file = file_at(library, self._path)
        self._label = project_label_of(library, file.path)
        self._timeline = timeline_of(library, file, with_reads=self._with_reads)
        return self._timeline.entries

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            self.show([entry for entry in self.rows.items if entry.session.id not in gone])
        self._told = None
        self.read()

    def key_of(self, item: Entry) -> tuple[str, int, int, int]:
        return item.session.id, item.event.time, item.event.message, item.event.ordinal

    def show(self, items: list[Entry]) -> None:
        if self._start:
            session, at = self._start
            own = [
                place
                for place, (event, owner) in enumerate(items)
                if session in (event.session, owner.number)
            ]
            exact = [place for place in own if items[place].event[1:3] == (session, at)]
            self._start = None
            self.rows.show(items, next(iter(exact + own), 0))
        super().show(items)

    def show_state(self) -> None:
        super().show_state()
        self._panes.display = bool(self.rows.items)
        if (entry := self.rows.selected) != self._told:
            self._told = entry
            if entry:
                library = self.host.library
                self._telling.submit(lambda _: stories_of(library, [entry.event]), self._show_story)

    def heading(self) -> str:
        if self._timeline is None:
            return "Blame"
        summary = f" · {self._timeline.summary}"
        return end_of(self._label, self.app.size.width - len(summary) - len(self.place()) - 2) + summary

    def place(self) -> Text | str:
        """With a sparkline, if that leaves room for the file's name."""
        times, place = [entry.event.time for entry in self.rows.items], super().place()
        if len(times) < 2 or self._timeline is None or self.app.size.width < _ROOM_FOR_SPARKLINE:
            return place
        whole = Text.assemble(f" {sparkline(times)} ", place)
        whole.highlight_regex("[▁-█]+", "sparkline")
        needed = cell_len(f" …{base_name(self._label)} · {self._timeline.summary}{whole.plain} ")
        return whole if needed <= self.app.size.width else place

    def why_empty(self) -> Sequence[str]:
        if self._timeline and self._timeline.file.events:
            return [f"Agents have only read this file. Press {self.key_for('reads')} to see where."]
        return [f"No session edited or read this file. Press {self.key_for('pick')} to pick another."]

    async def action_open(self) -> None:
        if entry := await self.chosen():
            await open_at_event(self, entry.event)

    async def action_lines(self) -> None:
        from dejatui.screens.authors import AuthorsScreen

        await self.app.push_screen(AuthorsScreen(self.keymap, self._path))

    async def action_pick(self) -> None:
        async def turn_to(path: str) -> None:
            await self.app.switch_screen(BlameScreen(self.keymap, path))

        await self.app.push_screen(FilesScreen(self.keymap, turn_to))

    async def action_changes(self) -> None:
        if entry := await self.chosen():
            await pick_file(self, entry.session)

    async def action_reads(self) -> None:
        self._with_reads = not self._with_reads
        self.footer.say("With reads and mentions." if self._with_reads else "Edits only.", "strong")
        self.read()
        await self.loading_lane.settled()

    async def action_diff_down(self) -> None:
        await self.settled()
        self._story.turn_page(1)

    async def action_diff_up(self) -> None:
        await self.settled()
        self._story.turn_page(-1)

    async def action_copy(self) -> None:
        from dejatui.blame.recovery import patch_of

        if entry := await self.chosen():
            self.copy_text(partial(patch_of, self.host.library, entry.event))

    async def action_save(self) -> None:
        from dejatui.blame import recovery
        from dejatui.screens.prompt import PromptScreen

        if (entry := await self.chosen()) is None:
            return
        host = self.host
        text, caveats = await to_thread(recovery.text_of, host.library, entry.event)

        async def save(typed: str) -> None:
            report = " ".join(["Saved.", *caveats])
            host.exporting.submit(
                lambda _: home_label(recovery.save(text, typed)), partial(host.tell, report)
            )

        about = " ".join([*(caveats or ["It is the whole file."]), "No existing file is overwritten."])
        name = recovery.suggested_name(host.library, entry.event)
        await self.app.push_screen(
            PromptScreen(self.keymap, "Save as", about, save, name, recovery.free_path)
        )

    def _show_story(self, stories: list[Story]) -> None:
        self._story.show(stories[0] if stories else None, self._timeline.file.path if self._timeline else "")


async def pick_file(screen: ActionScreen, session: Session | None = None) -> None:
    """Among those that the session changed, or all, and then shows its timeline."""

    async def blame(path: str) -> None:
        await screen.app.push_screen(BlameScreen(screen.keymap, path, session))

    await screen.app.push_screen(FilesScreen(screen.keymap, blame, session))


async def blame_at(screen: ActionScreen, session: Session, call: int) -> None:
    """The file that this call names, or else a choice: among the session's own, if it changed any."""
    library = screen.host.library
    paths = await to_thread(named_by, library, session, call)
    if len(paths) == 1:
        await screen.app.push_screen(BlameScreen(screen.keymap, paths[0], session, call))
    else:
        await pick_file(screen, session if await to_thread(changed_by, library, session) else None)


async def open_at_event(screen: ActionScreen, event: Event) -> None:
    if session := screen.host.library.catalog.get(event.session):
        await open_transcript(screen, session, event.message)


def _ink_of(entry: Entry) -> str:
    return {"read": "muted", "mention": "muted", "delete": "bad"}.get(entry.event.action, "call")
