"""Collects a parser's messages: numbers them, gives calls their shared kinds, and pairs results."""

from collections.abc import Iterable
from typing import Any

from dejatui.model import FileEvent, Message, Role
from dejatui.sources.patches import Change, lay_out
from dejatui.sources.values import render

MAX_OPEN_CALLS = 256
"""Interrupted calls are never answered, so the oldest must be let go."""

Call = tuple[int, Role]
"""A call's position and kind."""

Stretch = tuple[int | None, list[Message]]
"""Messages, after the position of the rewind that came before them, if one did."""

# Calling a named tuple goes through a Python function, which shows at this rate of messages.
_new = tuple.__new__


class Recorder:
    def __init__(self, state: dict[str, Any] | None = None) -> None:
        self.position: int = state["position"] if state else 0
        """That of the next message."""
        self.open_calls: dict[str, Call] = state["open_calls"] if state else {}
        self.time: int | None = None
        self.replayed = False
        """The parser sets these two for each record, and they apply to all that it holds."""
        self._messages: list[Message] = []
        self._stretches: list[Stretch] = [(None, self._messages)]

    def state(self) -> dict[str, Any]:
        return {"position": self.position, "open_calls": self.open_calls}

    def take(self) -> list[Stretch]:
        """What was recorded since the last call, split at rewinds."""
        taken = self._stretches
        self._messages = []
        self._stretches = [(None, self._messages)]
        return taken

    def say(self, role: Role, text: str) -> None:
        if text and not text.isspace():
            fields = (role, text, self.time, self.replayed, "", "", (), None, None, None, "")
            self._messages.append(_new(Message, fields))
            self.position += 1

    def call(self, role: Role, tool: str, call_id: str, text: str, files: tuple[FileEvent, ...] = ()) -> int:
        position = self.position
        fields = (role, text, self.time, self.replayed, tool, call_id, files, None, None, None, "")
        self._messages.append(_new(Message, fields))
        self.position = position + 1
        if call_id:
            calls = self.open_calls
            calls[call_id] = (position, role)
            if len(calls) > MAX_OPEN_CALLS:
                del calls[next(iter(calls))]
        return position

    def command(self, tool: str, call_id: str, line: str) -> int:
        return self.call("command", tool, call_id, line)

    def edit(self, tool: str, call_id: str, changes: Iterable[Change]) -> int:
        text, files = lay_out(changes)
        return self.call("edit", tool, call_id, text, files)

    def read(self, tool: str, call_id: str, path: str, options: object = None) -> int:
        text = f"{tool} {path}\n{render(options)}" if options else f"{tool} {path}"
        return self.call("tool", tool, call_id, text, (_new(FileEvent, ("read", path, 0, 0, None)),))

    def other(self, tool: str, call_id: str, arguments: object) -> int:
        name, shown = tool.strip() or "tool", render(arguments)
        return self.call("tool", tool, call_id, f"{name} {shown}" if shown else name)

    def kind_of(self, call_id: str) -> Role | None:
        """That of a call which is still open."""
        call = self.open_calls.get(call_id)
        return call[1] if call else None

    def close(self, call_id: str) -> Call | tuple[None, None]:
        """The call that a result answers, which is then no longer open."""
        return self.open_calls.pop(call_id, (None, None))

    def result(
        self,
        answers: int | None,
        text: str,
        ok: bool | None = None,
        exit_code: int | None = None,
        files: tuple[FileEvent, ...] = (),
        patch: str = "",
    ) -> None:
        if answers is not None or text.strip():
            fields = ("output", text, self.time, self.replayed, "", "", files, answers, ok, exit_code, patch)
            self._messages.append(_new(Message, fields))
            self.position += 1

    def withdraw(self, position: int) -> None:
        """Takes back the messages from `position` on."""
        if position < self.position:
            self.position = position
            self.open_calls = {key: call for key, call in self.open_calls.items() if call[0] < position}
            self._messages = []
            self._stretches.append((position, self._messages))
