"""Copilot CLI's tokens: a record for each request, or else output with each reply and the rest at exit."""

from typing import Any

from dejatui.model import Tokens
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_record

FIELDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class Usage:
    def __init__(self, state: dict[str, Any] | None) -> None:
        self._settled = TokenSums(state and state["settled"])
        self._last_exit: dict[str, list[int]] = state["last_exit"] if state else {}
        self._output_since: dict[str, int] = state["output_since"] if state else {}
        self._itemised: bool = state["itemised"] if state else False
        """This run records each request, so its other accounts add nothing."""

    def state(self) -> dict[str, Any]:
        return {
            "settled": self._settled.state(),
            "last_exit": self._last_exit,
            "output_since": self._output_since,
            "itemised": self._itemised,
        }

    def add_request(self, usage: Record, replayed: bool) -> None:
        self._itemised, self._output_since = True, {}
        if not replayed:
            self._settled.add_fields(usage.get("model"), usage, FIELDS, input_has_cache=True)

    def add_reply(self, model: str, output: object) -> None:
        if not self._itemised:
            self._output_since[model] = self._output_since.get(model, 0) + as_count(output)

    def add_exit(self, metrics: Record, replayed: bool) -> None:
        for model, metric in metrics.items():
            counts = [as_count(as_record(as_record(metric).get("usage")).get(field)) for field in FIELDS]
            before, output = self._last_exit.get(model, [0] * 4), self._output_since.pop(model, 0)
            gained = [now - then for now, then in zip(counts, before, strict=True)]
            # A resumed run may count on or start from zero. The replies' own counts tell which.
            nearer = abs(gained[1] - output) < abs(counts[1] - output)
            counted_on = min(gained) >= 0 and (nearer if output else not any(gained))
            if not (self._itemised or replayed):
                self._settled.add(model, *(gained if counted_on else counts), input_has_cache=True)
            self._last_exit[model] = counts
        self._itemised = False

    def by_model(self) -> dict[str, Tokens]:
        totals = self._settled.by_model()
        for model, output in self._output_since.items():
            if output:
                settled = totals.get(model, Tokens())
                totals[model] = settled._replace(output=settled.output + output)
        return totals
