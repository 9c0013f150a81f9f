"""What can be done to a session, from the list and the viewer alike."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from dejatui.errors import NoSuchSession
from dejatui.index.library import Library
from dejatui.model import Session
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen

if TYPE_CHECKING:
    from dejatui.handoff import Handoff
    from dejatui.resume import Launch, Plan


class SessionScreen(ActionScreen):
    def __init__(self, library: Library, keymap: Keymap) -> None:
        super().__init__(keymap)
        self.library = library

    async def session_at_hand(self) -> Session | None:
        raise NotImplementedError

    async def read_here(self) -> None:
        """Shows the session at hand, unless it is on show already."""

    async def action_resume(self) -> None:
        if plan := await self._plan():
            if plan.launch and not plan.problem:
                await self._launch(plan.launch)
            else:
                await self._offer_instead(plan)

    async def action_copy_command(self) -> None:
        if plan := await self._plan():
            if plan.launch:
                await self.copy(plan.launch.command)
            else:
                await self._offer_instead(plan)

    async def action_handoff(self) -> None:
        if session := await self.session_at_hand():
            await self._choose_agent(session)

    async def action_export(self) -> None:
        if session := await self.session_at_hand():
            await self._export(session)

    async def action_forget(self) -> None:
        from dejatui.screens.forgetting import forget_sessions

        if session := await self.session_at_hand():
            await forget_sessions(self, [session])

    async def action_diff(self) -> None:
        from dejatui.screens.redactions import DiffScreen

        if session := await self.session_at_hand():
            await self.app.push_screen(DiffScreen(self.keymap, session))

    async def action_changes(self) -> None:
        from dejatui.screens.blame import pick_file

        if session := await self.session_at_hand():
            await pick_file(self, session)

    async def action_pin(self) -> None:
        from dejatui.index.writing.marks import pin

        def toggle(session: Session) -> bool:
            # Looked up in its turn, since an earlier press may still be waiting to be written.
            now = self._still_there(session)
            pin(self.library, now, not now.pinned)
            return not now.pinned

        if session := await self.session_at_hand():
            host = self.host
            self.footer.say("Saving…", "strong")
            host.write_later(
                partial(toggle, session), lambda on: host.announce("Pinned." if on else "Unpinned.")
            )

    async def action_rename(self) -> None:
        from dejatui.index.writing.marks import rename
        from dejatui.screens.prompt import PromptScreen

        if (session := await self.session_at_hand()) is None:
            return
        host = self.host

        async def save(title: str) -> None:
            if title != session.title:
                self.footer.say("Saving…", "strong")
                host.write_later(
                    lambda: rename(self.library, self._still_there(session), title),
                    lambda _: host.announce("Renamed."),
                )

        about = "An empty name brings the agent's own back. ^U empties the line."
        await self.app.push_screen(PromptScreen(self.keymap, "Name", about, save, session.title))

    def _still_there(self, session: Session) -> Session:
        if now := self.library.catalog.as_it_is_now(session):
            return now
        raise NoSuchSession("The session has been forgotten or excluded since.")

    async def copy(self, text: str, *, echo: bool = True) -> None:
        self.copy_text(lambda: (text, ()), echo=echo)

    async def _plan(self) -> "Plan | None":
        from dejatui.resume import plan_resume

        session = await self.session_at_hand()
        return plan_resume(self.library, session, demo=self.host.demo) if session else None

    async def _launch(self, launch: "Launch") -> None:
        self.host.launch = launch
        self.host.exit()

    async def _offer_instead(self, plan: "Plan") -> None:
        from dejatui.screens.picker import Choice, PickerScreen

        offers: list[tuple[str, str, Callable[[], Awaitable[None]]]] = [
            (f"Resume in {name}", launch.folder or "", partial(self._launch, launch))
            for name, launch in plan.elsewhere
        ]
        if plan.launch:
            offers.append(("Copy the command", "", partial(self.copy, plan.launch.command)))
        if session := await self.session_at_hand():
            offers.append(("Hand it off to an agent", "as a digest", partial(self._choose_agent, session)))
            offers.append(("Export it as Markdown", "", partial(self._export, session)))
        offers.append(("Read it here", "", self.on_this_selection(self.read_here)))
        choices = [Choice(*offer) for offer in offers]
        await self.app.push_screen(PickerScreen(self.keymap, "Instead", choices, plan.problem))

    async def _choose_agent(self, session: Session) -> None:
        from dejatui.handoff import STARTERS, is_installed, label_of
        from dejatui.screens.picker import Choice, PickerScreen

        installed = list(STARTERS) if self.host.demo else list(filter(is_installed, STARTERS))
        choices = [
            Choice(label_of(agent), STARTERS[agent][0], partial(self._hand_off, session, agent))
            for agent in sorted(installed, key=lambda agent: agent == session.harness)
        ]
        choices.append(Choice("Copy the digest", "for any agent", partial(self._hand_off, session, None)))
        about = f"The agent starts in this terminal, with a digest of:\n{session.title}" * bool(installed)
        reason = "" if installed else "No agent that opens with a first prompt is on PATH."
        await self.app.push_screen(PickerScreen(self.keymap, "Hand off to", choices, reason, about=about))

    async def _hand_off(self, session: Session, agent: str | None) -> None:
        from dejatui.handoff import Handoff, first_prompt, plan_handoff

        def plan() -> Handoff:
            now = self._still_there(session)
            if agent is None:
                return Handoff(first_prompt(self.library, now))
            return plan_handoff(self.library, now, agent, demo=demo)

        demo = self.host.demo
        handoff = await asyncio.to_thread(plan)
        if handoff.problem:
            await self._offer_text(handoff)
        elif handoff.launch:
            await self._launch(handoff.launch)
        else:
            await self.copy(handoff.prompt, echo=False)

    async def _offer_text(self, handoff: "Handoff") -> None:
        from dejatui.screens.picker import Choice, PickerScreen

        choices = [
            Choice(f"Start in {name}", launch.folder or "", partial(self._launch, launch))
            for name, launch in handoff.elsewhere
        ]
        choices.append(Choice("Copy the digest", "", partial(self.copy, handoff.prompt, echo=False)))
        await self.app.push_screen(PickerScreen(self.keymap, "Instead", choices, handoff.problem))

    async def _export(self, session: Session) -> None:
        host, library = self.host, self.library
        if host.exporting.busy:
            self.footer.say("An export is still being written.")
            return

        def write(_: object) -> str:
            from dejatui.export import export

            return export(library, self._still_there(session))

        self.footer.say("Exporting…")
        report = "Exported. Patterns can miss secrets, so read it before you share it."
        host.exporting.submit(write, partial(host.tell, report))
