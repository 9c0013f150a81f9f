"""The preview of a forget, and its undo."""

from collections.abc import Callable, Sequence

from rich.text import Text

from dejatui.forget import selectors
from dejatui.forget.plan import Entry, Plan, forget, plan_forget, standing_copies
from dejatui.forget.undo import Undone, undo_forget
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.answers import as_it_is_now
from dejatui.screens.base import ActionScreen
from dejatui.screens.confirming import ChoosingScreen
from dejatui.screens.lane import IsCancelled
from dejatui.screens.prompt import PromptScreen
from dejatui.search.query import Query
from dejatui.text.labels import counted, day_label, home_label, minute_label
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import AGENT_WIDTH, fitted, rule, spread, wrapped

_NOTES_SHOWN = 3
_LOSSES_SHOWN = 4


class ForgetScreen(ChoosingScreen[Entry]):
    VERB = "forget"

    def __init__(self, keymap: Keymap, plan: Callable[[], Plan], scope: str = "") -> None:
        """`scope` says how the sessions were selected, unless the user picked each one."""
        columns: list[Column[Entry] | Filling[Entry]] = [
            self.tick_column(),
            Column("", lambda entry: entry.session.harness, "muted", AGENT_WIDTH),
            Column("", lambda entry: entry.session.project, "project", 11, from_width=70),
            Column("", lambda entry: day_label(entry.session.updated), "muted", from_width=70),
            Filling("", _title_and_cost, wants=48),
        ]
        super().__init__(keymap, Table(columns))
        self._plan, self._scope = plan, scope
        self._forks: Sequence[str] = ()
        self._only_copies = 0

    def load(self, is_cancelled: IsCancelled) -> list[Entry]:
        entries, self._forks = self._plan()
        return list(entries)

    def show(self, items: list[Entry]) -> None:
        self._only_copies = sum(entry.only_copy for entry in items)
        super().show(items)

    def key_of(self, item: Entry) -> str:
        return item.session.id

    def starts_ticked(self, item: Entry) -> bool:
        return not item.only_copy

    def warnings(self) -> Sequence[str]:
        return [self._scope] if self._scope else []

    def notes(self) -> Sequence[str]:
        notes = list(self._forks)
        if len(notes) > _NOTES_SHOWN:
            notes[_NOTES_SHOWN - 1 :] = [f"{len(notes) - _NOTES_SHOWN + 1:,} more forks hold copies too."]
        notes += standing_copies(self.rows.items)
        if self._only_copies:
            notes.insert(0, f"Only copies ({self._only_copies:,}) start unticked, since they cannot return.")
        return notes

    def details(self, item: Entry, width: int) -> list[Text]:
        session = item.session
        where = " · ".join(filter(None, (session.id, session.project, day_label(session.updated))))
        return [rule(where, "", width), fitted(session.title, width), *wrapped(_cost(item), width)]

    async def action_yes(self) -> None:
        if not self._scope:
            # Over a slow link the answer can arrive with the question, and these were picked by hand.
            await self.chosen()
        await super().action_yes()

    async def carry_out(self) -> None:
        host, entries = self.host, self.ticked
        await host.write_now(lambda: forget(host.library, entries), "purging")
        host.forgotten.append(entries)
        host.reload({session.id for entry in entries for session in entry.sessions})
        key = host.screens[-2].key_for("undo")
        await self.action_back()
        host.announce(f"Forgot {counted(len(entries), 'session')}. {key} undoes it.")


def _cost(entry: Entry) -> Text:
    return Text(" · ").join(
        [Text(entry.size_label, "muted"), *(Text(loss, "warning") for loss in entry.losses)]
    )


def _title_and_cost(entry: Entry, room: int) -> Text:
    cost, most = _cost(entry), max(room - 20, room // 2)
    if entry.losses and cost.cell_len > most:
        # The loss matters more than the size, and the details have both in full.
        loss = "only copy" if entry.only_copy else "imported" if entry.session.machine else "partly lost"
        cost = Text.assemble((counted(entry.session.messages, "message"), "muted"), " · ", (loss, "warning"))
    return spread(Text(entry.session.title), fitted(cost, max(most, 26)), room)


async def forget_sessions(screen: ActionScreen, sessions: Sequence[Session], scope: str = "") -> None:
    library = screen.host.library

    def plan() -> Plan:
        return plan_forget(library, filter(None, (as_it_is_now(library, one) for one in sessions)))

    await screen.app.push_screen(ForgetScreen(screen.keymap, plan, scope))


async def forget_results(screen: ActionScreen, query: Query) -> None:
    library = screen.host.library
    scope = (
        "Every exact hit of the search. Close hits (~) are left out."
        if query.terms or query.pattern
        else "Every session that the filters leave, junk included."
    )
    await screen.app.push_screen(
        ForgetScreen(screen.keymap, lambda: selectors.by_query(library, query), scope)
    )


async def forget_project(screen: ActionScreen, path: str, scope: str = "") -> None:
    library = screen.host.library
    scope = scope or f"Every session of {home_label(path)}."
    await screen.app.push_screen(
        ForgetScreen(screen.keymap, lambda: selectors.by_project(library, path), scope)
    )


async def forget_before(screen: ActionScreen) -> None:
    library = screen.host.library

    async def preview(age: str) -> None:
        scope = f"Every session that was last active before {minute_label(selectors.cutoff(age))}."
        await screen.app.push_screen(
            ForgetScreen(screen.keymap, lambda: selectors.by_age(library, age), scope)
        )

    about = "Give an age such as 90d, 6mo or 1y, or a date such as 2026-07-08. A preview comes first."
    await screen.app.push_screen(
        PromptScreen(screen.keymap, "Forget before", about, preview, check=selectors.cutoff)
    )


def undo(screen: ActionScreen) -> None:
    host = screen.host
    if not host.forgotten:
        screen.footer.say("There is nothing to undo. The Forgotten screen lists earlier forgets.")
        return
    entries = host.forgotten.pop()

    def finish(undone: Undone) -> None:
        news = f"Brought back {undone.returned:,} of {counted(len(entries), 'session')}."
        losses = undone.losses[:_LOSSES_SHOWN]
        if more := len(undone.losses) - len(losses):
            losses.append(f"and {more:,} more")
        if losses:
            host.tell(news, "\n".join(losses))
        else:
            host.announce(news)

    screen.footer.say("Undoing…", "strong")
    host.write_later(lambda: undo_forget(host.library, entries), finish)
