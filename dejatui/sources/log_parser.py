"""What the parsers of append-only logs have in common: a conversation that can stop and continue."""

from typing import Any

from dejatui.sources.conversation import Conversation
from dejatui.sources.recorder import Recorder
from dejatui.sources.remembering import Remembering
from dejatui.sources.tags import split_tagged
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import as_text

REMINDER = "system-reminder"


class LogParser(Conversation, Remembering):
    """With `feed` and `facts`, a subclass is a `jsonl.Parser`."""

    REMEMBERED: tuple[str, ...] = ("folder", "model", "newer_format")
    """A subclass gives those that it adds their first values before calling `__init__`."""
    CONTEXT_TAGS: tuple[str, ...] = ()
    """Tags that the agent puts in front of typed text."""

    def __init__(self, state: dict[str, Any] | None, recorder: Recorder | None = None) -> None:
        super().__init__(recorder or Recorder(state and state["recorder"]))
        self.tokens = TokenSums(state and state["tokens"])
        self.model: str | None = None
        self.newer_format = False
        self.restore(state)

    def state(self) -> dict[str, Any]:
        return self.remembered() | {"recorder": self.recorder.state(), "tokens": self.tokens.state()}

    def use_model(self, name: object) -> None:
        self.model = as_text(name) or self.model

    def spend(self, model: object, usage: object, fields: tuple[str, ...], has_cache: bool = False) -> None:
        if not self.recorder.replayed:
            self.tokens.add_fields(as_text(model) or self.model, usage, fields, input_has_cache=has_cache)

    def refuse_unknown_format(self) -> None:
        """Most new versions only add to a format, so one is refused only if it gave nothing."""
        if self.newer_format and not self.recorder.position:
            raise OSError("it is in a newer format, and none of it could be read")

    def prompt(self, text: str) -> None:
        super().prompt(self.without_context(text))

    def without_context(self, text: str) -> str:
        """Records the injected parts of a prompt, and returns the rest."""
        if "<" not in text:
            return text
        injected, text = split_tagged(text, REMINDER)
        while tag := next((tag for tag in self.CONTEXT_TAGS if text.lstrip().startswith("<" + tag)), None):
            insides, text = split_tagged(text, tag)
            if not insides:
                break
            injected += insides
        self.recorder.say("system", "\n".join(injected))
        return text
