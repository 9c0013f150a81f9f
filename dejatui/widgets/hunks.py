"""The hunks of a redaction diff: each masked line of the source, against the line that is stored."""

import re

from rich.cells import cell_len, chop_cells
from rich.text import Text

from dejatui.leaks.diff import Hunk
from dejatui.model import Role
from dejatui.text.labels import counted, minute_label
from dejatui.text.sanitise import sanitise
from dejatui.text.versions import MARKER_PATTERN
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import SIDE_BY_SIDE, fitted, hung

COVER = "•" * 10
"""The same for every value, so that it says nothing of the length."""

_PLACES: dict[Role, str] = {
    "user": "prompt",
    "assistant": "reply",
    "output": "tool output",
    "tool": "tool call",
}
_DIVIDER = " │ "
_SIGN_WIDTH = 3


class Hunks(Rows[Hunk]):
    def __init__(self) -> None:
        super().__init__()
        self.revealed: str | None = None
        """The raw value of the selected hunk, while it is on show."""
        self._owners: list[int] = []

    @property
    def page(self) -> int:
        return max(self.size.height // _height_of_hunk(self.size.width), 1)

    def reveal(self, value: str | None) -> None:
        """None covers it again."""
        self.revealed = value
        self.redraw()

    def move_to(self, cursor: int) -> None:
        self.revealed = None
        super().move_to(cursor)

    def item_at(self, x: int, y: int) -> int | None:
        line = self.line_at(x, y)
        return None if line is None else self._owners[line]

    def draw(self, width: int, height: int) -> list[Text]:
        shown = self.window(max((height + 1) // _height_of_hunk(width), 1))
        lines: list[Text] = []
        owners: list[int] = []
        end_of_selected = 0
        for place, hunk in shown:
            selected = place == self.cursor
            own = _lines(hunk, width, height, selected, self.revealed if selected else None)
            end_of_selected = len(lines) + len(own) if selected else end_of_selected
            lines += [*own, Text()]
            owners += [place] * (len(own) + 1)
        # A value of many lines pushes the hunks above it out of sight.
        start = max(end_of_selected - height, 0)
        self._owners = owners[start : start + height]
        return lines[start : start + height]


def _height_of_hunk(width: int) -> int:
    return 3 if width >= SIDE_BY_SIDE else 4


def _lines(hunk: Hunk, width: int, height: int, selected: bool, value: str | None) -> list[Text]:
    beside = width >= SIDE_BY_SIDE and hunk.in_source
    side = (width - len(_DIVIDER)) // 2 if beside else width
    room = max(side - _SIGN_WIDTH, 8)
    before, marker, after = map(sanitise, hunk.context)
    lead = max((room - len(marker)) * 2 // 3, room - len(marker) - cell_len(after), 1)
    stored = Text.assemble((" + ", "good"), _ending(before, lead), (marker, "added"), after)
    heading = _heading(hunk, width, selected, value is not None)
    if not hunk.in_source:
        return [heading, fitted(stored, side)]
    # Other secrets on the same line stay covered.
    before, after = (re.sub(MARKER_PATTERN, COVER, text) for text in (before, after))
    source = _source(_ending(before, lead), value, after, room, max(height - 2, 3))
    first, *rest = hung(source, Text(" - ", "bad"), Text(" - ", "bad"))
    if not beside:
        return [heading, first, *rest, fitted(stored, side)]
    divider = Text(_DIVIDER, "muted")
    return [
        heading,
        Text.assemble(fitted(first, side, pad=True), divider, fitted(stored, side)),
        *(Text.assemble(fitted(line, side, pad=True), divider) for line in rest),
    ]


def _heading(hunk: Hunk, width: int, selected: bool, revealed: bool) -> Text:
    facts = ["REVEALED"] * revealed + [_PLACES.get(hunk.role, hunk.role), minute_label(hunk.time), hunk.kind]
    facts += [f"also in {counted(len(hunk.others), 'other session')}"] * bool(hunk.others)
    facts += ["not in the source"] * (not hunk.in_source)
    if cell_len(" · ".join(facts)) + 4 > width:
        facts.remove(minute_label(hunk.time))
    words = (f"@@ {' · '.join(facts)}", "heading" if selected else "muted")
    return fitted(Text.assemble(("▌" if selected else " ", "key"), words), width)


def _source(before: str, value: str | None, after: str, room: int, most: int) -> list[Text]:
    if value is None:
        return [fitted(Text.assemble(before, (COVER, "removed"), after), room)]
    lines: list[Text] = []
    for row in sanitise(value).expandtabs(4).split("\n"):
        start = "" if lines else before
        for piece in chop_cells(start + row, room) or [""]:
            lines.append(Text.assemble(piece[: len(start)], (piece[len(start) :], "removed")))
            start = start[len(piece) :]
    if lines[-1].cell_len < room:
        lines[-1] = Text.assemble(lines[-1], fitted(after, room - lines[-1].cell_len))
    if len(lines) > most:
        lines[most - 2 : -1] = [Text(f"… {counted(len(lines) - most + 1, 'more line')}", "muted")]
    return lines


def _ending(text: str, cells: int) -> str:
    if cell_len(text) <= cells:
        return text
    while text and cell_len(text) >= cells:
        text = text[1:]
    return "…" + text
