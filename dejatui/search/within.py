"""Finding things inside one session. What takes `is_cancelled` reads all of it, and belongs on a thread."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from dejatui.errors import Cancelled
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.model import Session
from dejatui.search.matchers import Matcher, Substrings, places
from dejatui.text.fold import Span, fold
from dejatui.text.sanitise import sanitise


class Outline(NamedTuple):
    prompts: list[int]
    """The positions of what the user said, in order."""
    calls: dict[int, int]
    """By the position of a result, that of its call."""


class _Literal(Substrings):
    """Marks even a letter or two inside words, as a pager does."""

    def _find(self, folded: str, needle: str, most: int | None) -> list[Span]:
        return places(folded, needle, most)


def outline(library: Library, session: Session, is_cancelled: Callable[[], bool]) -> Outline:
    found = Outline([], {})
    for position, message in library.transcript(session.number).between():
        if is_cancelled():
            raise Cancelled
        if message.role == "user":
            found.prompts.append(position)
        elif message.answers is not None:
            found.calls[position] = message.answers
    return found


def literal(text: str) -> Matcher:
    """Finds the text as typed, spaces included, ignoring case and accents."""
    needle = fold(sanitise(text))
    return _Literal([needle]) if needle else Matcher()


def messages_holding(
    library: Library, session: Session, matcher: Matcher, is_cancelled: Callable[[], bool]
) -> list[int]:
    """Their positions in order, replayed and withdrawn messages included."""
    positions = []
    for position, part in library.parts(session.number).between():
        if is_cancelled():
            raise Cancelled
        if matcher.holds(blocks.text_of(part)):
            positions.append(position)
    return positions


def replayed_count(library: Library, session: Session) -> int:
    """How many messages a fork copied from its parent. They come first, so a few reads find their end."""
    parts = library.parts(session.number)

    def is_own(position: int) -> bool:
        part = parts.get(position)
        return part is None or not blocks.is_replayed(part)

    return 0 if is_own(0) else bisect_left(range(session.messages), True, key=is_own)
