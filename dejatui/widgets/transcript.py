"""A window on a conversation, with a cursor. Only what is on show is laid out."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rich.text import Text
from textual.cache import LRUCache

from dejatui.search.matchers import Matcher
from dejatui.search.snippets import densest_span
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.conversation import RELATIVES, Conversation, Piece
from dejatui.widgets.piece_layout import lay_out
from dejatui.widgets.typeset import matched_words

_CACHED = 512
_MARGIN = 3
"""Lines kept between the cursor and the edge that it moves towards."""


class Place(NamedTuple):
    """A line of the conversation. Places sort in reading order."""

    entry: int
    piece: int = 0
    line: int = 0


class TranscriptView(Canvas):
    def __init__(self, conversation: Conversation, matcher: Matcher, width: int, height: int) -> None:
        """The size is a first guess, so that it can be scrolled before Textual has placed it."""
        super().__init__()
        self._width, self._height = width, max(height, 1)
        self._cached_pieces: LRUCache[int, list[Piece]] = LRUCache(_CACHED)
        self._cached_lines: LRUCache[Piece, list[Text]] = LRUCache(_CACHED)
        self.load(conversation, matcher)

    def load(self, conversation: Conversation, matcher: Matcher) -> None:
        self.conversation, self.matcher = conversation, matcher
        self._top = self.cursor = Place(RELATIVES)
        self._forget_layout()

    def reload(self, conversation: Conversation) -> None:
        """A newer reading of the same session. Nothing moves, unless the cursor is at the end."""
        row, follows = self._cursor_row(), self.is_at_end
        conversation.carry_on_from(self.conversation)
        self.conversation = conversation
        self._forget_layout()
        self._place(self.cursor, row)
        if follows and not self.is_at_end:
            self.go_to_end()
        self.redraw()

    @property
    def is_at_end(self) -> bool:
        return not any(islice(self._walk(self.cursor, 1), 1, 2))

    @property
    def page(self) -> int:
        return max(self._height - 1, 1)

    @property
    def position(self) -> int:
        """Of the message under the cursor, which within a fold may be the result."""
        pieces = self._pieces(self.cursor.entry)
        return pieces[self.cursor.piece].position if self.cursor.piece < len(pieces) else self.cursor.entry

    @property
    def is_at_head(self) -> bool:
        return self.cursor <= self._head(self.cursor.entry)

    @property
    def is_on_closed_fold(self) -> bool:
        entry = self.cursor.entry
        return self.conversation.can_fold(entry) and not self.conversation.is_open(entry)

    @property
    def text_at_cursor(self) -> str:
        """The whole message, or for an edit that shows the patch as applied, that."""
        pieces = self._pieces(self.cursor.entry)
        if self.cursor.piece >= len(pieces) or pieces[self.cursor.piece].form == "banner":
            return ""
        return self.conversation.text_of(pieces[self.cursor.piece]._replace(start=0, end=sys.maxsize))

    def highlight(self, matcher: Matcher) -> None:
        row = self._cursor_row()
        self.matcher = matcher
        self._forget_layout()
        self._put(self.cursor, row)

    def rebuild_folds(self) -> None:
        """Call this when more results have become known."""
        row = self._cursor_row()
        self._forget_folds()
        self._put(self.cursor, row)

    def toggle_fold(self) -> bool:
        entry = self.cursor.entry
        if not self.conversation.can_fold(entry):
            return False
        head = self._head(entry)
        self._cursor_to(head)
        row = self._cursor_row()
        self.conversation.toggle(entry)
        self._forget_folds()
        below = list(islice(self._walk(head, 1), self._height))
        # As much of what has opened as fits comes into view.
        self._put(head, min(row, self._height - sum(place.entry == entry for place in below)))
        return True

    def toggle_folds(self) -> None:
        if self.conversation.all_open and self.conversation.can_fold(self.cursor.entry):
            self._cursor_to(self._head(self.cursor.entry))
        row = self._cursor_row()
        self.conversation.toggle_all()
        self._forget_folds()
        self._put(self.cursor, row)

    def move(self, step: int) -> None:
        """By one line, passing over the gaps between messages."""
        places = islice(self._walk(self.cursor, step), 1, None)
        self._cursor_to(next((place for place in places if not self._is_gap(place)), self.cursor))
        self.redraw()

    def scroll_by(self, lines: int) -> None:
        """At either end the cursor moves instead."""
        row, top = self._cursor_row(), self._top
        self._top = self._filled(self._away(top, lines))
        self.cursor = self._off_gap(
            self._away(self.cursor, lines) if self._top == top else self._away(self._top, row)
        )
        self.redraw()

    def point_at(self, line: int) -> None:
        """Puts the cursor on a line that is on show."""
        self.cursor = self._off_gap(self._away(self._top, line))
        self.redraw()

    def go_to_start(self) -> None:
        self._put(Place(RELATIVES), 0)

    def go_to_end(self) -> None:
        self._put(Place(self.conversation.last(), 1 << 30, 1 << 30), self._height - 1)

    def go_to_message(self, position: int) -> None:
        self._put(self._head(self._reveal(position)), min(1, self._height - 1))

    def go_to_best_match(self, position: int, offset: int | None = None) -> None:
        """`offset` is where it is in the text, which takes a while to find in a huge message."""
        entry = self._reveal(position)
        if offset is None:
            message = self.conversation.message(position)
            offset = densest_span(message.text, self.matcher)[0] if message else 0
        holding = [
            number
            for number, piece in enumerate(self._pieces(entry))
            if piece.position == position and piece.start <= offset < piece.end and not piece.from_patch
        ]
        start = Place(entry, holding[0] if holding else 0)
        near = [
            place for place in islice(self._matches(position, start, 1), 40) if place.piece <= start.piece + 2
        ]
        best = max(near, key=lambda place: len(matched_words(self._line(place))), default=self._head(entry))
        self._put(best, self._height // 3)

    def go_to_match_in(self, position: int, step: int) -> None:
        """The first match of a message, or going backwards its last."""
        row = self._cursor_row()
        entry = self._reveal(position)
        self._place(self.cursor, row)
        edge = Place(entry, -1 if step > 0 else len(self._pieces(entry)))
        self._show_match(next(self._matches(position, edge, step), self._head(entry)))

    def go_to_further_match(self, step: int, from_here: bool) -> bool:
        """Within the message under the cursor, if it has another."""
        places = () if self.is_on_closed_fold else self._matches(self.position, self.cursor, step)
        if place := next((place for place in places if from_here or place != self.cursor), None):
            self._show_match(place)
        return place is not None

    def draw(self, width: int, height: int) -> list[Text]:
        if (width, height) != (self._width, self._height):
            row = self._cursor_row()
            self._width, self._height = width, height
            self._forget_layout()
            self._place(self.cursor, min(row, height - 1))
        lines = []
        for place in islice(self._walk(self._top, 1), height):
            aside = self.conversation.is_copied_or_withdrawn(place.entry)
            gutter = ("▌", "key") if place == self.cursor else ("┆" if aside else " ", "muted")
            line = Text.assemble(gutter, self._line(place))
            if place == self.cursor and self._pieces(place.entry)[place.piece].form in ("fold", "banner"):
                arrow = next((at for at, mark in enumerate(line.plain) if mark in "▸▾→"), 0)
                line.stylize("selected", arrow, arrow + 1)
            lines.append(line)
        # Deep in a long output, the top line still says whose output it is.
        head = self._head(self._top.entry)
        if lines and head < self._top < self.cursor and self.conversation.can_fold(head.entry):
            lines[0] = Text.assemble(" ", self._line(head))
        return lines

    def _forget_layout(self) -> None:
        self._cached_pieces.clear()
        self._cached_lines.clear()

    def _forget_folds(self) -> None:
        self._cached_pieces.clear()
        for piece in list(self._cached_lines.keys()):
            if piece.form in ("fold", "banner"):
                self._cached_lines.discard(piece)

    def _pieces(self, entry: int) -> list[Piece]:
        if (pieces := self._cached_pieces.get(entry)) is None:
            pieces = self._cached_pieces[entry] = self.conversation.pieces(entry, self._width - 1)
        return pieces

    def _lines_of(self, piece: Piece) -> list[Text]:
        if (lines := self._cached_lines.get(piece)) is None:
            lines = self._cached_lines[piece] = lay_out(
                self.conversation, piece, self._width - 1, self.matcher
            )
        return lines

    def _line(self, place: Place) -> Text:
        return self._lines_of(self._pieces(place.entry)[place.piece])[place.line]

    def _is_gap(self, place: Place) -> bool:
        pieces = self._pieces(place.entry)
        return place.piece < len(pieces) and pieces[place.piece].form == "gap"

    def _off_gap(self, place: Place) -> Place:
        """The line after a gap, or the one before when that is out of sight."""
        if not self._is_gap(place):
            return place
        return self._away(place, -1 if place == self._away(self._top, self._height - 1) else 1)

    def _head(self, entry: int) -> Place:
        return Place(entry, int(self._is_gap(Place(entry))))

    def _walk(self, start: Place, step: int) -> Iterator[Place]:
        """Lines from `start` on, forwards or backwards. `start` itself need not exist."""
        entry: int | None = start.entry
        while entry is not None:
            pieces = self._pieces(entry)
            for number in range(len(pieces))[::step]:
                if entry == start.entry and (number - start.piece) * step < 0:
                    continue
                for line in range(len(self._lines_of(pieces[number])))[::step]:
                    if (entry, number) != start[:2] or (line - start.line) * step >= 0:
                        yield Place(entry, number, line)
            entry = self.conversation.after(entry) if step > 0 else self.conversation.before(entry)

    def _away(self, place: Place, lines: int) -> Place:
        """That many lines on, or back, or as far as there are."""
        return [place, *islice(self._walk(place, 1 if lines > 0 else -1), abs(lines) + 1)][-1]

    def _filled(self, top: Place) -> Place:
        """Moved back so far that no room is left below the last line."""
        return self._away(top, len(list(islice(self._walk(top, 1), self._height))) - self._height)

    def _cursor_row(self) -> int:
        shown = islice(self._walk(self._top, 1), self._height)
        return next((row for row, place in enumerate(shown) if place >= self.cursor), self._height - 1)

    def _place(self, cursor: Place, row: int) -> None:
        nearest = next(self._walk(cursor, -1), None) or next(self._walk(cursor, 1), cursor)
        self.cursor = self._away(nearest, 1) if self._is_gap(nearest) else nearest
        self._top = self._filled(self._away(self.cursor, -row))

    def _put(self, cursor: Place, row: int) -> None:
        self._place(cursor, row)
        self.redraw()

    def _cursor_to(self, cursor: Place) -> None:
        """Scrolling no further than it takes."""
        margin = min(_MARGIN, (self._height - 1) // 2)
        if cursor < self.cursor:
            self._top = min(self._top, self._away(cursor, -margin))
        elif cursor > self.cursor:
            self._top = max(self._top, self._away(self._away(cursor, margin), 1 - self._height))
        self.cursor = cursor

    def _show_match(self, place: Place) -> None:
        shown = list(islice(self._walk(self._top, 1), max(self._height - _MARGIN, 1)))
        self._put(place, shown.index(place) if place in shown else self._height // 3)

    def _reveal(self, position: int) -> int:
        conversation = self.conversation
        entry = conversation.entry_of(position)
        message = conversation.message(position)
        result = conversation.result_of(entry) if message and message.role == "edit" else None
        if (
            result
            and message
            and self.matcher.holds(message.text)
            and not self.matcher.holds(result[1].patch)
        ):
            conversation.as_requested.add(entry)
        conversation.reveal(entry)
        self._forget_folds()
        return entry

    def _matches(self, position: int, start: Place, step: int) -> Iterator[Place]:
        """The lines of one message that show a match, from `start` on."""
        for number, piece in list(enumerate(self._pieces(start.entry)))[::step]:
            if piece.position != position or (number - start.piece) * step < 0:
                continue
            # Looking costs a hundredth of laying out.
            if piece.form != "fold" and not any(
                self.matcher.occurrences(self.conversation.text_of(piece), 1)
            ):
                continue
            for line, text in list(enumerate(self._lines_of(piece)))[::step]:
                if (number != start.piece or (line - start.line) * step >= 0) and matched_words(text):
                    yield Place(start.entry, number, line)
