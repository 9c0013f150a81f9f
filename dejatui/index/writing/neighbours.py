"""Cleaning a transcript so that a secret is masked in the messages around it, wherever a reading stops."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from dejatui.index.clean import REACH, Cleaner, Clue, Found, with_repeats_masked
from dejatui.index.writing.reading import batches_of, contained
from dejatui.model import Message
from dejatui.sources.base import Batch, Cursor, StartOver
from dejatui.sources.stamps import Source

_CONTEXT = 2 * REACH
"""The messages that a new value can reach, and those whose values have reached them."""


class Cleaned(NamedTuple):
    batch: Batch
    found: list[Found]
    bookmark: bytes
    """What to go on from after this batch."""


class _Bookmark(NamedTuple):
    """It holds no value, so those of the last messages are read from the source again when they matter.

    Messages are counted as they were read, whatever a rewind did to their positions.
    """

    cursor: Any = None
    read: int = 0
    last_clue: int = -_CONTEXT
    earlier: Any = ((0, None), (0, None))
    """Two counts with their cursors, of which the first is far enough back to read the context from."""

    @classmethod
    def loaded(cls, stored: bytes) -> "_Bookmark":
        *cursor, read, last_clue, earlier = orjson.loads(stored)
        return cls(cursor, read, last_clue, earlier)

    def dumped(self) -> bytes:
        """The offset comes first, where the estimate of a backlog looks for it."""
        return orjson.dumps([*self.cursor, *self[1:]])

    def after(self, cursor: Cursor, count: int, clues: list[Clue]) -> "_Bookmark":
        earlier = self.earlier
        if self.read - earlier[1][0] >= _CONTEXT and self.cursor[1]:
            earlier = earlier[1], (self.read, self.cursor)
        return _Bookmark(tuple(cursor), self.read + count, clues[-1][0] if clues else self.last_clue, earlier)


def cleaned_batches(source: Source, cleaner: Cleaner, bookmark: bytes | None) -> Iterator[Cleaned]:
    """Raises `StartOver` also when a new value stands in a message that was stored before it was known."""
    mark = resumed = _Bookmark.loaded(bookmark) if bookmark else _Bookmark()
    lacks_context = resumed.read > 0
    clues: list[Clue] = []
    waiting: deque[tuple[int, Cleaned]] = deque()
    stored: list[Message] = []

    def finished() -> Cleaned:
        first, (batch, found, own) = waiting.popleft()
        messages, found = with_repeats_masked(batch.messages, found, clues, first)
        clues[:] = [clue for clue in clues if clue[0] >= first - _CONTEXT]
        return Cleaned(batch._replace(messages=messages), found, own)

    for batch in batches_of(source, mark.cursor and Cursor(*mark.cursor)):
        with contained(source):
            messages, found = cleaner.each_alone(batch.messages)
            new, first = cleaner.clues(found, mark.read), mark.read
            mark = mark.after(
                batch.cursor._replace(state=cleaner.state(batch.cursor.state)), len(messages), new
            )
            waiting.append((first, Cleaned(batch._replace(messages=messages), found, mark.dumped())))
        reaches_back = bool(new) and new[0][0] < resumed.read + REACH
        if lacks_context and (reaches_back or (messages and resumed.last_clue >= resumed.read - REACH)):
            lacks_context = False
            stored, clues[:0] = _context(source, cleaner, resumed)
        if reaches_back and _masked_by(clues + new, stored, resumed) != _masked_by(clues, stored, resumed):
            raise StartOver
        clues += new
        while len(waiting) > 1 and mark.read - waiting[1][0] >= REACH:
            yield finished()
    while waiting:
        yield finished()


def _context(source: Source, cleaner: Cleaner, mark: _Bookmark) -> tuple[list[Message], list[Clue]]:
    """The last stored messages that a new value can reach, and the values known around them."""
    read, cursor = mark.earlier[0]
    last: deque[Message] = deque(maxlen=_CONTEXT)
    for batch in batches_of(source, cursor and Cursor(*cursor)):
        last += batch.messages[: mark.read - read]
        read += len(batch.messages)
        if read >= mark.read:
            break
    with contained(source):
        messages, found = cleaner.each_alone(list(last))
    return messages[-REACH:], cleaner.clues(found, mark.read - len(last))


def _masked_by(clues: list[Clue], stored: list[Message], mark: _Bookmark) -> list[Message]:
    return with_repeats_masked(stored, [], clues, mark.read - len(stored))[0]
