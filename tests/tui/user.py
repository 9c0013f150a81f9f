"""Drives the app as a person at a keyboard would, and reads the screen as text."""

import asyncio
import os
import re
from pathlib import Path
from queue import SimpleQueue

from textual import events
from textual.keys import _character_to_key, key_to_character

from dejatui.app import DejatuiApp
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.settings import load_settings

SNAPSHOTS = Path(__file__).parent / "snapshots"


def index():
    return freshen(Library(), lambda _: None, wait=True)


def configure(text):
    folder = Path(os.environ["DEJATUI_HOME"])
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text(text)


class Indexer:
    """Stands in for the subprocess, reporting only what a test tells it to."""

    def __init__(self, *reports):
        self._reports = SimpleQueue()
        for report in reports:
            self.report(report)

    def report(self, event):
        self._reports.put(event)

    def events(self):
        return iter(self._reports.get, None)

    def request(self):
        self.report(index())


class IdleIndexer(Indexer):
    """It never gets round to what it is asked for."""

    requests = 0

    def request(self):
        self.requests += 1


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """All in one burst, as they arrive over a slow link."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))
        await self.settle()

    async def type(self, text, *keys):
        await self.press(*text, *keys)

    async def choose(self, action):
        """From the palette."""
        await self.press("ctrl+o", *action, "enter")

    async def click(self, text):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        self.app.post_message(events.MouseDown(None, 3, y, 0, 0, 1, False, False, False))
        await self.settle()

    async def wheel_down(self):
        self.app.post_message(events.MouseScrollDown(None, 3, 3, 0, 0, 0, False, False, False))
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def settle(self):
        for _ in range(2):
            await self.pilot.pause(0)
            await self.app.settled()
        await self.pilot.pause(0)

    async def sees(self, text):
        """For what another thread brings about."""
        async with asyncio.timeout(20):
            while text not in self.screen:
                await self.settle()

    async def sees_meanwhile(self, text):
        """While a key is still being dealt with, so that nothing can settle."""
        async with asyncio.timeout(20):
            while text not in self.screen:
                await self.pilot.pause(0)

    async def caught_up(self):
        """Until the writer's report on the last write has been shown."""
        async with asyncio.timeout(20):
            while self.app.activity:
                await self.settle()
        await self.settle()

    async def looks_as_recorded(self, name, varying=None):
        """Wide, and back at 80x24."""
        for size in ((140, 30), (80, 24)):
            await self.pilot.resize_terminal(*size)
            await self.settle()
            self.matches_snapshot(f"{name}_{size[0]}x{size[1]}", varying)

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def cursor_line(self):
        [line] = [line for line in self.lines if line.startswith("▌")]
        return line

    def styled(self, test):
        """The stretches of the screen whose style passes the test."""
        strips = self.app.screen._compositor.render_strips()
        return [part.text for strip in strips for part in strip if part.style and test(part.style)]

    def matches_snapshot(self, name, varying=None):
        """UPDATE_SNAPSHOTS=1 records the screen instead. What the pattern `varying` finds is blanked."""
        path, screen = SNAPSHOTS / f"{name}.txt", self.screen + "\n"
        if varying:
            screen = re.sub(varying, lambda found: "#" * len(found[0]), screen)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(screen, encoding="utf-8")
        assert screen == path.read_text(encoding="utf-8")


def use(scenario, query="", size=(80, 24), indexer=None, demo=False):
    """Runs `scenario(user)` on the history in HOME, indexed first unless an indexer is given."""

    async def run():
        library = Library()
        app = DejatuiApp(library, query, indexer or Indexer(index()), load_settings(library.folders), demo)
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            await scenario(user)

    asyncio.run(run())
