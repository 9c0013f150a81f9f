"""Cutting a message into the passages that are embedded."""

from collections.abc import Iterator

PASSAGE_CHARACTERS = 700
MOST_PASSAGES = 12
"""What goes on longer is mostly a pasted log or file."""
_FEWEST_BYTES = 5
"""An "ok" or an emoji says nothing, and lies near any nonsense."""


def passages_of(text: str) -> Iterator[tuple[int, str]]:
    """Each with where it starts."""
    start = 0
    for _ in range(MOST_PASSAGES):
        end = _end_of_passage(text, start)
        if len((passage := text[start:end].strip()).encode()) >= _FEWEST_BYTES:
            yield start, passage
        start = end


def _end_of_passage(text: str, start: int) -> int:
    limit = start + PASSAGE_CHARACTERS
    if limit >= len(text):
        return len(text)
    for gap in ("\n\n", "\n", ". ", "。", " "):
        if (at := text.rfind(gap, start + PASSAGE_CHARACTERS // 2, limit)) >= 0:
            return at + len(gap)
    return limit
