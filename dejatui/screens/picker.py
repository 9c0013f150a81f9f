"""A fuzzy choice among a few things: the palette of actions, or the relatives of a session."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.fuzzy import FuzzySearch

from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.text.labels import day_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.bars import Notes
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import fitted, spread


class Choice(NamedTuple):
    title: str
    detail: str
    run: Callable[[], Awaitable[None]]
    """Called once the picker has closed."""


def session_choice(session: Session, run: Callable[[], Awaitable[None]]) -> Choice:
    facts = (session.harness, session.project, day_label(session.updated))
    return Choice(session.title, " · ".join(filter(None, facts)), run)


class Offer(NamedTuple):
    choice: Choice
    score: float
    letters: list[int]


class Offers(Rows[Offer]):
    WIDEST = 80

    def title_of(self, item: Offer, room: int) -> Text:
        title = Text(item.choice.title)
        for place in item.letters:
            title.stylize("selected-match", place, place + 1)
        return title

    def row(self, item: Offer, width: int, selected: bool) -> Text:
        room = min(width, self.WIDEST) - 1
        detail = fitted(Text(one_line(item.choice.detail), "" if selected else "muted"), room // 2)
        line = spread(self.title_of(item, room - detail.cell_len - 1), detail, room)
        return (
            Text.assemble(("▌", "key"), Text.assemble(line, style="selected"))
            if selected
            else Text(" ") + line
        )


class PickerScreen(ActionScreen):
    CONTEXT = "picker"

    def __init__(
        self,
        keymap: Keymap,
        title: str,
        choices: list[Choice],
        reason: str = "",
        offers: Offers | None = None,
    ) -> None:
        """`reason` says why there is a choice to make."""
        super().__init__(keymap)
        self._reason = Notes("reason", "warning")
        self.give_reason(reason)
        self._choices = choices
        self._editor = LineEditor(f"{title} >", "type to narrow")
        self._offers = Offers() if offers is None else offers
        self._fuzzy = FuzzySearch()

    @property
    def typed(self) -> str:
        return self._editor.text

    def give_reason(self, reason: str) -> None:
        self._reason.show(reason.splitlines())

    def compose(self) -> ComposeResult:
        yield from (self._reason, self._editor, self._offers, self.footer)

    def on_mount(self) -> None:
        self.narrow()

    def type_in(self, event: events.Key | events.Paste) -> bool:
        if edited := self._editor.edit(event):
            self.narrow()
        return edited

    async def wheel(self, step: int) -> None:
        self._move(step)

    async def click(self, x: int, y: int) -> None:
        item = self._offers.item_at(x, y)
        if item == self._offers.cursor:
            await self.action_choose()
        elif item is not None:
            self._offers.move_to(item)

    async def action_choose(self) -> None:
        if offer := self._offers.selected:
            await self.action_back()
            await offer.choice.run()

    async def action_palette(self) -> None:
        await self.action_back()

    def action_down(self) -> None:
        self._move(1)

    def action_up(self) -> None:
        self._move(-1)

    def action_page_down(self) -> None:
        self._move(self._offers.size.height)

    def action_page_up(self) -> None:
        self._move(-self._offers.size.height)

    def _move(self, rows: int) -> None:
        self._offers.move_to(self._offers.cursor + rows)

    def narrow(self) -> None:
        offers = []
        for choice in self._choices:
            found = [self._fuzzy.match(word, choice.title) for word in self._editor.text.split()]
            if all(score for score, _ in found):
                letters = [place for _, places in found for place in places]
                offers.append(Offer(choice, sum(score for score, _ in found), letters))
        self.show_offers(sorted(offers, key=lambda offer: -offer.score), len(self._choices))

    def show_offers(self, offers: list[Offer], total: int) -> None:
        self._offers.show(offers)
        self.footer.set_status(f"{len(offers):,} of {total:,}")
