"""Prompts typed while Claude Code was busy, of which some versions record only the queueing."""

from typing import Any

from dejatui.sources.base import StartOver
from dejatui.sources.claude.prompts import without_reminders
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_list, digest, text_parts

MAX_QUEUED = 32
NOT_PROMPTS = ("<", "{", "/")
"""Notifications pass through the queue too, and slash commands wait in it for the end of the turn."""
DELIVERIES = (None, "absorbed_mid_turn", "delivered_to_agent")
"""The reasons for a removal that mean that a model got the prompt. Older versions give none."""

Prompt = tuple[int | None, str]
"""Its time and its text."""


class Queue:
    """Prompts are known by their digests, since a cursor keeps no text."""

    def __init__(self, state: dict[str, Any] | None) -> None:
        state = state or {}
        self._waiting: list[int] = as_list(state.get("waiting"))
        self.delivered: list[int] = as_list(state.get("delivered"))
        """Given to the model in the middle of a turn, since its last reply."""
        self.shown: list[int] = as_list(state.get("shown"))
        """Taken from here, though a record of their own may yet come."""
        self._dequeued = bool(state.get("dequeued"))
        self._prompts: dict[int, Prompt] = {}
        """Those of this read."""

    def state(self) -> dict[str, Any]:
        lists = {"waiting": self._waiting, "delivered": self.delivered, "shown": self.shown}
        return lists | {"dequeued": self._dequeued}

    def feed(self, record: Record) -> None:
        operation = record.get("operation")
        text = "\n".join(map(without_reminders, text_parts(record.get("content")))).strip()
        if operation == "enqueue":
            if text and not text.startswith(NOT_PROMPTS):
                self._add(parse_time(record.get("timestamp")), text)
        elif operation == "popAll":
            self._waiting = []
        elif operation == "dequeue":
            self._waiting, self._dequeued = self._waiting[1:], True
        else:
            # Each record is for one entry. Prompts leave before notices, and are taken back newest first.
            named = [digest(text)] if text else self._waiting
            if named and (key := named[-1 if operation == "popOne" else 0]) in self._waiting:
                self._waiting.remove(key)
                if operation == "remove" and record.get("reason") in DELIVERIES:
                    self.delivered = [*self.delivered[-MAX_QUEUED:], key]

    def _add(self, time: int | None, text: str) -> None:
        key = digest(text)
        self._waiting = [*self._waiting[-MAX_QUEUED:], key]
        self.shown = [other for other in self.shown if other != key]
        held = self._prompts | {key: (time, text)}
        self._prompts = {one: held[one] for one in self._waiting + self.delivered if one in held}

    def take(self) -> list[Prompt]:
        keys, self.delivered = self.delivered, []
        if any(key not in self._prompts for key in keys):
            raise StartOver
        self.shown = (self.shown + [key for key in keys if key not in self._waiting])[-MAX_QUEUED:]
        return [self._prompts[key] for key in keys]

    def start_turn(self, typed: bool) -> None:
        """A prompt that did not come by the queue shows it to be empty: a cancel may leave no record."""
        if typed and not self._dequeued:
            self._waiting, self.shown = [], []
        self._dequeued = False

    def clear(self) -> None:
        """For when a prompt was recorded in its own right, which shows that all of them are."""
        self._waiting, self.delivered = [], []
