"""Pairs the calls that the panel showed with the model's own record of them."""

from collections import defaultdict, deque

from dejatui.sources.copilot_vscode.tools import is_same_tool
from dejatui.sources.values import Record, as_text


class UnshownCalls:
    def __init__(self, calls: list[Record]) -> None:
        self._calls = {place: call for place, call in enumerate(calls) if call}
        self._by_id: dict[str, deque[int]] = defaultdict(deque)
        self._by_name: dict[str, deque[int]] = defaultdict(deque)
        for place, call in self._calls.items():
            self._by_id[as_text(call.get("id")).partition("__vscode")[0]].append(place)
            self._by_name[as_text(call.get("name"))].append(place)

    def take(self, shown_id: str, tool: str) -> Record | None:
        """The first call with this id, or else the first of this tool."""
        places = self._first(self._by_id[shown_id]) or [
            place
            for name, queue in self._by_name.items()
            if is_same_tool(tool, name)
            for place in self._first(queue)
        ]
        return self._calls.pop(min(places)) if places else None

    def remaining(self) -> list[Record]:
        return list(self._calls.values())

    def _first(self, queue: deque[int]) -> list[int]:
        while queue and queue[0] not in self._calls:
            queue.popleft()
        return [queue[0]] if queue else []
