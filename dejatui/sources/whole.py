"""Batches for a session that is always read from its start."""

from collections.abc import Iterator

from dejatui.sources.base import Batch, Cursor, Facts
from dejatui.sources.recorder import Recorder

BATCH_CHARACTERS = 4 << 20


def whole_batches(recorder: Recorder, facts: Facts, skipped: int = 0) -> Iterator[Batch]:
    """All that was recorded, in at least one batch. `skipped` counts the damaged pieces that were lost."""
    cursor = Cursor(0, "", skipped, {})
    for withdraw_from, messages in recorder.take():
        start = size = 0
        for end, message in enumerate(messages):
            if size >= BATCH_CHARACTERS:
                yield Batch(facts, messages[start:end], cursor, withdraw_from)
                start, size, withdraw_from = end, 0, None
            size += len(message.text)
        yield Batch(facts, messages[start:], cursor, withdraw_from)
