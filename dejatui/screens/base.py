"""What screens have in common: keys from the table of actions, a footer, and work off the UI thread."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from functools import partial
from inspect import isawaitable
from typing import ClassVar

from textual import events
from textual.screen import Screen
from textual.theme import Theme

from dejatui.errors import Cancelled
from dejatui.index.faults import explain
from dejatui.screens.actions import Action, Keymap, contexts_of, in_palette_order
from dejatui.screens.host import Host
from dejatui.screens.lane import IsCancelled, Lane, Result
from dejatui.widgets.bars import Footer, Receipt
from dejatui.widgets.typeset import SIDE_BY_SIDE

WHEEL_LINES = 3
"""How far a notch of the wheel scrolls text."""
TWO_PANES = [(0, "-stacked"), (SIDE_BY_SIDE, "-wide")]
_UNNOTICED_WAIT = 0.2


class ActionScreen(Screen[None], inherit_bindings=False):
    CONTEXT: ClassVar[str]
    """What the ids of its actions start with."""
    FOOTER_CONTEXTS: ClassVar[tuple[str, ...]] = ()
    """Whose hints follow its own."""
    AUTO_FOCUS = ""

    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self.keymap = keymap
        self._hinted = contexts_of(self.CONTEXT)[:-1] + self.FOOTER_CONTEXTS
        self.footer = Footer(keymap.hints(self._hinted, self.hint_words()))
        self._lanes: list[Lane] = []
        self._receipt: Receipt | None = None

    @property
    def host(self) -> Host:
        assert isinstance(self.app, Host)
        return self.app

    def choose_layout(self) -> None:
        """For a screen of `TWO_PANES`: Textual applies breakpoints only after the first frame."""
        self.set_class(self.app.size.width >= SIDE_BY_SIDE, "-wide")

    def hint_words(self) -> dict[str, str]:
        """By the action's id, where the footer is to differ from the table of actions."""
        return {}

    def reword_hints(self, words: dict[str, str]) -> None:
        """For what is selected just now. An empty word leaves its key out."""
        self.footer.set_hints(self.keymap.hints(self._hinted, self.hint_words() | words))

    def hints_if(self, **of_use: object) -> dict[str, str]:
        """For `reword_hints`: of the screen's own actions, those named with a false value are left out."""
        return {f"{self.CONTEXT}.{name}": "" for name, usable in of_use.items() if not usable}

    def key_for(self, name: str) -> str:
        """How to ask for one of this screen's actions, for use in a sentence."""
        actions = self.keymap.actions(*contexts_of(self.CONTEXT))
        labels = [label for one in actions if one.name == name for label in self.keymap.labels(one.id)]
        return labels[0] if labels else " or ".join(self.keymap.labels("app.palette"))

    def gone_note(self) -> str:
        undo = f"{self.key_for('undo')} to undo the last forget, or " * bool(self.host.forgotten)
        return f"This session has been forgotten or excluded.\nPress {undo}{self.key_for('back')} to go back."

    def reload(self, gone: Collection[str]) -> None:
        """The library has changed. `gone` has the ids of sessions that are known to have left it."""

    def selection(self) -> Hashable | None:
        """What tells the selected row from the others. None while an answer to earlier keys is on its way."""
        return None

    def on_this_selection(self, run: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
        """For a choice that is made on another screen, behind which the selected row may leave the list."""
        seen = self.selection()

        async def run_or_refuse() -> None:
            if seen is None or self.selection() in (seen, None):
                await run()
            else:
                self.footer.say("The selection changed meanwhile, so nothing was done.")

        return run_or_refuse

    def on_screen_resume(self) -> None:
        self.footer.set_activity(self.host.activity)

    def new_lane(self) -> Lane:
        self._lanes.append(Lane(self.report))
        return self._lanes[-1]

    async def settled(self) -> None:
        while busy := [lane for lane in self._lanes if lane.busy]:
            await busy[0].settled()

    async def wait_for(self, work: Awaitable[Result], doing: str) -> Result:
        """Later keys wait too, so a long wait says so. Esc ends it, which raises `Cancelled`."""
        task = asyncio.ensure_future(work)
        await asyncio.wait([task], timeout=_UNNOTICED_WAIT)
        if not task.done():
            self.footer.say(f"{doing}… esc stops waiting.", "strong")
            self.host.long_wait = task
            await asyncio.wait([task])
            self.host.long_wait = None
            self.footer.say("")
        if task.cancelled():
            raise Cancelled
        return task.result()

    async def work_out(self, job: Callable[[IsCancelled], Result], doing: str) -> Result:
        """On a thread, for a key that needs the answer. It waits as `wait_for` does."""
        stopped = threading.Event()
        try:
            return await self.wait_for(asyncio.to_thread(job, stopped.is_set), doing)
        finally:
            stopped.set()

    def copy_text(self, read: Callable[[], tuple[str, Sequence[str]]], *, echo: bool = True) -> None:
        """`read` runs on a thread, and gives the text and any caveats."""
        host = self.host

        def send(_: object) -> tuple[str, str, str]:
            from dejatui.clipboard import copy

            text, caveats = read()
            copied = copy(host.library.folders, text)
            return copied.sequence, " ".join([copied.report, *caveats]), copied.text * echo

        def finish(sent: tuple[str, str, str]) -> None:
            sequence, report, text = sent
            host.write_to_terminal(sequence)
            host.tell(report, text)

        host.copying.submit(send, finish)

    def on_unmount(self) -> None:
        for lane in self._lanes:
            lane.close()

    def show_receipt(self, report: str, text: str = "") -> None:
        """For an outcome that needs more than the footer's one line."""
        self.clear_messages()
        self._receipt = Receipt(report, text)
        self.mount(self._receipt)

    def clear_messages(self) -> None:
        self.footer.say("")
        if self._receipt:
            self._receipt.remove()
            self._receipt = None

    async def point(self, event: events.MouseEvent) -> None:
        """Takes a turn of the wheel or a press of the main button."""
        self.clear_messages()
        try:
            if isinstance(event, events.MouseDown):
                await self.click(event.screen_x, event.screen_y)
            else:
                await self.wheel(1 if isinstance(event, events.MouseScrollDown) else -1)
        except Exception as error:
            self.report(error)

    async def wheel(self, step: int) -> None:
        """`step` is 1 for a notch down, and -1 for one up."""

    async def click(self, x: int, y: int) -> None:
        """A click selects, and one on what is selected opens it."""

    async def take(self, event: events.Key | events.Paste) -> bool:
        """Whether the screen had a use for it. The next key waits until this returns."""
        self.clear_messages()
        if isinstance(event, events.Key) and (action := self.keymap.action_for(event.key, *self.contexts())):
            await self.perform(action)
            return True
        return self.type_in(event)

    def contexts(self) -> tuple[str, ...]:
        """Whose keys apply just now."""
        return contexts_of(self.CONTEXT)

    def type_in(self, event: events.Key | events.Paste) -> bool:
        """Offered whatever is not an action's key."""
        return False

    async def perform(self, action: Action) -> None:
        try:
            if isawaitable(outcome := getattr(self, action.method)()):
                await outcome
        except Exception as error:
            self.report(error)

    def report(self, error: BaseException) -> None:
        self.footer.say("Stopped." if isinstance(error, Cancelled) else explain(error))

    async def action_back(self) -> None:
        await self.app.pop_screen()

    async def action_help(self) -> None:
        from dejatui.screens.help import HelpScreen

        await self.app.push_screen(HelpScreen(self.keymap, self.CONTEXT))

    async def action_palette(self) -> None:
        from dejatui.screens.picker import Choice, PickerScreen

        def runner(action: Action) -> Callable[[], Awaitable[None]]:
            run = partial(self.perform, action)
            return self.on_this_selection(run) if action.needs_selection else run

        choices = [
            Choice(action.description, " ".join(self.keymap.labels(action.id)), runner(action))
            for action in in_palette_order(self.keymap.actions(*self.contexts()))
        ]
        await self.app.push_screen(PickerScreen(self.keymap, "Actions", choices))

    async def action_theme(self) -> None:
        from dejatui.screens.picker import Choice, PickerScreen

        if "NO_COLOR" in os.environ:
            self.footer.say("NO_COLOR is set, so themes do not apply.")
            return

        async def apply(name: str) -> None:
            self.app.theme = name
            self.show_receipt("To keep this theme, put this line in config.toml:", f'theme = "{name}"')

        choices = [
            Choice(name, "in use" if name == self.app.theme else _shade(theme), partial(apply, name))
            for name, theme in sorted(self.app.available_themes.items())
        ]
        await self.app.push_screen(PickerScreen(self.keymap, "Theme", choices))

    async def action_files(self) -> None:
        from dejatui.screens.blame import pick_file

        await pick_file(self)

    async def action_notes(self) -> None:
        from dejatui.screens.notes import NotesScreen

        await self.app.push_screen(NotesScreen(self.keymap))

    async def action_leaks(self) -> None:
        from dejatui.screens.leaks import LeaksScreen

        await self.app.push_screen(LeaksScreen(self.keymap))

    async def action_forgotten(self) -> None:
        from dejatui.screens.forgotten import ForgottenScreen

        await self.app.push_screen(ForgottenScreen(self.keymap))

    async def action_exclusions(self) -> None:
        from dejatui.screens.excluding import ExclusionsScreen

        await self.app.push_screen(ExclusionsScreen(self.keymap))

    async def action_sources(self) -> None:
        from dejatui.screens.stores import SourcesScreen

        await self.app.push_screen(SourcesScreen(self.keymap))

    async def action_stats(self) -> None:
        from dejatui.screens.stats import StatsScreen

        await self.app.push_screen(StatsScreen(self.keymap))

    def action_undo(self) -> None:
        from dejatui.screens.forgetting import undo

        undo(self)

    def action_quit(self) -> None:
        self.app.exit()

    def action_suspend(self) -> None:
        self.app.action_suspend_process()


def _shade(theme: Theme) -> str:
    return "the terminal's own colours" if theme.ansi else "dark" if theme.dark else "light"
