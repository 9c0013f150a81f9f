"""One entry of a file's timeline: what was asked, the diff, and what was concluded."""

from rich.text import Text

from dejatui.blame.credits import Story
from dejatui.search.matchers import Matcher
from dejatui.text.labels import minute_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.diff import coloured_diff
from dejatui.widgets.typeset import fitted, highlighted, hung, rule, without_markdown, wrapped

_LONGEST_LINE = 2000


class StoryView(Canvas):
    """The prompt and the conclusion stay on show while the diff scrolls between them."""

    def __init__(self, scroll_key: str) -> None:
        super().__init__()
        self._scroll_key = scroll_key
        self.story: Story | None = None
        self._path = ""
        self._lines_of_diff: list[str] = []
        self._top = self._shown = 0
        self._is_new = False

    def show(self, story: Story | None, path: str = "") -> None:
        """`path` is the file's name today."""
        if not (story and self.story and story.event == self.story.event):
            self._top, self._is_new = 0, True
        self.story, self._path = story, path
        self._lines_of_diff = (story.diff or story.text).split("\n") if story else []
        self.redraw()

    def turn_page(self, step: int) -> None:
        if step < 0 or self._top + self._shown < len(self._lines_of_diff):
            self._top = max(self._top + step * max(self._shown, 1), 0)
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if (story := self.story) is None:
            return [rule("", "", width)]
        asked, concluded = speech_lines(story, width, max(height // 6, 1))
        room = max(height - 1 - len(asked) - len(concluded), 1)
        total = len(self._lines_of_diff)
        if self._is_new and story.diff and total > room:
            # In a small pane the context would push the change itself out of sight.
            changes = (at for at, line in enumerate(self._lines_of_diff) if line.startswith(("+", "-")))
            first = next(changes, 0)
            self._top = first - 1 if first > room // 2 else 0
        self._is_new = False
        body = self._body(story, width, room)
        place = f"{self._top + 1:,}-{self._top + self._shown:,}/{total:,} · {self._scroll_key} more"
        facts = (minute_label(story.event.time), story.label, story.names(self._path))
        return [
            rule(" · ".join(filter(None, facts)), place * (self._shown < total), width),
            *asked,
            *body,
            *[Text()] * (self._shown == total and len(body) < room),
            *concluded,
        ]

    def _body(self, story: Story, width: int, room: int) -> list[Text]:
        lines = self._lines_of_diff[self._top : self._top + room]
        text = "\n".join(line[:_LONGEST_LINE] for line in lines)
        inked = coloured_diff(text, self._path) if story.diff else Text(text)
        rows: list[Text] = []
        self._shown = 0
        for line in highlighted(inked, Matcher()).split(allow_blank=True):
            parts = wrapped(line, width - 1)
            if rows and len(rows) + len(parts) > room:
                break
            rows += hung(parts, "", " ")
            self._shown += 1
        return rows[:room] if text else []


def speech_lines(story: Story, width: int, rows: int) -> tuple[list[Text], list[Text]]:
    """The prompt and the conclusion, each in that many rows at most."""
    asked = _speech("delegated" if story.holder.subagent else "asked", "user", story.prompt, width, rows)
    return asked, _speech("concluded", "assistant", story.conclusion, width, rows)


def _speech(label: str, ink: str, speech: str, width: int, rows: int) -> list[Text]:
    if not speech:
        return []
    words = highlighted(one_line(without_markdown(speech)), Matcher())
    lines = wrapped(Text.assemble((f"{label}: ", ink), words), width)
    if len(lines) > rows:
        lines[rows - 1].rstrip()
        lines[rows - 1] = fitted(lines[rows - 1] + "…", width)
    return lines[:rows]
