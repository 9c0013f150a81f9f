"""The Textual app: it holds what screens share, and hands them the keys in order."""

import asyncio
from collections.abc import Iterator
from importlib.resources import files
from typing import Protocol

from textual import events

from dejatui.index.library import Library
from dejatui.index.status import Progress, Update
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.screens.search import SearchScreen
from dejatui.widgets.inks import INK_CLASSES, load_inks
from dejatui.widgets.workarounds import SturdyApp


class UpdateSource(Protocol):
    def events(self) -> Iterator[Progress | Update]: ...


class DejatuiApp(SturdyApp):
    # Loaded together, since a screen that brings its own has every stylesheet parsed again.
    CSS_PATH = sorted(
        str(sheet) for sheet in files("dejatui.styles").iterdir() if sheet.name.endswith(".tcss")
    )
    COMPONENT_CLASSES = INK_CLASSES

    def __init__(
        self, library: Library, query: str, update: UpdateSource, keys: Keymap | None = None
    ) -> None:
        super().__init__()
        self.theme = "ansi-dark"
        self._keys = keys or Keymap()
        self._search = SearchScreen(library, self._keys, query, update.events())
        self._typed: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()

    def get_default_screen(self) -> SearchScreen:
        return self._search

    def on_mount(self) -> None:
        load_inks(self)
        self.theme_changed_signal.subscribe(self, lambda _: self.call_later(load_inks, self))
        self.run_worker(self._hand_out_keys())

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key in self._keys.keys("app.quit"):
            self.exit()
        else:
            self._typed.put_nowait(event)

    async def settled(self) -> None:
        """Returns once every key so far has had its full effect."""
        await self._typed.join()
        if isinstance(self.screen, ActionScreen):
            await self.screen.settled()

    async def _hand_out_keys(self) -> None:
        """One at a time: Textual lets a bound key overtake the text typed before it, or fall behind."""
        while True:
            event = await self._typed.get()
            try:
                screen = self.screen
                if not (isinstance(screen, ActionScreen) and await screen.take(event)):
                    await super().on_event(event)
            finally:
                self._typed.task_done()


def run_app(query: str, update: UpdateSource) -> int:
    return DejatuiApp(Library(), query, update).run_on_terminal()
