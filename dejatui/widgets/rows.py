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

    @property
    def page(self) -> int:
        return max(self.size.height, 1)

    def row(self, item: Item, width: int, selected: bool) -> Text:
        raise NotImplementedError

    def show(self, items: list[Item], cursor: int = 0) -> None:
        """The cursor stays on its line of the screen, unless that would hide new rows at the top."""
        if self._top:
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
        return [self.row(item, width, place == self.cursor) for place, item in self.window(height)]

    def window(self, height: int) -> list[tuple[int, Item]]:
        """That many items with their places, scrolled to hold the cursor."""
        if self.cursor < self._top:
            self._top = self.cursor - self.scroll_ahead(height)
        elif self.cursor >= self._top + height:
            self._top = self.cursor - height + 1 + self.scroll_ahead(height)
        self._top = max(min(self._top, len(self.items) - height), 0)
        return list(enumerate(self.items[self._top : self._top + height], self._top))

    def scroll_ahead(self, height: int) -> int:
        """A scroll sends every row again, so one scroll makes room for several moves."""
        return height // 3
