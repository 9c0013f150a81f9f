"""Reading one session."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial
from itertools import filterfalse

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from dejatui.index.library import Library
from dejatui.model import Session
from dejatui.screens.actions import Action, Keymap
from dejatui.screens.base import WHEEL_LINES, ActionScreen
from dejatui.screens.lane import IsCancelled
from dejatui.screens.picker import PickerScreen, session_choice
from dejatui.screens.session import SessionScreen
from dejatui.search import within
from dejatui.search.matchers import Matcher
from dejatui.search.results import Hit
from dejatui.text.labels import counted, day_label, marks_of, minute_label, outcome_label
from dejatui.widgets.bars import Header, Notes
from dejatui.widgets.code import language_of
from dejatui.widgets.conversation import RELATIVES, REWOUND, Conversation
from dejatui.widgets.hit_list import project_name
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.markdown import markdown_lines
from dejatui.widgets.transcript import TranscriptView

MoveInList = Callable[[int], Awaitable[Hit | None]]

_ROOM_FOR_DAY, _ROOM_FOR_TIME = 76, 100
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
        self._matches = within.Matches(library, hit, sought)
        """What `n` goes through. After the session has changed, it is renewed when next needed."""
        self.view = TranscriptView(
            Conversation(library, hit.session), self._matches.matcher, width, height - 2
        )
        self._header = Header()
        self._prompt = LineEditor("/", "find in this session", on_edit=self._highlight_typed)
        self._prompt.display = False
        self._pairing, self._counting = self.new_lane(), self.new_lane()
        self._paired: Session | None = None
        self._is_gone = self._asked_to_follow = False
        self._absence = Notes("nothing")

    def compose(self) -> ComposeResult:
        yield from (self._header, self.view, self._absence, self.footer, self._prompt)

    def on_mount(self) -> None:
        self._arrive(self._opens_at)
        if self.library.catalog.as_it_is_now(self.hit.session) is None:
            self._set_gone(True)

    def reload(self, gone: Collection[str]) -> None:
        session = self.library.catalog.as_it_is_now(self.hit.session)
        if session:
            earlier, conversation = self.view.conversation, Conversation(self.library, session)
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
        self.view.highlight(self._matches.matcher)

    async def action_submit(self) -> None:
        self._prompt.display = False
        if self._prompt.text:
            self._find_anew(self._prompt.text)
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
            session_choice(one, partial(open_transcript, self, one))._replace(
                detail=f"{kind} · {counted(one.messages, 'message')}"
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
                self._pairing.cancel()
                self._counting.cancel()
                self._paired = None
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
        if self._matches.total is None and not self._counting.busy:
            self._counting.submit(self._matches.count, lambda _: self._show_place())
        if self._paired != (session := self.hit.session):
            self._paired = session
            self._pairing.submit(partial(within.calls_answered, self.library, session), self._keep_calls)

    def _keep_calls(self, calls: dict[int, int]) -> None:
        self.view.conversation.learn_results(calls)
        self.view.rebuild_folds()
        self._show_place()

    def _highlight_typed(self) -> None:
        typed = self._prompt.text
        self.view.highlight(within.literal(typed) if typed else self._matches.matcher)

    def _find_anew(self, sought: str) -> None:
        self._counting.cancel()
        self._matches = within.Matches(self.library, self.hit, sought)

    async def _go_to_prompt(self, step: int) -> None:
        conversation, session = self.view.conversation, self.hit.session
        here = self.view.cursor.entry + (step < 0 and not self.view.is_at_head)

        def look(is_cancelled: IsCancelled) -> int | None:
            prompts = within.prompts_beyond(self.library, session, here, step, is_cancelled)
            return next(filterfalse(conversation.is_folded_away, prompts), None)

        if (prompt := await self.work_out(look, "Reading on")) is None:
            self.footer.say(f"There is no {'later' if step > 0 else 'earlier'} prompt.")
        else:
            self.view.go_to_message(prompt)

    async def _go_to_match(self, step: int, from_here: bool = False) -> None:
        if self._matches.hit.session != self.hit.session:
            self._find_anew(self._matches.sought)
        matches, position = self._matches, self.view.position
        look = partial(matches.beyond, position, step)
        found = await self.work_out(partial(look, inclusive=True), "Finding")
        # A closed fold may hide a match in the very message that the cursor is on.
        if found == (position, False) and not (step > 0 and self.view.is_on_closed_fold):
            if self.view.go_to_further_match(step, from_here):
                self._read_ahead()
                return
            found = await self.work_out(look, "Finding")
        if found:
            self.view.go_to_match_in(found.position, step)
            if found.went_round:
                self.footer.say(f"Went round to the {'first' if step > 0 else 'last'} match.")
        elif matches.sought:
            self.footer.say(f"Not found: {matches.sought}")
        else:
            self.footer.say(f"No matches. {self.key_for('find')} finds text.")
        self._read_ahead()

    async def _go_to_hit(self, step: int) -> None:
        hit = await self._move_in_list(step) if self._move_in_list else None
        if hit is None:
            self.footer.say(f"There is no {'next' if step > 0 else 'previous'} hit.")
            return
        self._pairing.cancel()
        self.hit, self._paired = hit, None
        self._find_anew("")
        self.view.load(Conversation(self.library, hit.session), hit.matcher)
        self._set_gone(False)
        self._arrive(None)

    def _match_total(self) -> int | None:
        """None once the session has grown or been rewritten, until `n` has them counted again."""
        then, now = self._matches.hit.session, self.hit.session
        is_current = (then.messages, then.withdrawn) == (now.messages, now.withdrawn)
        return self._matches.total if is_current else None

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
            next_match=self._match_total() != 0 and (self._matches.sought or self.hit.match),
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
        if message and message.time and (width := self.app.size.width) >= _ROOM_FOR_DAY:
            place = f"{(minute_label if width >= _ROOM_FOR_TIME else day_label)(message.time)} · {place}"
        self._header.show(Text.assemble(f" {heading} · ", (session.title, "strong")), Text(f" {place} "))
        total = self._match_total()
        self._asked_to_follow = self._asked_to_follow and self.view.is_at_end
        if self._asked_to_follow:
            self.footer.set_status("following")
        elif total and (match := self._matches.number_of(position)):
            self.footer.set_status(f"match {match:,} of {total:,}")
        else:
            self.footer.set_status(f"{total:,} match{'es' * (total > 1)}" if total else "")


async def open_transcript(
    screen: ActionScreen,
    session: Session,
    position: int | None = None,
    sought: str = "",
    offset: int | None = None,
) -> None:
    """At a message, or at the start. `n` then goes through the places that hold `sought`."""
    library, at = screen.host.library, None if position is None else (position, offset)
    hit = Hit(library.catalog.as_it_is_now(session) or session, None)
    viewer = TranscriptScreen(library, screen.keymap, hit, at, sought=sought)
    await screen.app.push_screen(viewer)


def warm_up() -> None:
    """Loads the parser and the lexers that a first page is likely to need."""
    markdown_lines("".join(f"```{name}\nx\n```\n" for name in ("bash", "diff", "python")), 80, Matcher())
    language_of("x.py")
