"""Prompts typed while Claude Code was busy, of which some versions record only the queueing."""

from typing import Any

from dejatui.sources.base import StartOver
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, text_parts

MAX_QUEUED = 32
NOT_PROMPTS = ("<", "{", "/")
"""Notifications pass through the queue too, and slash commands wait in it for the end of the turn."""

Prompt = tuple[int | None, str]
"""Its time and its text."""


class Queue:
    """A cursor keeps no text, so a prompt from an earlier read is held as None."""

    def __init__(self, state: dict[str, Any] | None) -> None:
        self._waiting: list[Prompt | None] = [None] * state["waiting"] if state else []
        self.delivered: list[Prompt | None] = [None] * state["delivered"] if state else []
        """Given to the model in the middle of a turn, since its last reply."""

    def state(self) -> dict[str, Any]:
        return {"waiting": len(self._waiting), "delivered": len(self.delivered)}

    def feed(self, record: Record) -> None:
        operation = record.get("operation")
        if operation == "enqueue":
            text = "\n".join(text_parts(record.get("content"))).strip()
            if text and not text.startswith(NOT_PROMPTS):
                self._waiting = [*self._waiting[-MAX_QUEUED:], (parse_time(record.get("timestamp")), text)]
            return
        # Any other way out leads to a record of its own, or back to the input box.
        if operation == "remove":
            self.delivered = (self.delivered + self._waiting)[-MAX_QUEUED:]
        self._waiting = []

    def take(self) -> list[Prompt]:
        if None in self.delivered:
            raise StartOver
        prompts, self.delivered = list(filter(None, self.delivered)), []
        return prompts

    def clear(self) -> None:
        """For when a prompt was recorded in its own right, which shows that all of them are."""
        self._waiting, self.delivered = [], []
