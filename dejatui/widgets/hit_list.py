"""The rows of a search: tier, agent, project, date, title, matches and marks, under any notes that match."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.text import Text

from dejatui.index.projects import IMPORTED
from dejatui.model import Session
from dejatui.search.results import Hit
from dejatui.text.labels import day_label, marks_of
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import AGENT_WIDTH, fitted, highlighted, spread

if TYPE_CHECKING:
    from dejatui.index.notes.note import Note

_HITS_MEASURED = 200
_CACHED_ROWS = 512
_ROOM_FOR_PROJECTS, _ROOM_FOR_DATES, _ROOM_FOR_AGENTS = 66, 76, 100
_MONTH_WIDTH = len("Jul 2025")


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
        self._leading: Sequence[tuple[Note, Hit]] = ()
        self._note_cursor: int | None = None

    @property
    def leading(self) -> "Sequence[tuple[Note, Hit]]":
        """The notes on show. They leave the sessions at least two thirds of the list."""
        return self._leading[: max(self.size.height // 3, 1)] if self.items else self._leading

    @property
    def selected_note(self) -> "tuple[Note, Hit] | None":
        """While there is one, no session is under the cursor."""
        notes = self.leading
        return (
            None if self._note_cursor is None or not notes else notes[min(self._note_cursor, len(notes) - 1)]
        )

    def lead_with(self, notes: "Sequence[tuple[Note, Hit]]", hold_selection: bool) -> None:
        """The cursor starts on a note only if there is no session."""
        held = self.selected_note if hold_selection else None
        self._leading, ids = notes, [note.id for note, _ in notes]
        self.move_to_note(ids.index(held[0].id) if held and held[0].id in ids else None if self.items else 0)

    def move_to_note(self, place: int | None) -> None:
        self._note_cursor = place
        self.redraw()

    @property
    def place(self) -> int:
        """The cursor's row, which is negative among the notes."""
        note = self.selected_note
        return self.leading.index(note) - len(self.leading) if note else self.cursor

    def item_at(self, x: int, y: int) -> int | None:
        """As `place` counts."""
        line, item = self.line_at(x, y), super().item_at(x, y)
        if line is None or item is None:
            return None
        return (line if line < len(self.leading) else item) - len(self.leading)

    def draw(self, width: int, height: int) -> list[Text]:
        notes, selected = self.leading, self.selected_note
        rows = self.window(max(height - len(notes), 1))
        lines = [self.row(hit, width, place == self.cursor and not selected) for place, hit in rows]
        if not notes:
            return lines

        from dejatui.widgets.note_text import leading_row

        return [*(leading_row(*one, width, one is selected) for one in notes), *lines]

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
        columns, gap = self._columns, "  " if width >= _ROOM_FOR_DATES else " "
        agent_width = columns.agent if width >= _ROOM_FOR_AGENTS else min(columns.agent, AGENT_WIDTH)
        project_width = min(columns.project, max(width // 7, 8 if width < _ROOM_FOR_PROJECTS else 11))
        day_width = columns.day if width >= _ROOM_FOR_DATES else min(columns.day, _MONTH_WIDTH)
        if len(day) > day_width:
            # The title needs the room more than a date of long ago needs its day.
            day = " ".join(day.split()[::2])
        left = Text.assemble(
            "▌" if selected else " ",
            inked("● " if hit.session.id in self.marked else "  ", "key") if self.marked else "",
            fitted(tier, columns.tier, pad=True),
            fitted(inked(agent, "muted"), agent_width, pad=True),
            gap,
            fitted(inked(project, "project"), project_width, pad=True),
            gap,
            fitted(inked(day, "muted"), day_width, pad=True),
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


def project_name(session: Session) -> str:
    """For use beside its marks, which already say that a session was imported."""
    return session.project.removeprefix(IMPORTED)


def _cells(hit: Hit) -> tuple[str, str, str, str, str]:
    session = hit.session
    marks = marks_of(session)
    return (
        hit.mark and f"{hit.mark} ",
        session.harness,
        project_name(session),
        day_label(session.updated),
        marks and f" {marks}",
    )
