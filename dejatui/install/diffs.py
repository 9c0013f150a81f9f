"""A change as a diff that is safe to print. Configs hold keys, and may be one line of many megabytes."""

import difflib
import re
from collections.abc import Callable
from itertools import takewhile
from os.path import commonprefix

from dejatui.install.changes import Change
from dejatui.text.labels import home_label

_CONTEXT_LINES = 2
_LONGEST_LINE = 2000


def diff_of(change: Change, mask: Callable[[str], str]) -> list[str]:
    if change.before == change.after:
        return []
    before, after = (
        text.removesuffix("\n").split("\n") if text else [] for text in (change.before, change.after)
    )
    label = home_label(change.path)
    lines = [f"--- {label}", f"+++ {label}", *_hunks(before, after)]
    masked = mask("\n".join(line.rstrip("\r") for line in lines)).split("\n")
    long = [line[1:] for line in masked if len(line) > _LONGEST_LINE and line[0] in "+-"]
    start = max(0, len(commonprefix(long)) - 80) if len(long) > 1 else 0  # noqa: RUF071
    return [_cut(line, start) for line in masked]


def _hunks(before: list[str], after: list[str]) -> list[str]:
    """The ends that are the same are set aside first: difflib takes half a minute over a long config."""
    head = _same_lines(before, after)
    tail = max(0, _same_lines(before[head:][::-1], after[head:][::-1]) - _CONTEXT_LINES)
    head = max(0, head - _CONTEXT_LINES)
    old, new = (lines[head : len(lines) - tail] for lines in (before, after))
    return [
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line) if line[0] == "@" else line
        for line in list(difflib.unified_diff(old, new, n=_CONTEXT_LINES, lineterm=""))[2:]
    ]


def _same_lines(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def _cut(line: str, start: int) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    if line[0] == " ":
        return line[:80] + "…"
    end = 1 + start + _LONGEST_LINE
    return line[0] + "…" * bool(start) + line[1 + start : end] + "…" * (end < len(line))
