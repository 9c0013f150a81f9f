"""Where a value that was recognised in one place stands again, with nothing to say what it is."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dejatui.text import secret_values as values
from dejatui.text.secret_spans import Span, compiled

_SHORTEST = 7
_LONGEST_PATH = 1024


def repeats(data: bytes, kind: str, value: str, in_edit: bool) -> Iterator[Span]:
    """The more it is like a word, the more it has to stand alone, since `postgres` is a password too."""
    sought, end = value.encode(), 0
    while (start := data.find(sought, end)) >= 0:
        end = start + len(sought)
        before, after = data[max(0, start - _LONGEST_PATH) : start], data[end : end + 2]
        line = before.rpartition(b"\n")[2]
        if line.startswith(b"*** "):  # names an edit's file, by which the edit is found again
            continue
        is_whole_change = in_edit and compiled(r"""[+-]["']?\0["']?(?:\n|$)""").match(line + b"\0" + after)
        if is_whole_change or _is_random(value) or (_is_unusual(value) and _stands_alone(line[-2:], after)):
            yield Span(kind, start, end)


@lru_cache(1024)
def _is_random(value: str) -> bool:
    return values.is_generated(value[:256])


@lru_cache(1024)
def _is_unusual(value: str) -> bool:
    """Letters with a digit or a symbol that names do not have."""
    has_both = re.search(r"[^\W\d_]", value) and re.search(r"[\d!@#$%^&*+?~]", value)
    return len(value) >= _SHORTEST and bool(has_both)


def _stands_alone(before: bytes, after: bytes) -> bool:
    """And is no part of a name or a path."""
    joined = compiled(r"(?:(?<!\\)\w|/|\w[.-])\Z").search(before) or compiled(r"[\w/]|[.-]\w").match(after)
    return not joined
