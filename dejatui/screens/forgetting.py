"""The preview of a forget, and its undo."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from dejatui.forget import selectors
from dejatui.forget.plan import (
    NEW_LOSSES,
    Entry,
    Plan,
    delete_made_notes,
    forget,
    note_losses,
    plan_forget,
    standing_copies,
    with_new_losses,
)
from dejatui.forget.undo import Undone, undo_forget
from dejatui.index.note_schema import MEMORY
from dejatui.index.notes.note import Note
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.screens.confirming import ChoosingScreen, some_of
from dejatui.screens.lane import IsCancelled
from dejatui.screens.prompt import PromptScreen
from dejatui.search.query import Query
from dejatui.text.labels import counted, day_label, home_label, minute_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import AGENT_WIDTH, fitted, rule, spread, wrapped

_NOTES_SHOWN = 3
_LOSSES_SHOWN = 4


class Row(NamedTuple):
    entry: Entry
    note: Note | None = None
    """One that was made from its sessions, in a row under theirs."""


class ForgetScreen(ChoosingScreen[Row]):
    VERB = "forget"

    def __init__(self, keymap: Keymap, plan: Callable[[], Plan], scope: str = "") -> None:
        """`scope` says how the sessions were selected, unless the user picked each one."""
        columns: list[Column[Row] | Filling[Row]] = [
            self.tick_column(),
            Column("", lambda row: "└ note" if row.note else row.entry.session.harness, "muted", AGENT_WIDTH),
            Column(
                "", lambda row: "" if row.note else row.entry.session.project, "project", 11, from_width=70
            ),
            Column(
                "",
                lambda row: day_label(row.note.created if row.note else row.entry.session.updated),
                "muted",
                from_width=70,
            ),
            Filling("", _title_and_cost, wants=48),
        ]
        super().__init__(keymap, Table(columns))
        self._plan, self._scope = plan, scope
        self._planned = Plan((), ())
        # Worked out once, since every key shows them again and there may be 50,000 rows.
        self._remarks: list[str] = []
        self._note_keys: set[str] = set()
        self._has_changed = False

    def load(self, is_cancelled: IsCancelled) -> list[Row]:
        self._planned = self._plan()
        self._remarks = _remarks_on(self._planned)
        self._note_keys = {_note_key(note) for entry in self._planned.entries for note in entry.made_notes}
        return [Row(entry, note) for entry in self._planned.entries for note in (None, *entry.made_notes)]

    def key_of(self, item: Row) -> str:
        return _note_key(item.note) if item.note else item.entry.session.id

    def starts_ticked(self, item: Row) -> bool:
        return not (item.entry.only_copy or (item.note and self._planned.spares_notes))

    def amount(self) -> str:
        notes, going = len(self._note_keys), len(self._note_keys & self.ticks)
        sessions = some_of(len(self.ticks) - going, len(self._planned.entries), "session")
        return sessions + f" and {some_of(going, notes, 'note')}" * bool(notes)

    def warnings(self) -> Sequence[str]:
        return [self._scope] if self._scope else []

    def notes(self) -> Sequence[str]:
        return self._remarks

    def details(self, item: Row, width: int) -> list[Text]:
        if note := item.note:
            about = Text.assemble(f"note {note.id} · ", (note_losses(note), "warning"))
            return [rule(about, "", width), *wrapped(Text(one_line(note.text)), width)]
        session = item.entry.session
        where = " · ".join(filter(None, (session.id, session.project, day_label(session.updated))))
        return [rule(where, "", width), fitted(session.title, width), *wrapped(_cost(item.entry), width)]

    async def action_tick(self) -> None:
        """A note goes only with its session."""
        if (row := await self.chosen()) is None:
            return
        is_ticked = row.entry.session.id in self.ticks
        if row.note and not is_ticked:
            self.footer.say("A note goes only with its session, so tick that first.")
            return
        if not row.note:
            notes = set(map(_note_key, row.entry.made_notes))
            self.ticks = self.ticks - notes if is_ticked or self._planned.spares_notes else self.ticks | notes
        await super().action_tick()

    def holds_no_surprise(self) -> bool:
        """The sessions were picked by hand, and no note goes with them."""
        return not (self._scope or self._note_keys or self._has_changed)

    async def action_yes(self) -> None:
        if not self._scope:
            # Over a slow link the answer can arrive with the question.
            await self.chosen()
        await super().action_yes()

    async def carry_out(self) -> None:
        host = self.host
        kept = {row.note.id for row in self.rows.items if row.note and self.key_of(row) not in self.ticks}
        previewed = [row.entry for row in self.ticked if not row.note]
        entries = [entry.keeping(kept) for entry in previewed]
        if worse := await self.work_out(lambda _: with_new_losses(host.library, previewed), "Checking"):
            self._show_again(worse)
            return
        try:
            await host.write_now(lambda: forget(host.library, entries, wait=False), "purging")
        except BlockingIOError:
            host.write_later(lambda: delete_made_notes(host.library, entries), lambda _: None)
        host.forgotten.append(entries)
        host.reload({session.id for entry in entries for session in entry.sessions})
        key, notes = host.screens[-2].key_for("undo"), sum(len(entry.made_notes) for entry in entries)
        await self.action_back()
        sessions = counted(len(entries), "session")
        host.announce(
            f"Forgot {sessions} and {counted(notes, 'note')}. {key} brings back only sessions."
            if notes
            else f"Forgot {sessions}. {key} undoes it."
        )

    def _show_again(self, changed: dict[str, Entry]) -> None:
        entries = tuple(changed.get(entry.session.id, entry) for entry in self._planned.entries)
        self._planned, self._has_changed = self._planned._replace(entries=entries), True
        self._remarks = _remarks_on(self._planned)
        rows = [row._replace(entry=changed.get(row.entry.session.id, row.entry)) for row in self.rows.items]
        unsafe = [row for row in rows if row.entry.session.id in changed and row.entry.only_copy]
        ticks = self.ticks - set(map(self.key_of, unsafe))
        self.show(rows)
        self.ticks = ticks
        self.rows.move_to(next(place for place, row in enumerate(rows) if row.entry.session.id in changed))
        self.show_state()
        self.footer.say(NEW_LOSSES)


def _note_key(note: Note) -> str:
    return f"note {note.id}"


def _remarks_on(plan: Plan) -> list[str]:
    entries, remarks = plan.entries, list(plan.remarks)
    if len(remarks) > _NOTES_SHOWN:
        # The last one may be about something other than a fork.
        remarks[1:-1] = [f"{len(remarks) - 2:,} more forks hold copies too."]
    remarks += [*plan.left_matching, *standing_copies(entries)]
    if made := [note for entry in entries for note in entry.made_notes]:
        shared = f" A shared one's line in {MEMORY} stays." * any(note.shared for note in made)
        remarks.insert(0, f"Undo cannot bring back a ticked note.{shared}")
    if only_copies := sum(entry.only_copy for entry in entries):
        remarks.insert(0, f"Only copies ({only_copies:,}) start unticked, since they cannot return.")
    return remarks


def _cost(entry: Entry) -> Text:
    return Text(" · ").join(
        [Text(entry.size_label, "muted"), *(Text(loss, "warning") for loss in entry.losses)]
    )


def _title_and_cost(row: Row, room: int) -> Text:
    entry, note = row
    if note:
        return spread(
            Text(one_line(note.text)), Text("shared" if note.shared else "no undo", "warning"), room
        )
    cost, most = _cost(entry), max(room - 20, room // 2)
    if entry.losses and cost.cell_len > most:
        # The loss matters more than the size, and the details have both in full.
        loss = "only copy" if entry.only_copy else "imported" if entry.session.machine else "no full undo"
        cost = Text.assemble((counted(entry.session.messages, "message"), "muted"), " · ", (loss, "warning"))
    return spread(Text(entry.session.title), fitted(cost, max(most, 26)), room)


async def forget_sessions(screen: ActionScreen, sessions: Sequence[Session], scope: str = "") -> None:
    library = screen.host.library

    def plan() -> Plan:
        return plan_forget(library, filter(None, (library.catalog.as_it_is_now(one) for one in sessions)))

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
