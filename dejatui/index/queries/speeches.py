"""Walking a transcript's prompts and replies, a block at a time."""

from collections.abc import Callable, Iterator

from dejatui.index import blocks
from dejatui.index.transcript import Item, Stored
from dejatui.model import WITHDRAWN

_SPEAKERS = blocks.marks_of("user", "assistant")


def speeches(
    messages: Stored[Item], positions: range, part_of: Callable[[Item], bytes], most_blocks: int = WITHDRAWN
) -> Iterator[tuple[int, bytes]]:
    """With their positions, which may run backwards. It stops at either end of the transcript."""
    for _ in range(most_blocks):
        first, items = messages.block_at(positions[0]) if positions else (0, [])
        if not items:
            return
        inside = first + len(items) - positions[0] if positions.step > 0 else positions[0] - first + 1
        for position in positions[:inside]:
            part = part_of(items[position - first])
            if part[0] in _SPEAKERS:
                yield position, part
        positions = positions[inside:]
