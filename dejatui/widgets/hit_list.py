"""The rows of a search: tier, agent, project, date, title, matches and marks."""

from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from dejatui.model import Session
from dejatui.search.results import Hit
from dejatui.text.labels import day_label, marks_of
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import AGENT_WIDTH, fitted, highlighted, spread

_HITS_MEASURED = 200
_CACHED_ROWS = 512
_ROOM_FOR_AGENTS = 100


class _Columns(NamedTuple):
    tier: int = 0
    agent: int = 0
    project: int = 0
    day: int = 0
    marks: int = 0


class HitList(Rows[Hit]):
    def __init__(self) -> None:
        super().__init__()
        self._columns = _Columns()
        self._rows: dict[tuple[str, int, bool], Text] = {}
        self.marked: dict[str, Session] = {}
        """By id. They need not be among the rows."""

    def mark(self, sessions: dict[str, Session]) -> None:
        self.marked = sessions
        self._rows.clear()
        self.redraw()

    def show(self, items: list[Hit], cursor: int = 0) -> None:
        self._rows.clear()
        self._columns = _Columns()
        self._widen(items[:_HITS_MEASURED])
        super().show(items, cursor)

    def extend(self, hits: list[Hit]) -> None:
        self.items = self.items + hits
        self._rows.clear()
        self._widen(hits)
        self.redraw()

    def row(self, item: Hit, width: int, selected: bool) -> Text:
        key = item.session.id, width, selected
        if key not in self._rows:
            if len(self._rows) >= _CACHED_ROWS:
                self._rows.clear()
            self._rows[key] = self._row(item, width, selected)
        return self._rows[key]

    def _widen(self, hits: list[Hit]) -> None:
        widths = [map(cell_len, _cells(hit)) for hit in hits]
        self._columns = _Columns(*map(max, zip(self._columns, *widths, _Columns(), strict=True)))

    def _row(self, hit: Hit, width: int, selected: bool) -> Text:
        def inked(text: str, ink: str) -> Text:
            # Colours would turn into patches of background in a reversed row.
            return Text(text, "" if selected else ink)

        tier, agent, project, day, marks = _cells(hit)
        columns, gap = self._columns, "  " if width >= 76 else " "
        agent_width = columns.agent if width >= _ROOM_FOR_AGENTS else min(columns.agent, AGENT_WIDTH)
        left = Text.assemble(
            "▌" if selected else " ",
            inked("● " if hit.session.id in self.marked else "  ", "key") if self.marked else "",
            fitted(tier, columns.tier, pad=True),
            fitted(inked(agent, "muted"), agent_width, pad=True),
            gap,
            fitted(inked(project, "project"), min(columns.project, max(width // 7, 8)), pad=True),
            gap,
            fitted(inked(day, "muted"), columns.day, pad=True),
            gap,
            highlighted(hit.session.title, hit.matcher, "selected-match" if selected else "match"),
        )
        tally = f"{hit.cosine:.2f}" if hit.tier == "semantic" else hit.matches_label
        right = Text.assemble(
            inked(tally if hit.matches else "", "muted"),
            fitted(inked(marks, "warning"), columns.marks, pad=True),
        )
        row = spread(left, right, width)
        if selected:
            row.stylize_before("selected", 1)
            row.stylize("key", 0, 1)
        return row


def _cells(hit: Hit) -> tuple[str, str, str, str, str]:
    session = hit.session
    marks = marks_of(session)
    return (
        hit.mark and f"{hit.mark} ",
        session.harness,
        session.project,
        day_label(session.updated),
        marks and f" {marks}",
    )
