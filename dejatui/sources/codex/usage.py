"""Codex's token counts, which it reports as running totals."""

from typing import Any

from dejatui.model import Tokens
from dejatui.sources.values import as_count

FIELDS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class Usage:
    """Totals come with every request, so they are shared out only when the model changes."""

    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self._settled: dict[str, list[int]] = state["settled"] if state else {}
        self._base: list[int] = state["base"] if state else [0, 0, 0, 0]
        """The totals up to which tokens are settled or belong to another thread."""
        self._latest: object = dict(zip(FIELDS, state["latest"], strict=True)) if state else {}
        self._input: int | None = state["input"] if state else None
        self._model: str = state["model"] if state else "unknown"

    @property
    def started(self) -> bool:
        return self._input is not None

    def state(self) -> dict[str, Any]:
        latest = _counts(self._latest)
        return {
            "settled": self._settled,
            "base": self._base,
            "latest": latest,
            "input": self._input,
            "model": self._model,
        }

    def report(self, totals: dict[str, Any], model: str) -> None:
        count = as_count(totals.get("input_tokens"))
        restarted = count < (self._input or 0)
        if restarted or model != self._model:
            self._settled = self._all()
            self._base = [0, 0, 0, 0] if restarted else _counts(self._latest)
            self._model = model
        self._latest, self._input = totals, count

    def inherit(self, totals: dict[str, Any], own: object = None) -> None:
        """Takes `totals` as spent by another thread, but for the part that is `own`."""
        self._settled = self._all()
        self._base = _less(_counts(totals), _counts(own))
        self._latest, self._input = dict(zip(FIELDS, self._base, strict=True)), self._base[0]

    def by_model(self) -> dict[str, Tokens]:
        return {
            model: Tokens(max(whole_input - read - written, 0), output, read, written)
            for model, (whole_input, output, read, written) in self._all().items()
        }

    def _all(self) -> dict[str, list[int]]:
        spent = _less(_counts(self._latest), self._base)
        if not any(spent):
            return self._settled
        earlier = self._settled.get(self._model, [0, 0, 0, 0])
        return self._settled | {self._model: [a + b for a, b in zip(earlier, spent, strict=True)]}


def _counts(usage: object) -> list[int]:
    return [as_count(usage.get(field)) if type(usage) is dict else 0 for field in FIELDS]


def _less(counts: list[int], part: list[int]) -> list[int]:
    return [max(a - b, 0) for a, b in zip(counts, part, strict=True)]
