"""What the smaller lists share: a heading, rows read off the UI thread, details, and ticks."""

from collections.abc import Collection, Hashable, Sequence
from typing import ClassVar, Generic

from rich.text import Text
from textual.app import ComposeResult

from dejatui.errors import Cancelled
from dejatui.index.faults import explain
from dejatui.screens.actions import WAYS_OUT, Keymap
from dejatui.screens.base import ActionScreen
from dejatui.screens.lane import IsCancelled
from dejatui.text.sanitise import one_line
from dejatui.widgets.bars import Header, Notes, Panel
from dejatui.widgets.rows import Item, Rows
from dejatui.widgets.table import Column, Table


class ListScreen(ActionScreen, Generic[Item]):
    LOADING = "Reading…"
    MORE_DETAILS = ""
    """Where to find the details that do not fit."""
    NEED_NO_ROWS: ClassVar[tuple[str, ...]] = ()
    """The actions of its own that stay in the footer of an empty list."""

    def __init__(self, keymap: Keymap, rows: Rows[Item]) -> None:
        super().__init__(keymap)
        self.rows = rows
        self.loading_lane = self.new_lane()
        self.is_loaded = False
        self._failure = ""
        self._header = Header()
        self._warnings, self._nothing, self._notes = (
            Notes("warnings", "warning"),
            Notes("nothing"),
            Notes("notes"),
        )
        self._titles = Panel(
            "titles", lambda width: rows.titles(rows.size.width or width) if isinstance(rows, Table) else []
        )
        self._details = Panel("details", self._details_of_selected, self.MORE_DETAILS)

    def load(self, is_cancelled: IsCancelled) -> list[Item]:
        """Runs on a thread."""
        raise NotImplementedError

    def key_of(self, item: Item) -> Hashable:
        """What keeps an item selected, or ticked, through a reload."""
        raise NotImplementedError

    def heading(self) -> str:
        raise NotImplementedError

    def place(self) -> Text | str:
        """The right end of the heading."""
        rows = self.rows
        return f" {rows.cursor + 1:,}/{len(rows.items):,} " if len(rows.items) > 1 else ""

    def why_empty(self) -> Sequence[str]:
        raise NotImplementedError

    def warnings(self) -> Sequence[str]:
        """Shown above the rows."""
        return ()

    def notes(self) -> Sequence[str]:
        """Shown below them."""
        return ()

    def details(self, item: Item, width: int) -> list[Text]:
        """What the selected row has no room for."""
        return []

    def hints_for(self, item: Item) -> dict[str, str]:
        """By the action's id, where the footer is to differ while this row is selected."""
        return {}

    async def action_open(self) -> None:
        """What a click on the selected row does."""

    def compose(self) -> ComposeResult:
        yield from (self._header, self._warnings, self._titles, self.rows, self._nothing)
        yield from (self._details, self._notes, self.footer)

    def on_mount(self) -> None:
        self.read()
        self.show_state()

    def reload(self, gone: Collection[str]) -> None:
        self.read()

    def selection(self) -> Hashable | None:
        if self.loading_lane.busy:
            return None
        return () if self.rows.selected is None else self.key_of(self.rows.selected)

    def read(self) -> None:
        def attempt(is_cancelled: IsCancelled) -> tuple[list[Item], str]:
            try:
                return self.load(is_cancelled), ""
            except Cancelled:
                raise
            except Exception as error:
                return [], explain(error)

        def finish(outcome: tuple[list[Item], str]) -> None:
            items, self._failure = outcome
            self.is_loaded = True
            self.show(items)

        self.loading_lane.submit(attempt, finish)

    def show(self, items: list[Item]) -> None:
        selected, keys = self.rows.selected, list(map(self.key_of, items))
        key = None if selected is None else self.key_of(selected)
        self.rows.show(items, keys.index(key) if key in keys else self.rows.cursor)
        self.show_state()

    def show_state(self) -> None:
        rows = self.rows
        self._header.show(Text(f" {one_line(self.heading())}", "strong"), Text.assemble(self.place()))
        rows.display = bool(rows.items)
        self._details.set_class(not rows.items, "-empty")
        if rows.items:
            self._nothing.show(())
        elif self._failure:
            self._nothing.show([self._failure, f"Press {self.key_for('back')} to go back."])
        else:
            self._nothing.show(self.why_empty() if self.is_loaded else [self.LOADING])
        self.reword_hints(self._hints_for_none() if rows.selected is None else self.hints_for(rows.selected))
        self._warnings.show(self.warnings())
        self._notes.show(self.notes() if rows.items else ())
        self._titles.update()
        self._details.update()

    async def chosen(self) -> Item | None:
        """The selected item. A key that was typed ahead waits for the rows."""
        if not self.is_loaded:
            await self.wait_for(self.loading_lane.settled(), "Reading")
        return self.rows.selected

    async def move(self, rows: int) -> None:
        await self.chosen()
        self.rows.move_to(self.rows.cursor + rows)
        self.show_state()

    async def wheel(self, step: int) -> None:
        await self.move(step)

    async def click(self, x: int, y: int) -> None:
        item = self.rows.item_at(x, y)
        if item == self.rows.cursor:
            await self.action_open()
        elif item is not None:
            await self.move(item - self.rows.cursor)

    async def action_down(self) -> None:
        await self.move(1)

    async def action_up(self) -> None:
        await self.move(-1)

    async def action_next_page(self) -> None:
        await self.move(self.rows.page)

    async def action_previous_page(self) -> None:
        await self.move(-self.rows.page)

    async def action_start(self) -> None:
        await self.move(-self.rows.cursor)

    async def action_end(self) -> None:
        await self.chosen()
        await self.move(len(self.rows.items))

    def _hints_for_none(self) -> dict[str, str]:
        kept = (*WAYS_OUT, *self.NEED_NO_ROWS)
        return {one.id: "" for one in self.keymap.actions(*self.contexts()) if one.name not in kept}

    def _details_of_selected(self, width: int) -> list[Text]:
        selected = self.rows.selected
        return [] if selected is None else self.details(selected, width)


class TickScreen(ListScreen[Item]):
    def __init__(self, keymap: Keymap, rows: Rows[Item]) -> None:
        super().__init__(keymap, rows)
        self.ticks: set[Hashable] = set()

    @property
    def ticked(self) -> list[Item]:
        return [item for item in self.rows.items if self.key_of(item) in self.ticks]

    def tick_column(self) -> Column[Item]:
        return Column("", lambda item: "[x]" if self.key_of(item) in self.ticks else "[ ]", "key")

    async def action_tick(self) -> None:
        if (item := await self.chosen()) is not None:
            self.ticks ^= {self.key_of(item)}
            await self.move(1)

    async def action_tick_all(self) -> None:
        await self.chosen()
        every = set(map(self.key_of, self.rows.items))
        self.ticks = set() if every <= self.ticks else every
        await self.move(0)
