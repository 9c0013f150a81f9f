"""A change as a diff that is safe to print. Configs hold keys, and may be one line of many megabytes."""

import difflib
from collections.abc import Callable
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
    lines = list(difflib.unified_diff(before, after, label, label, n=_CONTEXT_LINES, lineterm=""))
    masked = mask("\n".join(line.rstrip("\r") for line in lines)).split("\n")
    long = [line[1:] for line in masked if len(line) > _LONGEST_LINE and line[0] in "+-"]
    start = max(0, len(commonprefix(long)) - 80) if len(long) > 1 else 0  # noqa: RUF071
    return [_cut(line, start) for line in masked]


def _cut(line: str, start: int) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    if line[0] == " ":
        return line[:80] + "…"
    end = 1 + start + _LONGEST_LINE
    return line[0] + "…" * bool(start) + line[1 + start : end] + "…" * (end < len(line))
