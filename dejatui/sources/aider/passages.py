"""Tells apart a launch's three voices: the person's `#### ` lines, aider's `> ` lines, and the model's."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal

Voice = Literal["typed", "notices", "reply"]
Passage = tuple[Voice, list[str]]
"""Lines without their marks. A notice of several lines is one item."""

_HARD_BREAK = "  "
_MARKED_LINE = re.compile(r"^(?:>|####)(?: .*)?  $", re.MULTILINE)
_NEVER_IN_A_NOTICE = ("#### ", "> Tokens: ")
_AFTER_A_REPLY = ("> Tokens: ", "> Applied edit to ")


def passages(text: str) -> list[Passage]:
    text = text.replace("\r\n", "\n")
    lines = text.split("\n")
    voiced = _by_endings(lines) if _MARKED_LINE.search(text) else _by_fences(lines)
    grouped = [(voice, [line for _, line in group]) for voice, group in groupby(voiced, itemgetter(0))]
    return [(voice, group) for voice, group in grouped if any(map(str.strip, group))]


def _marked(line: str) -> tuple[Voice, str]:
    if line.startswith("#### ") or line == "####":
        return "typed", line[5:].rstrip()
    if line.startswith("> ") or line == ">":
        return "notices", line[2:].rstrip()
    return "reply", line


def _by_endings(lines: list[str]) -> Iterator[tuple[Voice, str]]:
    """Two spaces end what aider wrote, and not the model's own headings and quotations."""
    at, previous = 0, "notices"
    has_replies = False
    stops = [
        place for place, line in enumerate(lines) if line.endswith(_HARD_BREAK) and _is_stop(lines, place)
    ]
    while at < len(lines):
        line, end = lines[at], at + 1
        voice, content = _marked(line)
        if voice != "reply" and not line.endswith(_HARD_BREAK):
            # A reply is set off by blank lines, so a quotation that touches aider's lines is aider's.
            if voice == "notices" and (
                previous != "reply" or not has_replies or line.startswith(_AFTER_A_REPLY)
            ):
                end = _end_of_notice(lines, at, stops)
                content = "\n".join([content, *lines[at + 1 : end]]).rstrip()
            elif voice != "typed" or previous != "typed":
                voice, content = "reply", line
        has_replies = has_replies or voice == "typed" or (voice == "reply" and bool(line))
        yield voice, content
        at, previous = end, voice


def _is_stop(lines: list[str], at: int) -> bool:
    """Whether a line with two spaces at its end closes a notice, or shows that it was never closed."""
    following = lines[at + 1] if at + 1 < len(lines) else ""
    return lines[at].startswith(_NEVER_IN_A_NOTICE) or bool(
        lines[at][-3:-2].strip() and following[:1] in ("", ">")
    )


def _end_of_notice(lines: list[str], start: int, stops: list[int]) -> int:
    """A notice of several lines has its mark on the first alone, and the two spaces on the last."""
    place = bisect_right(stops, start)
    if place < len(stops) and not lines[at := stops[place]].startswith(_NEVER_IN_A_NOTICE):
        return start + 1 if at == start + 1 and lines[at].startswith("> ") else at + 1
    return next((at for at in range(start + 1, len(lines)) if not lines[at]), len(lines))


def _by_fences(lines: list[str]) -> Iterator[tuple[Voice, str]]:
    """For a file whose trailing spaces an editor or a commit hook has trimmed."""
    fenced = False
    for line in lines:
        if line.startswith("```"):
            fenced = not fenced
        elif line.startswith(_AFTER_A_REPLY):
            fenced = False
        yield ("reply", line) if fenced else _marked(line)
