"""Fitting, wrapping and highlighting text, measured in cells. Nothing here reads markup."""

import re

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from dejatui.model import Role
from dejatui.search.matchers import Matcher
from dejatui.text.versions import MARKER_PATTERN

LABEL_WIDTH = 7
AGENT_WIDTH = 8
"""Longer names of agents are cut where titles need the room."""
SIDE_BY_SIDE = 120
"""The width from which two panes stand beside each other."""

_MARKER = re.compile(MARKER_PATTERN)
_MARKDOWN_NOISE = re.compile(r"^(?:```.*|#{1,6} )|\*\*(?=[\w`])|(?<=[\w`.:])\*\*", re.MULTILINE)
_ROLE_INKS: dict[Role, str] = {
    "user": "user",
    "assistant": "assistant",
    "command": "call",
    "edit": "call",
    "tool": "call",
}
_MEASURER = Console(width=80, height=24, color_system=None)


def role_ink(role: Role) -> str:
    return _ROLE_INKS.get(role, "muted")


def fitted(text: Text | str, width: int, *, pad: bool = False) -> Text:
    line = Text.assemble(text)
    if width <= 0:
        return Text()
    line.truncate(width, overflow="ellipsis", pad=pad)
    return line


def end_of(path: str, width: int) -> str:
    """Cut at the front, since a path's end says the most."""
    if (excess := cell_len(path) - width) <= 0:
        return path
    # Rich cuts between graphemes, and puts a space for half of a wide one.
    fronts = (set_cell_size(path, excess + more) for more in (1, 2))
    return "…" + path[len(next(filter(path.startswith, fronts), path)) :]


def spread(left: Text, right: Text, width: int) -> Text:
    """One at each end of a line. The left one gives way."""
    if not right:
        return fitted(left, width, pad=True)
    return Text.assemble(fitted(left, width - right.cell_len - 1, pad=True), " ", right)


def rule(left: Text | str, right: str, width: int) -> Text:
    end = f" {right} ──" if right else ""
    title = fitted(left, width - len(end) - 5)
    start = Text.assemble(("── ", "muted"), title, " ") if title else Text()
    return Text.assemble(start, ("─" * (width - start.cell_len - len(end)) + end, "muted"))


def highlighted(text: Text | str, matcher: Matcher, ink: str = "match") -> Text:
    """With its matches and redaction markers standing out. A `Text` is changed in place."""
    marked = Text(text) if isinstance(text, str) else text
    plain = marked.plain
    for marker in _MARKER.finditer(plain):
        marked.stylize("redacted", *marker.span())
    for start, end in matcher.spans(plain):
        marked.stylize(ink, start, end)
    return marked


def without_markdown(text: str) -> str:
    """For a glimpse of a message. Loading a parser would delay the first screen."""
    return _MARKDOWN_NOISE.sub("", text)


def matched_words(line: Text) -> set[str]:
    return {line.plain[start:end].lower() for start, end, ink in line.spans if ink == "match"}


def wrapped(text: Text, width: int) -> list[Text]:
    return list(text.wrap(_MEASURER, max(width, 2), overflow="fold", tab_size=4))


def hung(lines: list[Text], first: Text | str, rest: Text | str) -> list[Text]:
    """Each line behind a margin, which differs for the first."""
    return [Text.assemble(rest if row else first, line) for row, line in enumerate(lines)]


def label(word: str, ink: str) -> Text:
    return Text.assemble((word, ink), " " * (LABEL_WIDTH - len(word)))
