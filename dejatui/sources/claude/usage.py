"""Claude Code's token counts, which each line of a reply repeats."""

from operator import sub
from typing import Any

from dejatui.model import Tokens
from dejatui.sources.values import MAX_COUNT, Record, as_count

RECENT_REPLIES = 16
"""Inline subagents interleave their replies, so a reply's lines are not always adjacent."""


class Usage:
    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self._totals: dict[str, list[int]] = state["totals"] if state else {}
        self._recent: dict[str, tuple[int, ...]] = state["recent"] if state else {}

    def state(self) -> dict[str, Any]:
        return {"totals": self._totals, "recent": self._recent}

    def by_model(self) -> dict[str, Tokens]:
        return {model: Tokens(*counts) for model, counts in self._totals.items() if any(counts)}

    def add(self, model: str, reply_id: object, usage: Record) -> None:
        fresh, output = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        read, written = usage.get("cache_read_input_tokens", 0), usage.get("cache_creation_input_tokens", 0)
        try:
            # One test for all four: `|` refuses other types, and keeps any sign or high bit.
            sane = 0 <= fresh | output | read | written < MAX_COUNT
        except TypeError:
            sane = False
        if not sane:
            fresh, output, read, written = map(as_count, (fresh, output, read, written))
        if type(reply_id) is str:
            recent = self._recent
            counts: tuple[int, ...] = (fresh, output, read, written)
            if (counted := recent.get(reply_id)) is not None:
                counts = tuple(map(max, counts, counted))
                fresh, output, read, written = map(sub, counts, counted)
            elif len(recent) >= 2 * RECENT_REPLIES:
                recent = self._recent = dict(list(recent.items())[RECENT_REPLIES:])
            recent[reply_id] = counts
        totals = self._totals.get(model) or self._totals.setdefault(model, [0, 0, 0, 0])
        totals[0] += fresh
        totals[1] += output
        totals[2] += read
        totals[3] += written
