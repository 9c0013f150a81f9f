"""Sums of tokens by model."""

from dejatui.model import Tokens
from dejatui.sources.values import as_count, as_record, as_text


class TokenSums:
    def __init__(self, state: dict[str, list[int]] | None = None) -> None:
        self._totals = state or {}

    def state(self) -> dict[str, list[int]]:
        return self._totals

    def add(
        self,
        model: object,
        input: object = 0,
        output: object = 0,
        cache_read: object = 0,
        cache_write: object = 0,
        *,
        input_has_cache: bool = False,
    ) -> None:
        """Takes values as they were decoded. Any that is not a count adds nothing."""
        counts = [as_count(count) for count in (input, output, cache_read, cache_write)]
        if input_has_cache:
            counts[0] = max(counts[0] - counts[2] - counts[3], 0)
        if any(counts):
            totals = self._totals.setdefault(as_text(model) or "unknown", [0, 0, 0, 0])
            for place, count in enumerate(counts):
                totals[place] += count

    def add_fields(
        self, model: object, usage: object, fields: tuple[str, ...], *, input_has_cache: bool = False
    ) -> None:
        """`fields` are the keys of `usage` that hold input, output, cache reads and cache writes."""
        self.add(model, *map(as_record(usage).get, fields), input_has_cache=input_has_cache)

    def by_model(self) -> dict[str, Tokens]:
        return {model: Tokens(*counts) for model, counts in self._totals.items()}
