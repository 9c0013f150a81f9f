"""Reading one session."""

from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from dejatui.index.library import Library
from dejatui.model import Session
from dejatui.screens.actions import Action, Keymap
from dejatui.screens.answers import as_it_is_now
from dejatui.screens.base import WHEEL_LINES, ActionScreen
from dejatui.screens.picker import Choice, PickerScreen
from dejatui.screens.session import SessionScreen
from dejatui.search import within
from dejatui.search.engine import matching_messages
from dejatui.search.matchers import Matcher
from dejatui.search.results import Hit
from dejatui.text.labels import counted, marks_of, minute_label, outcome_label
from dejatui.widgets.bars import Header, Notes
from dejatui.widgets.code import language_of
from dejatui.widgets.conversation import RELATIVES, REWOUND, Conversation
from dejatui.widgets.hit_list import project_name
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.markdown import markdown_lines
from dejatui.widgets.transcript import TranscriptView

MoveInList = Callable[[int], Awaitable[Hit | None]]

_ROOM_FOR_TIME = 100
_NEED_NO_SESSION = frozenset({"back", "undo", "help", "next_hit", "previous_hit"})


class TranscriptScreen(SessionScreen):
    CONTEXT = "transcript"

    def __init__(
        self,
        library: Library,
        keymap: Keymap,
        hit: Hit,
        at: tuple[int, int | None] | None = None,
        move_in_list: MoveInList | None = None,
        sought: str = "",
    ) -> None:
        """It opens `at` a message and an offset in it, or else at the hit's best passage or the start."""
        super().__init__(library, keymap)
        self.hit = hit
        self._opens_at, self._move_in_list = at, move_in_list
        width, height = self.app.size
        matcher = within.literal(sought) if sought else hit.matcher
        self.view = TranscriptView(Conversation(library, hit.session), matcher, width, height - 2)
        self._header, self._prompt = Header(), LineEditor("/", "find in this session")
        self._prompt.display = False
        self._outlining, self._finding = self.new_lane(), self.new_lane()
        self._outline: within.Outline | None = None
        self._found: list[int] | None = None
        """The messages that `n` goes through, once they are known."""
        self._sought = sought
        self._has_changed = False
        """Since the outline and the matches were read."""
        self._is_gone = self._asked_to_follow = False
        self._absence = Notes("nothing")

    def compose(self) -> ComposeResult:
        yield from (self._header, self.view, self._absence, self.footer, self._prompt)

    def on_mount(self) -> None:
        self._arrive(self._opens_at)
        if as_it_is_now(self.library, self.hit.session) is None:
            self._set_gone(True)

    def reload(self, gone: Collection[str]) -> None:
        session = as_it_is_now(self.library, self.hit.session)
        if session:
            earlier, conversation = self.view.conversation, Conversation(self.library, session)
            self._has_changed |= session != self.hit.session
            self.hit = self.hit._replace(session=session)
            self.view.reload(conversation)
            if conversation.rewrites(earlier) and not self._is_gone:
                self.footer.say("The agent has rewritten this session, so it was read again.")
        self._set_gone(session is None)

    def on_resize(self) -> None:
        self._show_place()

    def contexts(self) -> tuple[str, ...]:
        return ("find",) if self._prompt.display else super().contexts()

    def type_in(self, event: events.Key | events.Paste) -> bool:
        return self._prompt.display and self._prompt.edit(event)

    async def perform(self, action: Action) -> None:
        if self._is_gone and action.context != "app" and action.name not in _NEED_NO_SESSION:
            self.footer.say("There is no session here now.")
            return
        await super().perform(action)
        if self.is_attached:
            self._show_place()

    async def session_at_hand(self) -> Session:
        return self.hit.session

    async def wheel(self, step: int) -> None:
        self.view.scroll_by(step * WHEEL_LINES)
        self._show_place()

    async def click(self, x: int, y: int) -> None:
        before = self.view.cursor
        if (line := self.view.line_at(x, y)) is not None:
            self.view.point_at(line)
            if self.view.cursor == before and self.view.is_at_head:
                self.view.toggle_fold()
            self._show_place()

    async def action_copy(self) -> None:
        if text := self.view.text_at_cursor:
            await self.copy(text)
        else:
            self.footer.say("There is no message at the cursor.")

    async def action_note(self) -> None:
        from dejatui.screens.drafting import draft_from_message

        if text := self.view.text_at_cursor:
            await draft_from_message(self, self.hit.session, self.view.position, text)
        else:
            self.footer.say("There is no message at the cursor.")

    async def action_blame(self) -> None:
        from dejatui.screens.blame import blame_at

        await blame_at(self, self.hit.session, self.view.cursor.entry)

    def action_down(self) -> None:
        self.view.move(1)

    def action_up(self) -> None:
        self.view.move(-1)

    def action_page_down(self) -> None:
        self.view.scroll_by(self.view.page)

    def action_page_up(self) -> None:
        self.view.scroll_by(-self.view.page)

    def action_half_page_down(self) -> None:
        self.view.scroll_by(self.view.page // 2)

    def action_half_page_up(self) -> None:
        self.view.scroll_by(-(self.view.page // 2))

    def action_start(self) -> None:
        self.view.go_to_start()

    def action_end(self) -> None:
        self.view.go_to_end()

    def action_follow(self) -> None:
        self.view.go_to_end()
        self._asked_to_follow = True

    async def action_toggle_fold(self) -> None:
        if self.view.cursor.entry == RELATIVES:
            await self.action_relatives()
        elif not self.view.toggle_fold():
            self.view.move(1)

    def action_toggle_folds(self) -> None:
        self.view.toggle_folds()

    async def action_next_prompt(self) -> None:
        await self._go_to_prompt(1)

    async def action_previous_prompt(self) -> None:
        await self._go_to_prompt(-1)

    def action_find(self) -> None:
        self._prompt.set_text("")
        self._prompt.display = True

    def action_cancel(self) -> None:
        self._prompt.display = False

    async def action_submit(self) -> None:
        self._prompt.display = False
        if self._prompt.text:
            self._sought, self._found = self._prompt.text, None
            self.view.highlight(within.literal(self._sought))
            self._finding.cancel()
        await self._go_to_match(1, from_here=bool(self._prompt.text))

    async def action_next_match(self) -> None:
        await self._go_to_match(1)

    async def action_previous_match(self) -> None:
        await self._go_to_match(-1)

    async def action_next_hit(self) -> None:
        await self._go_to_hit(1)

    async def action_previous_hit(self) -> None:
        await self._go_to_hit(-1)

    async def action_fixes(self) -> None:
        from dejatui.screens.fixes import FixesScreen

        conversation, entry = self.view.conversation, self.view.cursor.entry
        message = conversation.message(entry) if entry >= 0 else None
        if message and message.role in ("command", "output", "user"):
            await self.app.push_screen(FixesScreen(self.keymap, self.hit.session, self.view.position))
        else:
            self.footer.say("Move to a failed command, or to a prompt with an error in it.")

    async def action_relatives(self) -> None:
        conversation = self.view.conversation
        kin = [("parent", conversation.parent)] if conversation.parent else []
        kin += [("subagent", subagent) for subagent in conversation.subagents]
        choices = [
            Choice(
                one.title, f"{kind} · {counted(one.messages, 'message')}", partial(open_transcript, self, one)
            )
            for kind, one in kin
        ]
        if len(choices) > 1:
            await self.app.push_screen(PickerScreen(self.keymap, "Open", choices))
        elif choices:
            await choices[0].run()
        else:
            self.footer.say("This session has no subagents and no parent.")

    def _set_gone(self, is_gone: bool) -> None:
        if is_gone != self._is_gone:
            self._is_gone, self.view.display, self._prompt.display = is_gone, not is_gone, False
            if is_gone:
                self._outlining.cancel()
                self._finding.cancel()
                self.clear_messages()
        self._absence.show([self.gone_note()] if is_gone else ())
        self._show_place()

    def _arrive(self, at: tuple[int, int | None] | None) -> None:
        if at:
            self.view.go_to_best_match(*at)
        elif self.hit.snippets:
            self.view.go_to_best_match(self.hit.snippets[0].message)
        else:
            self.view.go_to_start()
        self._show_place()
        # Threads share the interpreter, so reading the whole session now would delay the first page.
        self.call_after_refresh(self._read_ahead)

    def _read_ahead(self) -> None:
        library, hit = self.library, self.hit
        again, self._has_changed = self._has_changed, False
        if again or (self._outline is None and not self._outlining.busy):
            self._outlining.submit(partial(within.outline, library, hit.session), self._keep_outline)
        if again or (self._found is None and not self._finding.busy):
            find = (
                partial(within.messages_holding, library, hit.session, self.view.matcher)
                if self._sought
                else partial(matching_messages, library, hit)
            )
            self._finding.submit(find, self._keep_found)

    async def _wait_for_reading(self) -> within.Outline:
        self._read_ahead()
        await self.wait_for(self.settled(), "Reading the whole session")
        return self._outline or within.Outline([], {})

    def _keep_outline(self, outline: within.Outline) -> None:
        self._outline = outline
        self.view.conversation.learn_results(outline.calls)
        self.view.rebuild_folds()
        self._keep_found(self._found)

    def _keep_found(self, positions: list[int] | None) -> None:
        self._found = None if positions is None else sorted(positions, key=self._reading_order)
        self._show_place()

    def _reading_order(self, position: int) -> tuple[int, int]:
        """A result is read straight after its call."""
        return (self._outline.calls.get(position, position) if self._outline else position), position

    async def _go_to_prompt(self, step: int) -> None:
        prompts = (await self._wait_for_reading()).prompts
        conversation, cursor = self.view.conversation, self.view.cursor
        here = cursor.entry + (step < 0 and not self.view.is_at_head)
        ahead = (prompt for prompt in prompts[::step] if (prompt - here) * step > 0)
        prompt = next((prompt for prompt in ahead if not conversation.is_folded_away(prompt)), None)
        if prompt is None:
            self.footer.say(f"There is no {'later' if step > 0 else 'earlier'} prompt.")
        else:
            self.view.go_to_message(prompt)

    async def _go_to_match(self, step: int, from_here: bool = False) -> None:
        await self._wait_for_reading()
        found, position = self._found, self.view.position
        if not found:
            finder = self.key_for("find")
            missing = f"Not found: {self._sought}" if self._sought else f"No matches. {finder} finds text."
            self.footer.say(missing)
            return
        if position in found and self.view.go_to_further_match(step, from_here):
            return
        here = self._reading_order(position)
        # A closed fold may hide a match in the very message that the cursor is on.
        unseen = step > 0 and self.view.is_on_closed_fold
        bisect = bisect_right if step > 0 and not unseen else bisect_left
        number = bisect(found, here, key=self._reading_order) - (step < 0)
        if not 0 <= number < len(found):
            self.footer.say("Went round to the first match." if step > 0 else "Went round to the last match.")
        self.view.go_to_match_in(found[number % len(found)], step)

    async def _go_to_hit(self, step: int) -> None:
        # When a session leaves the list, the cursor there is already on the one that followed it.
        rows = 0 if self._is_gone and step > 0 else step
        hit = await self._move_in_list(rows) if self._move_in_list else None
        if hit is None:
            self.footer.say(f"There is no {'next' if step > 0 else 'previous'} hit.")
            return
        self._outlining.cancel()
        self._finding.cancel()
        self.hit, self._outline, self._found, self._sought = hit, None, None, ""
        self.view.load(Conversation(self.library, hit.session), hit.matcher)
        self._set_gone(False)
        self._arrive(None)

    def _hints(self) -> dict[str, str]:
        """The footer offers what applies to this session, and at the cursor."""
        if self._is_gone:
            return {
                one.id: "" for one in self.keymap.actions(self.CONTEXT) if one.name not in _NEED_NO_SESSION
            }
        session, conversation, entry = self.hit.session, self.view.conversation, self.view.cursor.entry
        message = conversation.message(entry) if entry >= 0 else None
        result = conversation.result_of(entry) if message and message.role == "command" else None
        return self.hints_if(
            next_match=self._found,
            fixes=result and outcome_label(result[1]),
            blame=message and message.role == "edit",
            toggle_fold=conversation.can_fold(entry),
            diff=session.secrets,
            resume=not session.machine,
            next_hit=self._move_in_list,
        )

    def _show_place(self) -> None:
        self.reword_hints(self._hints())
        if self._is_gone:
            self._header.show(Text(f" {self.hit.session.harness} · {self.hit.session.id}"), Text())
            self.footer.set_status("")
            return
        session, entry, position = self.hit.session, self.view.cursor.entry, self.view.position
        heading = " · ".join(filter(None, (session.harness, project_name(session), marks_of(session))))
        message = self.view.conversation.message(entry) if entry >= 0 else None
        number = max(min(entry + 1, session.messages), 1)
        place = "withdrawn" if entry >= REWOUND else f"{number:,}/{session.messages:,}"
        if message and message.time and self.app.size.width >= _ROOM_FOR_TIME:
            place = f"{minute_label(message.time)} · {place}"
        self._header.show(Text.assemble(f" {heading} · ", (session.title, "strong")), Text(f" {place} "))
        found = self._found or []
        self._asked_to_follow = self._asked_to_follow and self.view.is_at_end
        if self._asked_to_follow:
            self.footer.set_status("following")
        elif position in found:
            self.footer.set_status(f"match {found.index(position) + 1:,} of {len(found):,}")
        else:
            self.footer.set_status(f"{len(found):,} match{'es' * (len(found) > 1)}" if found else "")


async def open_transcript(
    screen: ActionScreen,
    session: Session,
    position: int | None = None,
    sought: str = "",
    offset: int | None = None,
) -> None:
    """At a message, or at the start. `n` then goes through the places that hold `sought`."""
    at = None if position is None else (position, offset)
    viewer = TranscriptScreen(screen.host.library, screen.keymap, Hit(session, None), at, sought=sought)
    await screen.app.push_screen(viewer)


def warm_up() -> None:
    """Loads the parser and the lexers that a first page is likely to need."""
    markdown_lines("".join(f"```{name}\nx\n```\n" for name in ("bash", "diff", "python")), 80, Matcher())
    language_of("x.py")
