"""The Textual app: it holds what screens share, and hands them the keys in order."""

import asyncio
import os
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from textual import events
from textual.theme import BUILTIN_THEMES

from dejatui.index.library import Library
from dejatui.resume import Launch
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.screens.host import Host, UpdateSource
from dejatui.screens.search import SearchScreen
from dejatui.settings import Settings, load_settings
from dejatui.widgets.inks import INK_CLASSES, load_inks

DEFAULT_THEME = "ansi-dark"


class DejatuiApp(Host):
    # Loaded together, since a screen that brings its own has every stylesheet parsed again.
    CSS_PATH = sorted(map(str, Path(*import_module("dejatui.styles").__path__).glob("*.tcss")))
    COMPONENT_CLASSES = INK_CLASSES

    def __init__(
        self, library: Library, query: str, update: UpdateSource, settings: Settings, demo: bool = False
    ) -> None:
        theme, self._keys = _theme_of(settings), _keymap_of(settings)
        super().__init__(library, update, demo)
        self.start_with_theme(theme)
        self._search = SearchScreen(library, self._keys, query, demo)
        self._typed: asyncio.Queue[events.Key | events.Paste | events.MouseEvent] = asyncio.Queue()

    def get_default_screen(self) -> SearchScreen:
        return self._search

    def on_mount(self) -> None:
        load_inks(self)
        self.theme_changed_signal.subscribe(self, lambda _: self.call_later(load_inks, self))
        self.run_worker(self._hand_out_keys())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.MouseEvent):
            is_click = isinstance(event, events.MouseDown) and event.button == 1
            if is_click or isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
                self._typed.put_nowait(event)
        elif not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key in self._keys.keys("app.quit"):
            self.exit()
        elif isinstance(event, events.Key) and event.key == "escape" and self.long_wait:
            self.long_wait.cancel()
        else:
            self._typed.put_nowait(event)

    async def search_for(self, query: str) -> None:
        self._search.search_for(query)
        while self.screen is not self._search:
            await self.pop_screen()

    async def settled(self) -> None:
        """Returns once every key so far has had its full effect."""
        await self._typed.join()
        await self.errands_done()
        for screen in self.screens:
            await screen.settled()

    async def _hand_out_keys(self) -> None:
        """One at a time: Textual lets a bound key overtake the text typed before it, or fall behind."""
        while True:
            event = await self._typed.get()
            try:
                screen, self.key_time = self.screen, event.time
                if self.launch:
                    continue
                if isinstance(event, events.MouseEvent):
                    if isinstance(screen, ActionScreen):
                        await screen.point(event)
                elif not (isinstance(screen, ActionScreen) and await screen.take(event)):
                    await super().on_event(event)
            finally:
                self._typed.task_done()


class Ending(NamedTuple):
    exit_code: int
    launch: Launch | None
    """The agent that is to have the terminal next."""


def run_app(query: str, update: UpdateSource, *, mouse: bool | None, demo: bool) -> Ending:
    """`mouse` overrides the setting."""
    library = Library()
    settings = load_settings(library.folders)
    app = DejatuiApp(library, query, update, settings, demo)
    return Ending(app.run_on_terminal(settings.mouse if mouse is None else mouse), app.launch)


def _theme_of(settings: Settings) -> str:
    if settings.theme is not None and settings.theme not in BUILTIN_THEMES:
        raise settings.error(
            "theme", f"there is no such theme. There are: {', '.join(sorted(BUILTIN_THEMES))}"
        )
    return DEFAULT_THEME if "NO_COLOR" in os.environ else settings.theme or DEFAULT_THEME


def _keymap_of(settings: Settings) -> Keymap:
    if not settings.keys:
        return Keymap()

    from dejatui.screens.rebinding import rebound_keymap

    return rebound_keymap(settings)
