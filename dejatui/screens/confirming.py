"""A dry run: what would change is listed once, and only `y` carries it out."""

import math
import time
from collections.abc import Collection, Sequence
from typing import ClassVar

from dejatui.screens.listing import ListScreen, TickScreen
from dejatui.text.labels import counted
from dejatui.widgets.rows import Item

DRY_RUN = "(dry run: nothing has changed)"


def some_of(ticked: int, total: int, noun: str) -> str:
    return f"{ticked:,} of " * (ticked != total) + counted(total, noun)


class ConfirmScreen(ListScreen[Item]):
    CONTEXT = "confirm"
    LOADING = "Working out what would change…"
    VERB: ClassVar[str]
    _shown_at = math.inf

    @property
    def was_seen(self) -> bool:
        """Whether the preview was there when the key at hand arrived. It may have come since."""
        return self.host.key_time >= self._shown_at

    def show(self, items: list[Item]) -> None:
        self._shown_at = time.monotonic()
        super().show(items)

    async def carry_out(self) -> None:
        """It closes the screen."""
        raise NotImplementedError

    def holds_no_surprise(self) -> bool:
        """Then an answer that was typed ahead counts."""
        return False

    def hint_words(self) -> dict[str, str]:
        return {f"{self.CONTEXT}.yes": self.VERB, "list.back": "cancel"}

    def reload(self, gone: Collection[str]) -> None:
        """What is confirmed must be what was read, so the rows never change."""

    async def action_yes(self) -> None:
        if not self.is_loaded:
            self.footer.say("The preview is not ready, so nothing has changed.")
        elif not (self.was_seen or self.holds_no_surprise()):
            self.footer.say("Read this first. Nothing has changed.")
        elif self.rows.items:
            await self.carry_out()

    async def action_explain(self) -> None:
        self.footer.say(f"Nothing has changed. Press {self.key_for('yes')} to {self.VERB}.")

    def action_undo(self) -> None:
        self.footer.say("Leave this preview first.")


class ChoosingScreen(ConfirmScreen[Item], TickScreen[Item]):
    """Of sessions, each of which can be left out."""

    CONTEXT = "choose"

    def starts_ticked(self, item: Item) -> bool:
        raise NotImplementedError

    def show(self, items: list[Item]) -> None:
        self.ticks = {self.key_of(item) for item in items if self.starts_ticked(item)}
        super().show(items)

    def heading(self) -> str:
        verb = self.VERB.capitalize()
        return f"{verb} {self.amount()}? {DRY_RUN}" if self.rows.items else verb

    def amount(self) -> str:
        return some_of(len(self.ticks), len(self.rows.items), "session")

    def why_empty(self) -> Sequence[str]:
        return [f"There is nothing to {self.VERB}. Press {self.key_for('back')} to go back."]

    async def action_yes(self) -> None:
        if self.rows.items and not self.ticks:
            self.footer.say(f"Nothing is ticked. Press {self.key_for('tick')} to tick a session.")
        else:
            await super().action_yes()
