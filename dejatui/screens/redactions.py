"""The redaction diff of one session. It is the only screen that can show a raw value."""

from collections.abc import Collection, Sequence
from functools import partial

from dejatui.index.updates.freshen import UNMASKED_NOTE
from dejatui.leaks.diff import Diff, Hunk, redaction_diff, reveal
from dejatui.model import Session
from dejatui.screens.actions import Action, Keymap
from dejatui.screens.forgetting import forget_sessions
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.picker import PickerScreen, session_choice
from dejatui.screens.transcript import open_transcript
from dejatui.text.labels import counted
from dejatui.widgets.hunks import Hunks


class DiffScreen(ListScreen[Hunk]):
    CONTEXT = "diff"
    LOADING = "Reading the agent's own file…"

    def __init__(self, keymap: Keymap, session: Session, fingerprint: str = "") -> None:
        """It opens at the first hunk with that fingerprint."""
        self.hunks = Hunks()
        super().__init__(keymap, self.hunks)
        self._session, self._opens_at = session, fingerprint
        self._diff = Diff([], has_source=True)
        self._is_gone = False
        self._read_under = self.host.library.settings.text
        self._revealing = self.new_lane()

    def on_mount(self) -> None:
        for signal in (self.app.app_suspend_signal, self.app.app_resume_signal):
            signal.subscribe(self, lambda _: self._hide_value(), immediate=True)

    def on_screen_suspend(self) -> None:
        self._hide_value()

    def load(self, is_cancelled: IsCancelled) -> list[Hunk]:
        self._diff = redaction_diff(self.host.library, self._session)
        return self._diff.hunks

    def key_of(self, item: Hunk) -> tuple[int, int | None, str]:
        return item.message, item.start, item.fingerprint

    def show(self, items: list[Hunk]) -> None:
        self._hide_value()
        super().show(items)
        if self._opens_at:
            places = (place for place, hunk in enumerate(items) if hunk.fingerprint == self._opens_at)
            self.hunks.move_to(next(places, 0))
            self._opens_at = ""
            self.show_state()

    def reload(self, gone: Collection[str]) -> None:
        """The agent's file is read again only if the session or the settings have changed."""
        now = self.host.library.catalog.as_it_is_now(self._session)
        was_gone, self._is_gone = self._is_gone, now is None
        earlier, self._read_under = self._read_under, self.host.library.settings.text
        if now is None:
            self.loading_lane.cancel()
            self.is_loaded = True
            self.show([])
        elif was_gone or now != self._session or earlier != self._read_under:
            self._session, self.is_loaded = now, bool(self.hunks.items)
            self.read()
            self.show_state()

    def heading(self) -> str:
        if self._is_gone:
            return "Redaction diff"
        facts = [f"{self._session.harness} {self._session.project}"]
        if self.hunks.items:
            facts.append(f"{counted(len(self.hunks.items), 'secret')} masked")
            facts += [self._diff.source_label] * self._diff.has_source
        else:
            facts.insert(0, "Redaction diff")
        return " · ".join(facts)

    def warnings(self) -> Sequence[str]:
        if self.hunks.items and not self._diff.has_source:
            return ["The agent's own file is gone, so only the stored side is shown."]
        return ()

    def why_empty(self) -> Sequence[str]:
        if self._is_gone:
            return [self.gone_note()]
        if not self.host.library.settings.redact:
            return [UNMASKED_NOTE]
        return [
            "Nothing was masked in this session. Search for has:secret to find those where something was."
        ]

    def hints_for(self, item: Hunk) -> dict[str, str]:
        return self.hints_if(next=len(self.hunks.items) > 1, reveal=self._diff.has_source, others=item.others)

    async def perform(self, action: Action) -> None:
        if action.id != "diff.reveal":
            self._hide_value()
        await super().perform(action)

    async def move(self, rows: int) -> None:
        self._hide_value()
        await super().move(rows)

    async def action_next(self) -> None:
        await self._step(1)

    async def action_previous(self) -> None:
        await self._step(-1)

    async def action_reveal(self) -> None:
        hunk, library, session = await self.chosen(), self.host.library, self._session
        if self.hunks.revealed is not None or self._revealing.busy:
            self._hide_value()
        elif hunk:
            self.footer.say(self.LOADING, "strong")
            self._revealing.submit(lambda _: reveal(library, session, hunk), self._show_value)

    async def action_others(self) -> None:
        if (hunk := await self.chosen()) is None:
            return

        async def open_diff(session: Session) -> None:
            await self.app.push_screen(DiffScreen(self.keymap, session, hunk.fingerprint))

        others = filter(None, (self.host.library.catalog.as_it_is_now(other) for other in hunk.others))
        if choices := [session_choice(other, partial(open_diff, other)) for other in others]:
            await self.app.push_screen(PickerScreen(self.keymap, "Also in", choices))
        else:
            self.footer.say("No other session holds this value.")

    async def action_open(self) -> None:
        if hunk := await self.chosen():
            await open_transcript(self, self._session, hunk.message, hunk.context.marker, hunk.start)

    async def action_forget(self) -> None:
        await forget_sessions(self, [self._session])

    async def _step(self, step: int) -> None:
        if await self.chosen():
            await self.move((self.hunks.cursor + step) % len(self.hunks.items) - self.hunks.cursor)

    def _show_value(self, value: str | None) -> None:
        self.footer.say("The agent's own file no longer holds this value." if value is None else "")
        self.hunks.reveal(value)

    def _hide_value(self) -> None:
        if self._revealing.busy:
            self._revealing.cancel()
            self.footer.say("")
        if self.hunks.revealed is not None:
            self.hunks.reveal(None)
