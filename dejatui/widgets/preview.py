"""The selected hit: its match in context, or how the session began and how it ended."""

from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from dejatui.index.library import Library
from dejatui.model import WITHDRAWN, Message
from dejatui.search.results import Hit
from dejatui.search.snippets import densest_span
from dejatui.text.labels import counted, minute_label, speaker
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.summaries import outcome, summary
from dejatui.widgets.typeset import (
    LABEL_WIDTH,
    fitted,
    highlighted,
    hung,
    label,
    matched_words,
    role_ink,
    rule,
    spread,
    without_markdown,
    wrapped,
)

if TYPE_CHECKING:
    from dejatui.index.notes.note import Note

_NEIGHBOURS = 24
_FOLLOWING = 56
"""Enough to fill a tall preview, where a call and its result share a line."""
_CONTEXT_LINES = 3
_TALL = 20
"""From this height the preview has room to name the session in full."""

Placed = tuple[int, Message]


class Excerpt(NamedTuple):
    hit: Hit
    before: list[Placed]
    focus: Placed | None
    """None where nothing was searched for. `before` is then the beginning, and `after` the end."""
    after: list[Placed]
    offset: int = 0
    """Where the match is in the text of the focus."""
    number: int | None = None
    """Which match it is in reading order, or 0 until they are counted. None for the best one, since finding
    that out would delay every preview."""


def read_excerpt(
    library: Library, hit: Hit, position: int | None = None, number: int | None = None
) -> Excerpt:
    """Around `position`, or else the hit's best passage. It reads the archive, so call it on a thread."""
    session = hit.session
    transcript = library.transcript(session.number)
    if position is None and hit.snippets:
        position = hit.snippets[0].message
    if position is None or (focus := transcript.get(position)) is None:
        beginning = list(transcript.between(0, min(_NEIGHBOURS, session.messages // 2 or 1)))
        end = list(transcript.between(max(session.messages - _NEIGHBOURS, len(beginning)), WITHDRAWN))
        first_prompt = next((place for place, (_, one) in enumerate(beginning) if one.role == "user"), 0)
        return Excerpt(hit, beginning[first_prompt:], None, end)
    near = list(transcript.between(max(position - _NEIGHBOURS // 2, 0), position + _FOLLOWING))
    before, after = [one for one in near if one[0] < position], [one for one in near if one[0] > position]
    offset = min(hit.offset, len(focus.text)) or densest_span(focus.text, hit.matcher)[0]
    return Excerpt(hit, before, (position, focus), after, offset, number)


class Preview(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.excerpt: Excerpt | None = None
        self._note: tuple[Note, Hit] | None = None

    def cover_with(self, note: "tuple[Note, Hit] | None") -> None:
        if note is not self._note:
            self._note = note
            self.redraw()

    def show(self, excerpt: Excerpt | None) -> None:
        self.excerpt = excerpt
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self._note:
            from dejatui.widgets.note_text import note_details

            return note_details(*self._note, width, height)
        if self.excerpt is None:
            return []
        layout = _Layout(self.excerpt, width)
        heading = layout.heading(tall=height >= _TALL)
        room = max(height - len(heading), 1)
        return heading + (layout.around_match(room) if self.excerpt.focus else layout.both_ends(room))


class _Layout:
    def __init__(self, excerpt: Excerpt, width: int) -> None:
        self._excerpt, self._width = excerpt, width
        self._session, self._matcher = excerpt.hit.session, excerpt.hit.matcher
        messages = [*excerpt.before, *filter(None, [excerpt.focus]), *excerpt.after]
        self._results = {one.answers: one for _, one in messages if one.answers is not None}

    def heading(self, tall: bool) -> list[Text]:
        hit, session = self._excerpt.hit, self._session
        tally = counted(session.messages, "message")
        if self._excerpt.number:
            tally = f"match {self._excerpt.number:,} of {hit.matches_label}"
        elif self._excerpt.focus and hit.tier != "semantic":
            which = "best" if self._excerpt.number is None else "one"
            tally = "1 match" if hit.matches_label == "1" else f"{which} of {hit.matches_label} matches"
        if hit.tier:
            why = Text.assemble((hit.tier, "strong"), f": {hit.reason}" if hit.reason else "")
        else:
            why = Text(minute_label(session.started), "muted")
        if session.machine:
            why = Text.assemble((f"from {session.machine}", "project"), " · ", why)
        lines = [rule(why, tally, self._width)]
        if tall:
            facts = " · ".join(filter(None, (session.id, session.cwd, session.branch, session.model)))
            title = wrapped(highlighted(Text(session.title, "strong"), self._matcher), self._width)
            lines = [*title[:2], fitted(Text(facts, "muted"), self._width), *lines]
        return lines

    def around_match(self, room: int) -> list[Text]:
        before = self._context(self._excerpt.before, room // 3, from_end=True)
        focus = self._focus(room - min(len(before), room // 5) - min(len(self._excerpt.after), room // 5))
        before = before[max(len(before) + len(focus) - room, 0) :] if len(focus) < room else []
        return before + focus + self._context(self._excerpt.after, room - len(before) - len(focus))

    def both_ends(self, room: int) -> list[Text]:
        before, after = self._excerpt.before, self._excerpt.after
        most = max(room // 3, 2)
        whole = self._context(before + after, room + 1, most)
        if not after or (len(whole) <= room and after[0][0] == before[-1][0] + 1):
            return whole
        beginning = self._context(before, (room - 1) // 2, most)
        end = self._context(after, room - 1 - len(beginning), most, from_end=True)
        return [*beginning, Text("  ⋮", "muted"), *end]

    def _context(
        self, messages: list[Placed], room: int, most: int = _CONTEXT_LINES, from_end: bool = False
    ) -> list[Text]:
        lines: list[Text] = []
        for position, message in reversed(messages) if from_end else messages:
            if len(lines) >= room:
                break
            brief = self._brief(position, message, min(most, room - len(lines)))
            lines = brief + lines if from_end else lines + brief
        return lines

    def _brief(self, position: int, message: Message, most: int) -> list[Text]:
        width = self._width - LABEL_WIDTH
        if message.role in ("output", "thinking", "system"):
            return []
        if message.role not in ("user", "assistant"):
            result = self._results.get(position)
            line = highlighted(summary(message, self._session, result), self._matcher)
            return self._labelled(message, [spread(line, outcome(result), width)])
        start = without_markdown(message.text[: 2 * width * (most + 1)])
        text = "\n".join([*filter(str.strip, start.split("\n"))][: most + 1])[: width * (most + 1)]
        lines = wrapped(highlighted(text, self._matcher), width)
        if len(lines) > most:
            lines[most - 1] = fitted(Text.assemble(lines[most - 1], (" …", "muted")), width)
        return self._labelled(message, lines[:most])

    def _focus(self, room: int) -> list[Text]:
        assert self._excerpt.focus
        message, offset = self._excerpt.focus[1], self._excerpt.offset
        width, lead = self._width - LABEL_WIDTH, room // 3
        start = max(offset - width * (lead + 1), 0)
        if start:
            start = (
                message.text.find("\n", start, offset) + 1
                or message.text.find(" ", start, offset) + 1
                or start
            )
        earlier = _filled(message.text[start:offset].split("\n"))
        line, *later = message.text[offset : offset + width * room].split("\n")
        skipped = start > 0 or len(earlier) > lead + 1
        text = "\n".join(earlier[-lead - 1 :]) + "\n".join([line, *filter(str.strip, later)][: room + 1])
        lines = wrapped(highlighted("…" * skipped + text, self._matcher), width)
        match = max(range(len(lines)), key=lambda row: len(matched_words(lines[row])))
        first = max(min(match - lead, len(lines) - room), 0)
        return self._labelled(message, lines[first : first + room])

    def _labelled(self, message: Message, lines: list[Text]) -> list[Text]:
        return hung(
            lines, label(speaker(message.role, self._session), role_ink(message.role)), " " * LABEL_WIDTH
        )


def _filled(lines: list[str]) -> list[str]:
    """Without blank lines, but for the last, which the match continues."""
    return [*filter(str.strip, lines[:-1]), lines[-1]]
