"""The list of what is forgotten, and the preview of bringing some of it back."""

from collections.abc import Sequence

from rich.text import Text

from dejatui.forget.undo import Forgotten, Return, forgotten_sessions, plan_unforget, unforget
from dejatui.screens.actions import Keymap
from dejatui.screens.confirming import ChoosingScreen
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import TickScreen
from dejatui.text.labels import counted, day_label, minute_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import AGENT_WIDTH, spread


class ForgottenScreen(TickScreen[Forgotten]):
    CONTEXT = "forgotten"

    def __init__(self, keymap: Keymap) -> None:
        columns: list[Column[Forgotten] | Filling[Forgotten]] = [
            self.tick_column(),
            Column("agent", lambda one: one.harness, "muted", AGENT_WIDTH),
            Column("id", lambda one: one.id),
            Filling("the agent's id", lambda one, _: Text(one.session_id, "muted"), wants=10),
            Column("active", _last_active, "muted", from_width=70),
            Column("messages", lambda one: f"{one.tombstone.messages or ''}", right=True, from_width=70),
            Column("forgotten", _when_forgotten),
        ]
        super().__init__(keymap, Table(columns))

    def load(self, is_cancelled: IsCancelled) -> list[Forgotten]:
        return forgotten_sessions(self.host.library)

    def key_of(self, item: Forgotten) -> str:
        return item.tombstone.key

    def show(self, items: list[Forgotten]) -> None:
        self.ticks &= set(map(self.key_of, items))
        super().show(items)

    def heading(self) -> str:
        ticked = f" · {len(self.ticks):,} ticked" * bool(self.ticks)
        return f"Forgotten · {counted(len(self.rows.items), 'session')}{ticked}"

    def why_empty(self) -> Sequence[str]:
        return ["Nothing is forgotten. A session that you forget is listed here, to be brought back."]

    def notes(self) -> Sequence[str]:
        return [f"No titles are kept. Press {self.key_for('open')} to preview them from the agents' files."]

    async def action_open(self) -> None:
        if selected := await self.chosen():
            await self.app.push_screen(UnforgetScreen(self.keymap, self.ticked or [selected]))


class UnforgetScreen(ChoosingScreen[Return]):
    VERB = "unforget"
    LOADING = "Reading the agents' files…"

    def __init__(self, keymap: Keymap, chosen: list[Forgotten]) -> None:
        columns: list[Column[Return] | Filling[Return]] = [
            self.tick_column(),
            Column("", lambda one: one.forgotten.harness, "muted", AGENT_WIDTH),
            Column("", lambda one: one.forgotten.id, "muted", from_width=70),
            Filling("", _title_and_size),
        ]
        super().__init__(keymap, Table(columns))
        self._chosen = chosen

    def load(self, is_cancelled: IsCancelled) -> list[Return]:
        return plan_unforget(self.host.library, self._chosen)

    def key_of(self, item: Return) -> str:
        return item.forgotten.tombstone.key

    def starts_ticked(self, item: Return) -> bool:
        return item.can_return or item.awaits_import

    def notes(self) -> Sequence[str]:
        notes = ["They are read again from the agents' own files."]
        if any(one.awaits_import for one in self.rows.items):
            notes.append("Imported ones return with the next `dejatui sync` that brings them.")
        if not all(one.can_return or one.awaits_import for one in self.rows.items):
            notes.append("Ticking one that cannot return only takes it off the list.")
        if any(one.by_deja for one in self._chosen):
            notes.append("deja's lists are not changed: ours overrides them.")
        return notes

    async def carry_out(self) -> None:
        host, returns = self.host, self.ticked
        await host.write_now(lambda: unforget(host.library, [one.forgotten for one in returns]), "indexing")
        host.reload()
        await self.action_back()
        back = sum(one.can_return for one in returns)
        awaited = sum(one.awaits_import for one in returns)
        later = f" {awaited:,} will return with the next sync." * bool(awaited)
        host.announce(f"Brought back {back:,} of {counted(len(returns), 'session')}.{later}")


def _last_active(one: Forgotten) -> str:
    return day_label(one.tombstone.updated) if one.tombstone.updated else ""


def _when_forgotten(one: Forgotten) -> str:
    return "by deja" if one.by_deja else minute_label(one.tombstone.forgotten or None)


def _title_and_size(one: Return, room: int) -> Text:
    size = [counted(one.glimpse.messages, "message")] if one.glimpse else []
    size += [counted(one.subagents, "subagent")] * bool(one.subagents)
    title = Text(one_line(one.title), "" if one.can_return else "warning")
    return spread(title, Text(", ".join(size), "muted"), room)
