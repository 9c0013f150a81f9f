"""Rows in columns, one of which takes whatever room the others leave."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple

from rich.text import Text

from dejatui.text.sanitise import sanitise
from dejatui.widgets.rows import Item, Rows
from dejatui.widgets.typeset import fitted

_ITEMS_MEASURED = 300


class Column(NamedTuple, Generic[Item]):
    title: str
    cell: Callable[[Item], str]
    ink: str | Callable[[Item], str] = ""
    most: int = 24
    right: bool = False
    from_width: int = 0
    """It is left out of a narrower table."""


class Filling(NamedTuple, Generic[Item]):
    title: str
    cell: Callable[[Item, int], Text]
    """Given the room that there is."""
    wants: int = 20
    """With less room than this, the gaps between the columns close up."""
    from_width: int = 0


class Table(Rows[Item]):
    def __init__(self, columns: Sequence[Column[Item] | Filling[Item]]) -> None:
        super().__init__()
        self._columns = columns
        self._measures = [0] * len(columns)

    def show(self, items: list[Item], cursor: int = 0) -> None:
        sample = items[:: len(items) // _ITEMS_MEASURED + 1]
        self._measures = [
            min(max(Text(text).cell_len for text in (one.title, *map(one.cell, sample))), one.most)
            if isinstance(one, Column)
            else 0
            for one in self._columns
        ]
        super().show(items, cursor)

    def titles(self, width: int) -> list[Text]:
        if not (self.items and any(column.title for column in self._columns)):
            return []
        return [Text.assemble(" ", self._line(width, lambda column, _: Text(column.title)), style="muted")]

    def row(self, item: Item, width: int, selected: bool) -> Text:
        def cell(column: Column[Item] | Filling[Item], room: int) -> Text:
            if isinstance(column, Filling):
                return column.cell(item, room)
            ink = column.ink if isinstance(column.ink, str) else column.ink(item)
            return Text(sanitise(column.cell(item)), ink)

        line = self._line(width, cell)
        # Colours would turn into patches of background in a reversed row.
        return Text.assemble(("▌", "key"), (line.plain, "selected")) if selected else Text(" ") + line

    def _line(self, width: int, cell: Callable[[Column[Item] | Filling[Item], int], Text]) -> Text:
        shown = [
            (column, measure)
            for column, measure in zip(self._columns, self._measures, strict=True)
            if width >= column.from_width
        ]
        left, gaps = width - 1 - sum(measure for _, measure in shown), len(shown) - 1
        wanted = sum(column.wants for column, _ in shown if isinstance(column, Filling))
        gap = 2 if left - 2 * gaps >= wanted else 1
        cells = []
        for column, measure in shown:
            room = max(left - gap * gaps, 1) if isinstance(column, Filling) else measure
            text = fitted(cell(column, room), room)
            text.align("right" if isinstance(column, Column) and column.right else "left", room)
            cells.append(text)
        return fitted(Text(" " * gap).join(cells), width - 1, pad=True)
