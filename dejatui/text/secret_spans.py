"""What a redaction rule is, and what it finds."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

# Escaped JSON puts any number of backslashes before a quote.
QUOTE = r"""(?:\\*["'`])"""
# What may stand before a word: a letter or digit only if it ends an escape, as in `\n` and `%20`.
WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|\\u00[0-9a-fA-F]{2}|%(?:25)?[0-9A-Fa-f]{2})"
# A line's number as `cat -n`, `grep -n` and agents' own readers write it, or the mark of a quotation.
LINE_NUMBER = r"(?: *L?\d+(?:→|\t|: ?| ?(?:\||│) ?| )|\d+-|[\w-]*[./][\w./-]*[:-]\d+[:-]|> )"


class Span(NamedTuple):
    kind: str
    start: int  # in bytes
    end: int
    canonical: str | None = None  # the secret, where the text lays it out with other characters


class Rule(NamedTuple):
    """`read(data, position)` is called with the start of each match of `cue`, an re2 pattern.

    Every cue is compiled at start-up and every match costs a call, so a cue is short, and rare in code.
    A reader that finds nothing must have looked a bounded distance, or time is no longer linear.
    """

    cue: str
    read: Callable[[bytes, int], Iterable[Span]]


@cache
def compiled(source: str) -> re.Pattern[bytes]:
    """A pattern over UTF-8 bytes, compiled on first use since a process needs few of them."""
    return re.compile(source.encode())
