"""Joins speech that an agent logs in pieces."""

from typing import Any

from dejatui.model import FileEvent, Role
from dejatui.sources.base import StartOver
from dejatui.sources.recorder import Recorder, Stretch
from dejatui.sources.values import digest


class ChunkRecorder(Recorder):
    """Neighbouring chunks with one role and key make a message. Any other message ends the run."""

    def __init__(self, state: dict[str, Any] | None = None) -> None:
        super().__init__(state)
        self._run: int | None = state["run"] if state else None
        self._role: Role = "assistant"
        self._pieces: list[str] = []
        self._opening: tuple[int, int | None, bool] = (0, None, False)
        """The run's position, its time, and whether it was replayed."""
        self._unsaid = False

    def state(self) -> dict[str, Any]:
        return super().state() | {"run": self._run}

    def chunk(self, role: Role, key: str, text: str) -> None:
        if not text:
            return
        run = digest(f"{role} {key}")
        if run != self._run:
            self.end_run()
            self._run, self._role, self._opening = run, role, (self.position, self.time, self.replayed)
        elif not self._pieces:
            # Its first pieces were in an earlier read, and a cursor keeps no text.
            raise StartOver
        elif not self._unsaid:
            super().withdraw(self._opening[0])
        self._pieces.append(text)
        self._unsaid = True

    def end_run(self) -> None:
        if self._run is not None:
            self._say_run()
            self._run, self._pieces = None, []

    def _say_run(self) -> None:
        if self._unsaid:
            current = self.time, self.replayed
            _, self.time, self.replayed = self._opening
            super().say(self._role, "".join(self._pieces).strip())
            self.time, self.replayed = current
            self._unsaid = False

    def take(self) -> list[Stretch]:
        """A log can stop in the middle of a run for good, so what there is of it is given out."""
        self._say_run()
        return super().take()

    def say(self, role: Role, text: str) -> None:
        if text:
            self.end_run()
            super().say(role, text)

    def call(self, role: Role, tool: str, call_id: str, text: str, files: tuple[FileEvent, ...] = ()) -> int:
        self.end_run()
        return super().call(role, tool, call_id, text, files)

    def result(
        self,
        answers: int | None,
        text: str,
        ok: bool | None = None,
        exit_code: int | None = None,
        files: tuple[FileEvent, ...] = (),
        patch: str = "",
    ) -> None:
        self.end_run()
        super().result(answers, text, ok, exit_code, files, patch)

    def withdraw(self, position: int) -> None:
        self.end_run()
        super().withdraw(position)
