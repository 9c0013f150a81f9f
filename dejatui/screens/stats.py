"""The Stats screen: a calendar, and a table of days, agents, projects, models, files or errors."""

from asyncio import to_thread
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from dejatui.index.scope import Scope
from dejatui.screens.actions import Keymap
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.picker import Choice, PickerScreen, session_choice
from dejatui.screens.transcript import open_transcript
from dejatui.stats.lookup import Lookup, look_up
from dejatui.stats.recurring import ErrorReader
from dejatui.stats.rows import Row
from dejatui.stats.summary import Section, Summary, summarise
from dejatui.text.labels import home_label
from dejatui.widgets.bars import Panel
from dejatui.widgets.figures import CalendarView, FigureTable
from dejatui.widgets.typeset import end_of, fitted, hung, wrapped

_MOST_FILES = 500
_TALL = 22
"""In a shorter terminal, the calendar is shown only with the days."""
_NONE = {"file": "No session edited a file.", "error": "No error was seen twice."}


class StatsScreen(ListScreen[Row]):
    CONTEXT = "stats"
    LOADING = "Counting…"

    def __init__(self, keymap: Keymap) -> None:
        self._table = FigureTable()
        super().__init__(keymap, self._table)
        self._calendar, self._tabs = CalendarView(), Panel("tabs", self._tab_line)
        self._errors = ErrorReader()
        self._summary: Summary | None = None
        self._counted: Summary | None = None
        """What the last load gave, on its way to the screen."""
        self._is_behind = False
        self._subject = "day"
        self._cursors: dict[str, int] = {}

    def compose(self) -> ComposeResult:
        header, *rest = super().compose()
        yield from (header, self._calendar, self._tabs, *rest)

    @property
    def section(self) -> Section | None:
        sections = self._summary.sections if self._summary else []
        return next((one for one in sections if one.subject == self._subject), None)

    def load(self, is_cancelled: IsCancelled) -> list[Row]:
        self._counted = None
        self._counted = summarise(
            self.host.library,
            Scope(),
            most_files=_MOST_FILES,
            every_failure=self._subject == "error",
            errors=self._errors,
            is_cancelled=is_cancelled,
        )
        return []

    def show(self, items: list[Row]) -> None:
        self._summary = self._counted if self._counted and self._counted.days else None
        if self._summary and not self.section:
            self._subject = "day"
        if section := self.section:
            self._table.lay_out(section)
        super().show(section.rows if section else [])
        if self._is_behind:
            self.reload(())

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            # A row may be the words of a session that has just been forgotten.
            self.loading_lane.cancel()
            self._errors, self._summary, self.is_loaded = ErrorReader(), None, False
            super().show([])
        # A busy agent must not keep the first count from ever finishing.
        self._is_behind = self.loading_lane.busy and not self.is_loaded
        if not self._is_behind:
            self.read()

    def key_of(self, item: Row) -> tuple[str, str]:
        return item.name, item.path

    def heading(self) -> str:
        return f"Stats · {self._summary.headline}" if self._summary else "Stats"

    def why_empty(self) -> Sequence[str]:
        if self._summary:
            return [f"{_NONE[self._subject]} {self._remark()}"]
        return ["There are no sessions to count yet.", f"Press {self.key_for('back')} to go back."]

    def details(self, item: Row, width: int) -> list[Text]:
        remark = Text(end_of(home_label(item.path), width - 1) if item.path else self._remark(), "muted")
        return hung(
            [fitted(remark, width - 1)] if self.has_class("-cramped") else wrapped(remark, width - 1),
            " ",
            " ",
        )

    def show_state(self) -> None:
        summary, row = self._summary, self.rows.selected
        self._calendar.display = bool(summary) and (self._subject == "day" or self.app.size.height >= _TALL)
        self.set_class(self.app.size.height >= _TALL, "-tall")
        self.set_class(self._calendar.display and self.app.size.height < _TALL, "-cramped")
        if summary:
            day = date.fromisoformat(row.name) if row and self._subject == "day" else None
            self._calendar.show(summary.calendar, day)
        self._tabs.update()
        super().show_state()

    def on_resize(self) -> None:
        self.show_state()

    async def click(self, x: int, y: int) -> None:
        summary, day = self._summary, self._calendar.day_at(x, y) if self._calendar.display else None
        if summary and day in summary.calendar.messages:
            self._turn_to("day")
            place = [row.name for row in summary.days].index(str(day))
            await (self.action_open() if place == self.rows.cursor else self.move(place - self.rows.cursor))
        elif summary and self._tabs.line_at(x, y) is not None:
            for subject, label in self._tab_labels():
                if 0 <= x < len(label):
                    self._turn_to(subject)
                x -= len(label)
        else:
            await super().click(x, y)

    async def action_next_table(self) -> None:
        await self._turn(1)

    async def action_previous_table(self) -> None:
        await self._turn(-1)

    async def action_earlier_week(self) -> None:
        await self._move_a_week(-1)

    async def action_later_week(self) -> None:
        await self._move_a_week(1)

    async def action_open(self) -> None:
        row, summary, subject = await self.chosen(), self._summary, self._subject
        if not (row and summary):
            return
        library = self.host.library
        lookup = await self.work_out(
            lambda _: look_up(library, summary.ledger, subject, row), "Working out the search"
        )
        await (self._list(row, lookup) if lookup.missed else self._search(lookup))

    async def action_sessions(self) -> None:
        if row := await self.chosen():
            await self._list(row)

    async def _search(self, lookup: Lookup) -> None:
        host = self.host
        await host.search_for(lookup.query + " ")
        gaps = [f"finds {lookup.others:,} more"] * bool(lookup.others)
        gaps += [f"hides {lookup.junk:,} as junk"] * bool(lookup.junk)
        if gaps and not lookup.missed:
            exact = f"For just those counted, press {self.key_for('sessions')} in Stats"
            host.announce(f"This search {' and '.join(gaps)}. {exact}.")

    async def _list(self, row: Row, lookup: Lookup | None = None) -> None:
        def newest_first() -> list[Choice]:
            sessions = sorted(row.members, key=lambda one: -one.updated)
            return [session_choice(one, partial(open_transcript, self, one)) for one in sessions]

        choices, reason = await to_thread(newest_first), ""
        if lookup:
            reason = f"A search would miss {lookup.missed:,} of these, so they are listed here."
            choices.append(Choice("Search anyway", lookup.query, partial(self._search, lookup)))
        await self.app.push_screen(PickerScreen(self.keymap, "Open", choices, reason))

    async def _turn(self, step: int) -> None:
        await self.chosen()
        if subjects := [subject for subject, _ in self._tab_labels()]:
            self._turn_to(subjects[(subjects.index(self._subject) + step) % len(subjects)])

    def _turn_to(self, subject: str) -> None:
        self._cursors[self._subject], self._subject = self.rows.cursor, subject
        if self._summary and (section := self.section):
            self._table.lay_out(section)
            self.rows.show(section.rows, self._cursors.get(subject, 0))
            if subject == "error" and self._summary.errors.read < self._summary.errors.failures:
                self.read()
        self.show_state()

    async def _move_a_week(self, weeks: int) -> None:
        """To the nearest active day that is at least that far away."""
        await self.chosen()
        self._turn_to("day")
        if row := self.rows.selected:
            target = str(date.fromisoformat(row.name) + timedelta(weeks=weeks))
            later = sum(one.name > target or (weeks > 0 and one.name == target) for one in self.rows.items)
            await self.move(later - (weeks > 0) - self.rows.cursor)

    def _remark(self) -> str:
        if not (summary := self._summary):
            return ""
        if self._subject == "error":
            return summary.errors.basis + " Reading the rest…" * (
                summary.errors.read < summary.errors.failures
            )
        if self._subject == "model":
            return "A session counts under each model that it used."
        return summary.calendar.caption if self._subject == "day" else summary.reckoning

    def _tab_labels(self) -> list[tuple[str, str]]:
        sections = self._summary.sections if self._summary else []
        return [(one.subject, f" {one.subject.capitalize()}s ") for one in sections]

    def _tab_line(self, width: int) -> list[Text]:
        tabs = [(label, "selected" if one == self._subject else "key") for one, label in self._tab_labels()]
        return [fitted(Text.assemble(*tabs), width)] if tabs else []
