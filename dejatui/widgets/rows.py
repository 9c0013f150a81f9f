"""A list with a cursor, of any length."""

from typing import Generic, TypeVar

from rich.text import Text

from dejatui.widgets.canvas import Canvas

Item = TypeVar("Item")


class Rows(Canvas, Generic[Item]):
    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.cursor = 0
        self._top = 0

    @property
    def selected(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def row(self, item: Item, width: int, selected: bool) -> Text:
        raise NotImplementedError

    def show(self, items: list[Item], cursor: int = 0) -> None:
        """The cursor stays on its line of the screen where it can."""
        self._top = max(cursor - (self.cursor - self._top), 0)
        self.items = items
        self.move_to(cursor)

    def move_to(self, cursor: int) -> None:
        self.cursor = max(min(cursor, len(self.items) - 1), 0)
        self.redraw()

    def item_at(self, x: int, y: int) -> int | None:
        line = self.line_at(x, y)
        return None if line is None else self._top + line

    def draw(self, width: int, height: int) -> list[Text]:
        if self.cursor < self._top:
            self._top = self.cursor - self.scroll_ahead(height)
        elif self.cursor >= self._top + height:
            self._top = self.cursor - height + 1 + self.scroll_ahead(height)
        self._top = max(min(self._top, len(self.items) - height), 0)
        shown = enumerate(self.items[self._top : self._top + height], self._top)
        return [self.row(item, width, place == self.cursor) for place, item in shown]

    def scroll_ahead(self, height: int) -> int:
        """A scroll sends every row again, so one scroll makes room for several moves."""
        return height // 3
