"""The Stats screen's calendar, and its table of figures."""

from datetime import date, timedelta

from rich.cells import cell_len
from rich.text import Text

from dejatui.stats.calendar import MARGIN, Calendar
from dejatui.stats.rows import Row
from dejatui.stats.summary import Section
from dejatui.text.sanitise import one_line
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import end_of, fitted

_GAP = 2
_SHORTEST_BAR = 8


class CalendarView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._calendar = Calendar({})
        self._chosen: date | None = None

    def show(self, calendar: Calendar, chosen: date | None) -> None:
        self._calendar, self._chosen = calendar, chosen
        self.redraw()

    def day_at(self, x: int, y: int) -> date | None:
        mondays, cells = self._layout(self.size.width)
        line, week = self.line_at(x, y), (x - self.region.x - MARGIN) // cells
        return mondays[week] + timedelta(line - 1) if line and 0 <= week < len(mondays) else None

    def draw(self, width: int, height: int) -> list[Text]:
        mondays, cells = self._layout(width)
        months, *days = self._calendar.lines(mondays, cells)
        lines = [Text(line) for line in days]
        for line in lines:
            line.highlight_regex("[A-Za-z]+|·[· ]*", "muted")
            line.highlight_regex("[░▒▓█][░▒▓█ ]*", "good")
        if chosen := self._chosen:
            line, x = lines[chosen.weekday()], MARGIN + (chosen - mondays[0]).days // 7 * cells
            lines[chosen.weekday()] = Text.assemble(line[:x], ("◆", "strong"), line[x + 1 :])
        return [Text(months, "muted"), *lines][:height]

    def _layout(self, width: int) -> tuple[list[date], int]:
        return self._calendar.fitted(width, self._chosen)


class FigureTable(Table[Row]):
    """Its columns are those of the section on show."""

    def __init__(self) -> None:
        super().__init__([])
        self._subject, self._largest, self._widest = "", 1, 0

    def lay_out(self, section: Section) -> None:
        """Before `show` is given the section's rows."""
        self._subject = section.subject
        self._largest = max(map(self._weight, section.rows), default=0) or 1
        self._widest = max((cell_len(self._label(row)) for row in section.rows), default=0)
        figures = (Column(title, cell, right=True) for title, cell in section.figures)
        self._columns = [Filling(section.subject, self._name_cell), *figures]

    def _weight(self, row: Row) -> int:
        """What the rows are ranked by, or for a day, shaded by."""
        return row.amount if self._subject in ("day", "file") else row.sessions

    def _label(self, row: Row) -> str:
        return (
            f"{date.fromisoformat(row.name):%a} {row.name}" if self._subject == "day" else one_line(row.name)
        )

    def _name_cell(self, row: Row, room: int) -> Text:
        """A bar takes the room that the names leave."""
        name, bar = self._label(row), room - self._widest - _GAP
        if bar < _SHORTEST_BAR or self._subject == "error":
            return Text(end_of(name, room) if self._subject in ("file", "project") else name)
        filled = -(-bar * self._weight(row) // self._largest)
        return Text.assemble(fitted(name, self._widest + _GAP, pad=True), ("━" * filled, "good"))
