"""A fuzzy choice among actions, sessions or files."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.fuzzy import FuzzySearch

from dejatui.errors import Cancelled
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.screens.lane import IsCancelled
from dejatui.text.labels import day_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.bars import Notes
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.rows import Rows
from dejatui.widgets.typeset import fitted, spread

_MOST_FOR_FUZZY = 200


class Choice(NamedTuple):
    title: str
    detail: str
    run: Callable[[], Awaitable[None]]
    """Called once the picker has closed."""
    session: Session | None = None
    """The one whose title it shows."""

    @property
    def key(self) -> str:
        return self.session.id if self.session else self.title


def session_choice(session: Session, run: Callable[[], Awaitable[None]]) -> Choice:
    facts = (session.harness, session.project, day_label(session.updated))
    return Choice(session.title, " · ".join(filter(None, facts)), run, session)


class Offer(NamedTuple):
    choice: Choice
    score: float
    letters: Sequence[int]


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
        about: str = "",
    ) -> None:
        """`reason` says why there is a choice to make, and `about` what choosing does."""
        super().__init__(keymap)
        self._reason, self._about = Notes("reason", "warning"), Notes("about")
        self._about.show(about.splitlines())
        self.give_reason(reason)
        self._choices = choices
        self._editor = LineEditor(f"{title} >", "type to narrow", on_edit=self.narrow)
        self._offers = Offers() if offers is None else offers
        self._nothing, self._matching = Notes("nothing"), self.new_lane()
        self._checking = self.new_lane()

    def give_reason(self, reason: str) -> None:
        self._reason.show(reason.splitlines())

    def compose(self) -> ComposeResult:
        yield from (self._reason, self._about, self._editor, self._nothing, self._offers, self.footer)

    def on_mount(self) -> None:
        self.narrow()

    def reload(self, gone: Collection[str]) -> None:
        """A session may have been forgotten, or a part of its title masked."""
        library, choices = self.host.library, self._choices

        def check(_: IsCancelled) -> list[Choice]:
            titles = {one.number: one.title for one in library.catalog.among(numbers)}
            return [
                one._replace(title=titles[one.session.number]) if one.session else one
                for one in choices
                if not one.session or one.session.number in titles
            ]

        def keep(checked: list[Choice]) -> None:
            if checked != choices:
                self._choices = checked
                if not checked:
                    self.give_reason("These sessions have been forgotten or excluded.")
                self.narrow(in_place=not self._matching.busy)

        if numbers := [one.session.number for one in choices if one.session]:
            self._checking.submit(check, keep)

    def type_in(self, event: events.Key | events.Paste) -> bool:
        return self._editor.edit(event)

    async def wheel(self, step: int) -> None:
        await self._move(step)

    async def click(self, x: int, y: int) -> None:
        item = self._offers.item_at(x, y)
        if item == self._offers.cursor:
            await self.action_choose()
        elif item is not None:
            self._offers.move_to(item)

    async def action_choose(self) -> None:
        await self.wait_for(self.settled(), "Narrowing")
        if offer := self._offers.selected:
            await self.action_back()
            await offer.choice.run()

    async def action_palette(self) -> None:
        await self.action_back()

    async def action_down(self) -> None:
        await self._move(1)

    async def action_up(self) -> None:
        await self._move(-1)

    async def action_next_page(self) -> None:
        await self._move(self._offers.size.height)

    async def action_previous_page(self) -> None:
        await self._move(-self._offers.size.height)

    async def _move(self, rows: int) -> None:
        await self.wait_for(self.settled(), "Narrowing")
        self._offers.move_to(self._offers.cursor + rows)

    def narrow(self, in_place: bool = False) -> None:
        """`in_place` is for a change that the user did not make, which must not move the selection."""
        choices, words = self._choices, self._editor.text.split()
        show = partial(self.show_offers, total=len(choices), in_place=in_place)
        if words:
            self._matching.submit(partial(_matching, choices, words), show)
        else:
            self._matching.cancel()
            show([Offer(choice, 0, ()) for choice in choices])

    def show_offers(self, offers: list[Offer], total: int, in_place: bool = False) -> None:
        rows, cursor = self._offers, 0
        if in_place and rows.selected:
            key = rows.selected.choice.key
            cursor = next((place for place, one in enumerate(offers) if one.choice.key == key), rows.cursor)
        rows.show(offers, cursor)
        self._nothing.show(["Nothing matches."] * bool(total and not offers))
        self.reword_hints(self.hints_if(choose=offers))
        self.footer.set_status(f"{len(offers):,} of {total:,}")


def _matching(choices: list[Choice], words: list[str], is_cancelled: IsCancelled) -> list[Offer]:
    """Among many, a word must stand in one piece: most titles would hold its scattered letters."""
    match = FuzzySearch().match if len(choices) <= _MOST_FOR_FUZZY else _in_one_piece
    offers = []
    for choice in choices:
        if is_cancelled():
            raise Cancelled
        found = [match(word, choice.title) for word in words]
        if all(score for score, _ in found):
            letters = [place for _, places in found for place in places]
            offers.append(Offer(choice, sum(score for score, _ in found), letters))
    return sorted(offers, key=lambda offer: -offer.score)


def _in_one_piece(word: str, title: str) -> tuple[float, Sequence[int]]:
    start = title.lower().find(word.lower())
    return (0, ()) if start < 0 else (1, range(start, start + len(word)))
