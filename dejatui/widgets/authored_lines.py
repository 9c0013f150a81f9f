"""A file's lines, highlighted, each behind the session that wrote it."""

from rich.text import Text

from dejatui.blame.lines import Line
from dejatui.search.matchers import Matcher
from dejatui.text.labels import day_label
from dejatui.widgets.code import coloured, language_of
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import AGENT_WIDTH, SIDE_BY_SIDE, fitted, highlighted

_LEAD = 40
"""Lines lexed above those on show, so that a long string or comment is mostly seen from its start."""
_TITLE_WIDTH = 30
_ROOM_FOR_DAYS = 72


class AuthoredLines(Rows[Line]):
    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path
        self._code: dict[int, Text] = {}
        self._agent_width = self._day_width = 0
        self._first_shown = 1

    def show(self, items: list[Line], cursor: int = 0) -> None:
        self._code = {}
        agents = {line.session.harness for line in items if line.session}
        days = map(day_label, {line.edit.time for line in items if line.edit})
        self._agent_width = min(max(map(len, agents), default=0), AGENT_WIDTH)
        self._day_width = max(map(len, days), default=0)
        super().show(items, cursor)

    def draw(self, width: int, height: int) -> list[Text]:
        window = self.window(height)
        if any(line.number not in self._code for _, line in window):
            lines = self.items[max(window[0][0] - _LEAD, 0) : window[-1][0] + 1]
            source = "\n".join(line.text[:1000].expandtabs(4) for line in lines)
            code = highlighted(coloured(source, language_of(self._path)), Matcher()).split(allow_blank=True)
            self._code = {line.number: text for line, text in zip(lines, code, strict=False)}
        self._first_shown = window[0][1].number if window else 1
        return super().draw(width, height)

    def row(self, item: Line, width: int, selected: bool) -> Text:
        title_width = _TITLE_WIDTH * (width >= SIDE_BY_SIDE)
        room = self._agent_width + 1 + (self._day_width + title_width + 1) * (width >= _ROOM_FOR_DAYS)
        author = Text()
        goes_on = item.number > self._first_shown and self.items[item.number - 2].edit == item.edit
        if item.edit and goes_on and not selected:
            # Naming each edit once shows where it ends and the next begins.
            author = Text("│", "muted")
        elif item.edit and item.session:
            author = Text.assemble(
                fitted(Text(item.session.harness, "call"), self._agent_width, pad=True),
                (f" {day_label(item.edit.time):{self._day_width}} ", "muted"),
                fitted(item.session.title, title_width - 1),
            )[: None if width >= _ROOM_FOR_DAYS else room]
        number = f"{item.number:{len(str(len(self.items)))}}"
        gutter = Text.assemble(fitted(author, room, pad=True), (number, "muted"))
        start = Text.assemble(("▌", "key"), (gutter.plain, "selected")) if selected else Text(" ") + gutter
        return fitted(Text.assemble(start, " ", self._code.get(item.number, "")), width)
