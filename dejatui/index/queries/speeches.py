"""Walking a transcript's prompts and replies, a block at a time."""

from collections.abc import Callable, Iterator

from dejatui.index import blocks
from dejatui.index.transcript import Item, Stored
from dejatui.model import REFUSAL_NOTICE, WITHDRAWN

_SPEAKERS = blocks.marks_of("user", "assistant")
_REFUSED, _SAID = map(str.encode, REFUSAL_NOTICE)
_THOUGHTS_PER_MESSAGE = 2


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


def reach_of(messages: int) -> int:
    """How many positions so many messages may take, with the thinking between them."""
    return messages * (1 + _THOUGHTS_PER_MESSAGE)


def thinking_aside(parts: Stored[bytes], start: int, most: int) -> Iterator[tuple[int, bytes]]:
    """So many messages from `start` on. Thinking is not counted, as each call may bring some."""
    for position in range(start, start + reach_of(most)):
        if not most or (part := parts.get(position)) is None:
            return
        if blocks.role_of(part) != "thinking":
            most -= 1
            yield position, part


def is_said_in_refusing(messages: Stored[Item], position: int, part_of: Callable[[Item], bytes]) -> bool:
    """Whether this is what the user typed on refusing a call, which steers a turn and does not begin one."""
    before = messages.get(position - 1) if position > 0 else None
    notice = part_of(before) if before else b""
    if not notice.startswith(_REFUSED, 1) or blocks.role_of(notice) != "output":
        return False
    own = messages.get(position)
    return notice.partition(b"\n")[0].endswith(_SAID) and bool(own and blocks.role_of(part_of(own)) == "user")
