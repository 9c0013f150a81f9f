"""One line of typed text, with readline's keys.

Textual's `Input` applies Backspace after the letters that follow it when keys arrive in one
packet, as they do over SSH, and keeps only the first line of a paste.
"""

import re
from collections.abc import Callable

from rich.cells import cell_len, split_graphemes
from rich.text import Text
from textual import events

from dejatui.text.sanitise import one_line, sanitise
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.typeset import hung, spread, wrapped

_ROOM_TO_TYPE = 20
_LONGEST_GRAPHEME = 64
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
"""Rich takes its two letters for a grapheme each."""


class LineEditor(Canvas):
    def __init__(
        self, prompt: str, placeholder: str = "", text: str = "", on_edit: Callable[[], None] = lambda: None
    ) -> None:
        """`on_edit` is called when a key or a paste has changed the text."""
        super().__init__()
        self._prompt, self._placeholder, self._on_edit = prompt, placeholder, on_edit
        self.text = one_line(text)
        self._caret = len(self.text)
        self._completion = ""
        self._status: list[str] = []

    def set_text(self, text: str) -> None:
        self._replace(0, len(self.text), text)
        self.redraw()

    def set_status(self, parts: list[str]) -> None:
        """Shown at the right. The last parts are dropped when there is no room."""
        if parts != self._status:
            self._status = parts
            self.redraw()

    def offer(self, completed: str | None) -> None:
        if (completed or "") != self._completion:
            self._completion = completed or ""
            self.redraw()

    @property
    def offered(self) -> str:
        """What accepting the offer would add."""
        applies = self.text and self._caret == len(self.text) and self._completion.startswith(self.text)
        return self._completion[len(self.text) :] if applies else ""

    def accept_offer(self) -> bool:
        if not self.offered:
            return False
        self.set_text(self._completion)
        return True

    def edit(self, event: events.Key | events.Paste) -> bool:
        """Whether it was a key that edits."""
        caret, before = self._caret, self.text
        if isinstance(event, events.Paste):
            self._replace(caret, caret, self._pasted(event.text))
        elif event.is_printable and event.character and not event.key.startswith("alt+"):
            self._replace(caret, caret, sanitise(event.character))
        elif (target := self._moves().get(event.key)) is not None:
            self._caret = target
        elif (target := self._deletions().get(event.key)) is not None:
            self._replace(min(caret, target), max(caret, target), "")
        else:
            return False
        self.redraw()
        if self.text != before:
            self._on_edit()
        return True

    def draw(self, width: int, height: int) -> list[Text]:
        parts = list(self._status)
        needed = min(max(cell_len(self.text[:width]) + 4, _ROOM_TO_TYPE), width * 3 // 4)
        while len(parts) > 1 and cell_len(" · ".join(parts)) > width - needed:
            parts.pop()
        status = Text(" · ".join(parts), "muted")
        room = max(width - status.cell_len - len(self._prompt) - 4, 2)
        before = self.text[max(self._caret - room, 0) : self._caret]
        while cell_len(before) > room:
            before = before[1:]
        if len(before) < self._caret:
            before = "…" + before[1:]
        hint = self.offered if self.text else " " + self._placeholder
        after = Text.assemble(self.text[self._caret : self._caret + width], (hint, "muted"))
        after = after or Text(" ")
        after.stylize("caret", 0, max(self._next_stop() - self._caret, 1))
        return [spread(Text.assemble((self._prompt, "key"), " ", before, after), status, width)]

    def _pasted(self, text: str) -> str:
        """On one line. White space at its ends still parts it from the words beside it."""
        line, before, after = one_line(text), self.text[: self._caret], self.text[self._caret :]
        leads = text[:1].isspace() and before[-1:].strip()
        trails = line and text[-1].isspace() and (after[:1].strip() or (text[-1] == " " and not after))
        return " " * bool(leads) + line + " " * bool(trails)

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._caret = start + len(text)

    def _moves(self) -> dict[str, int]:
        return {
            **dict.fromkeys(("left", "ctrl+b"), self._previous_stop()),
            **dict.fromkeys(("right", "ctrl+f"), self._next_stop()),
            **dict.fromkeys(("home", "ctrl+a"), 0),
            **dict.fromkeys(("end", "ctrl+e"), len(self.text)),
            **dict.fromkeys(("ctrl+left", "alt+left", "alt+b"), self._word_start()),
            **dict.fromkeys(("ctrl+right", "alt+right", "alt+f"), self._word_end()),
        }

    def _deletions(self) -> dict[str, int]:
        return {
            **dict.fromkeys(("backspace", "shift+backspace", "ctrl+h"), self._previous_stop()),
            **dict.fromkeys(("delete", "ctrl+d"), self._next_stop()),
            **dict.fromkeys(("ctrl+w", "alt+backspace", "ctrl+backspace"), self._word_start()),
            "alt+d": self._word_end(),
            "ctrl+u": 0,
            "ctrl+k": len(self.text),
        }

    def _previous_stop(self) -> int:
        start = max(self._caret - _LONGEST_GRAPHEME, 0)
        return start + max(_grapheme_starts(self.text[start : self._caret]), default=0)

    def _next_stop(self) -> int:
        ahead = self.text[self._caret : self._caret + _LONGEST_GRAPHEME]
        return self._caret + min(_grapheme_starts(ahead) - {0}, default=len(ahead))

    def _word_start(self) -> int:
        return self.text[: self._caret].rstrip().rfind(" ") + 1

    def _word_end(self) -> int:
        word = re.search(r"\S+", self.text[self._caret :])
        return self._caret + word.end() if word else len(self.text)


class ParagraphEditor(LineEditor):
    """The same line, wrapped, so that all of it can be read."""

    def draw(self, width: int, height: int) -> list[Text]:
        start, stop = max(self._caret - width * height * 2, 0), self._next_stop()
        # Wrapping drops a space at the end of a line, and the caret would go with it.
        under = self.text[self._caret : stop].strip() or "\N{BRAILLE PATTERN BLANK}"
        text = Text.assemble(
            self.text[start : self._caret],
            (under, "caret"),
            self.text[stop : self._caret + width * height],
            ("" if self.text else self._placeholder, "muted"),
        )
        margin = Text(f"{self._prompt} ", "key")
        lines = wrapped(text, width - margin.cell_len - 1)
        for line in lines:
            line.plain = line.plain.replace("\N{BRAILLE PATTERN BLANK}", " ")
        row = next(
            (row for row, line in enumerate(lines) if any(one.style == "caret" for one in line.spans)), 0
        )
        top = max(min(row - height // 2, len(lines) - height), 0)
        return hung(lines, margin, " " * margin.cell_len)[top : top + height]


def _grapheme_starts(text: str) -> set[int]:
    spans, _ = split_graphemes(text)
    return {start for start, _, _ in spans} - {flag.start() + 1 for flag in _FLAG.finditer(text)}
