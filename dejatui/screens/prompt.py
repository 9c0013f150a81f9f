"""A question with a one-line answer."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.app import ComposeResult

from dejatui.errors import UsageError
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.widgets.bars import Notes
from dejatui.widgets.line_editor import LineEditor


class PromptScreen(ActionScreen):
    CONTEXT = "prompt"

    def __init__(
        self,
        keymap: Keymap,
        title: str,
        about: str,
        then: Callable[[str], Awaitable[None]],
        text: str = "",
        check: Callable[[str], object] = str,
    ) -> None:
        """`then` is called once the prompt has closed. It stays open while `check` refuses the answer."""
        super().__init__(keymap)
        self._then, self._check = then, check
        self._editor = LineEditor(f"{title} >", text=text)
        self._refusal, self._about = Notes("warnings", "warning"), Notes("nothing")
        self._about.show([about])

    def compose(self) -> ComposeResult:
        yield from (self._editor, self._refusal, self._about, self.footer)

    def type_in(self, event: events.Key | events.Paste) -> bool:
        self._refusal.show(())
        return self._editor.edit(event)

    async def action_submit(self) -> None:
        try:
            self._check(self._editor.text)
        except UsageError as refusal:
            self._refusal.show([str(refusal)])
        else:
            await self.action_back()
            await self._then(self._editor.text)
