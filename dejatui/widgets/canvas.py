"""The base of every widget here: it draws only the lines on show, and sends only those that changed."""

from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Text] = []
        self._drawn_for = (0, 0)

    def draw(self, width: int, height: int) -> list[Text]:
        """The lines on show, from the top. Their spans name inks."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Call this after a change to anything that `draw` reads."""
        width, height = self.size
        if not (width and height):
            self._drawn_for = (0, 0)
            self.refresh()
            return
        before, self._lines = self._lines, self.draw(width, height)
        self._drawn_for = (width, height)
        changed = [y for y in range(height) if _looks(before, y) != _looks(self._lines, y)]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def line_at(self, x: int, y: int) -> int | None:
        """Which of the lines on show is at that cell of the screen."""
        line = y - self.region.y
        return line if self.region.contains(x, y) and line < len(self._lines) else None

    def render_lines(self, crop: Region) -> list[Strip]:
        # The resize event comes a frame late.
        width, height = self.size
        if width and height and self._drawn_for != (width, height):
            self._lines, self._drawn_for = self.draw(width, height), (width, height)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        # The terminal's own colours need no saying, and saying them adds a third to what is sent.
        width, base = self._drawn_for[0], Style.null() if self.app.native_ansi_color else self.rich_style
        if y >= len(self._lines):
            return Strip.blank(width, base)
        # Rich drops the style of a `Text` that has no spans, unless it is made part of another.
        segments = Text.assemble(self._lines[y]).render(self.app.console)
        return Strip(segments).adjust_cell_length(width).apply_style(base).simplify()


def _looks(lines: list[Text], y: int) -> object:
    return (lines[y].plain, lines[y].style, lines[y].spans) if y < len(lines) else None
