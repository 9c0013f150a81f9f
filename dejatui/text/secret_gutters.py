"""Lines as their file has them, without the numbers or diff signs that a tool put in front.

A secret whose label is on an earlier line is looked for there, so no rule has to know about gutters.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from dejatui.text.secret_spans import LINE_NUMBER, QUOTE, Span, compiled

_LABEL = r"(?i:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|key|credentials?)"
_GUTTER = rf"\n(?:[+-]|{LINE_NUMBER}[+-]?)"
_NAME = rf"{_LABEL}(?:_[A-Z]+|\d+)?{QUOTE}?"
_OPERATOR = r"""[)\]]?(?:(?:: \w+)? ?=(?: [(\\]| ?\"\"\")?|: [|>][+-]?| \\| \|\|| \?\?| is:|</\w+>)"""
# Many lines of code end in a label, or in one with a comma or a colon, so then the next line must tell.
_VALUE = (
    r"""\s*(?:["'`]|- |[vV]alue|[dD]efault|Parameter|android:|[\w+/-]*\d[\w+/=-]*(?:\n|$)|[A-Za-z]{16})"""
)
_PROPERTY = r"""\s*"?(?i:description|type|noecho|sensitive)"? *[=:]"""

CUE = (
    rf"(?:{_NAME}{_OPERATOR}|machine [\w.-]+|AKIA[A-Z0-9]+|kind: Secret){_GUTTER}"
    rf"|{_NAME}(?:[,:)]|:? \{{)?{_GUTTER}(?:{_VALUE}|{_PROPERTY}|\s*(?:\|\||\?\?))"
    rf"| \\{_GUTTER}\s*-"
    # In a diff, unchanged lines can stand between these and their value.
    rf"|{_NAME}(?::|:? \{{)\n {_PROPERTY}|kind: Secret\n "
)
"""A line that leaves a value to come, before a line with a gutter."""

_LINES_AFTER = 24


class Bare(NamedTuple):
    data: bytes
    lines: list[tuple[int, int]]
    """Where each of its lines starts and ends in the text that it was taken from."""

    def placed(self, spans: Iterable[Span]) -> Iterator[Span]:
        """Those that lie within one line, at their places in the original."""
        offsets = [0, *accumulate(end - start + 1 for start, end in self.lines)]
        for span in spans:
            line = bisect_right(offsets, span.start) - 1
            if span.end < offsets[line + 1]:
                shift = self.lines[line][0] - offsets[line]
                yield span._replace(start=span.start + shift, end=span.end + shift)


def bare_stretches(data: bytes, cues: Iterable[int]) -> Iterator[Bare]:
    """The lines from each cue on. A diff gives its old side and its new side."""
    is_diff = data.startswith((b"*** ", b"@@")) or b"\n@@" in data
    line = compiled(rf"(?m)^{LINE_NUMBER}?(.*)")
    for start, end in _stretches(data, cues):
        lines = [found.span(1) for found in line.finditer(data, start, end)]
        signs = [data[first : first + 1] for first, _ in lines]
        sides = [lines]
        # A dash alone is more likely an item of a list.
        if b"+" in signs or (is_diff and b"-" in signs):
            unsigned = [
                (at + (sign in (b"+", b"-", b" ")), to) for (at, to), sign in zip(lines, signs, strict=True)
            ]
            sides += [
                [one for one, sign in zip(unsigned, signs, strict=True) if sign != other]
                for other in (b"+", b"-")
            ]
        for side in sides:
            bare = b"\n".join([data[first:last] for first, last in side])
            if len(bare) < end - start:
                yield Bare(bare, side)


def _stretches(data: bytes, cues: Iterable[int]) -> list[tuple[int, int]]:
    """Joined where they overlap, so that no line is judged twice."""
    stretches: list[tuple[int, int]] = []
    following = compiled(rf".*(?:\n.*){{0,{_LINES_AFTER}}}")
    for position in cues:
        start = data.rfind(b"\n", 0, position) + 1
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        lines = following.match(data, position)
        stretches.append((start, lines.end() if lines else position))
    return stretches
