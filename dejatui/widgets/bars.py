"""Headers, footers and notes."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.geometry import Size

from dejatui.text.sanitise import one_line, sanitise
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.typeset import fitted, rule, spread, wrapped

_MESSAGE_LINES, _RECEIPT_LINES = 3, 6


class Footer(Canvas):
    """The main keys, or a message in their place. It grows to hold a long one."""

    def __init__(self, hints: list[tuple[str, str]]) -> None:
        super().__init__()
        self._hints = hints
        self._message = self._ink = self._status = self._activity = ""

    def say(self, message: str, ink: str = "warning") -> None:
        if message != self._message:
            self._message, self._ink = message, ink
            self._show()

    def set_hints(self, hints: list[tuple[str, str]]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.redraw()

    def set_status(self, status: str) -> None:
        self._status = status
        self.redraw()

    def set_activity(self, activity: str) -> None:
        """Work in the background, which stays on show beside a message."""
        self._activity = activity
        self._show()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0)) if self._message else 1

    def _show(self) -> None:
        width, height = self.size
        if width and height != self.get_content_height(self.size, self.size, width):
            self.refresh(layout=True)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self._message:
            message = fitted(Text(one_line(self._message), self._ink), width * _MESSAGE_LINES)
            activity = Text(self._activity, "muted")
            *lines, last = wrapped(message, width - (activity.cell_len + 1) * bool(activity))
            return [*lines, spread(last, activity, width)]
        status = Text(" · ".join(filter(None, (self._status, self._activity))), "muted")
        hints = [Text.assemble((key, "key"), " ", (word, "muted")) for key, word in self._hints]
        # The last two lead back, and to all the other keys, so they stay longest.
        while len(hints) > 1 and sum(hint.cell_len + 2 for hint in hints) + status.cell_len > width:
            del hints[max(len(hints) - 3, 0)]
        return [spread(Text("  ").join(hints), status, width)]


class Notes(Canvas):
    """Sentences, wrapped. It takes no room while there are none."""

    def __init__(self, id: str, ink: str = "") -> None:
        super().__init__(id)
        self._ink = ink
        self._notes: Sequence[str] = ()
        self.display = False

    def show(self, notes: Sequence[str]) -> None:
        if list(notes) != list(self._notes):
            self._notes = notes
            self.display = bool(notes)
            self.redraw()
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0))

    def draw(self, width: int, height: int) -> list[Text]:
        return wrapped(Text(sanitise("\n".join(self._notes)), self._ink), width)


class Panel(Canvas):
    """Whatever lines a function gives for its width."""

    def __init__(self, id: str, lines: Callable[[int], list[Text]], overflow: str = "") -> None:
        """`overflow` stands in the last line when they do not all fit."""
        super().__init__(id)
        self._lines_for, self._overflow = lines, overflow

    def update(self) -> None:
        height = self.styles.height
        if height and height.is_auto and len(self._lines_for(self.app.size.width)) != self.size.height:
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines_for(width))

    def draw(self, width: int, height: int) -> list[Text]:
        lines = self._lines_for(width)
        if len(lines) > height and self._overflow:
            lines[height - 1] = Text(self._overflow, "muted")
        return lines[:height]


class Header(Canvas):
    """What is on show at the left, and where in it at the right."""

    def __init__(self) -> None:
        super().__init__()
        self._left = self._right = Text()

    def show(self, left: Text, right: Text) -> None:
        self._left, self._right = left, right
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        line = spread(self._left, self._right, width)
        line.stylize_before("selected")
        return [line]


class Receipt(Canvas):
    """What was just copied or written, over the foot of the screen until the next key."""

    def __init__(self, report: str, text: str) -> None:
        super().__init__()
        self._report, self._text = sanitise(report), text.strip("\n")

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0))

    def draw(self, width: int, height: int) -> list[Text]:
        start = self._text[: width * _RECEIPT_LINES]
        lines = wrapped(Text(sanitise(start)), width) if start else []
        if len(lines) > _RECEIPT_LINES or start != self._text:
            lines[_RECEIPT_LINES - 1 :] = [Text(f"… {len(self._text):,} characters in all", "muted")]
        return [rule("", "", width), *wrapped(Text(self._report, "strong"), width), *lines]
