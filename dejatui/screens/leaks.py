"""The list of secrets to rotate, and the preview of the user's new patterns."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from dejatui.index.updates.freshen import UNMASKED_NOTE
from dejatui.index.writing.marks import LeakState, set_leak_state
from dejatui.leaks.context import Context
from dejatui.leaks.listing import Leak, leaks
from dejatui.leaks.patterns import apply_patterns, preview_patterns
from dejatui.screens.actions import Keymap
from dejatui.screens.confirming import DRY_RUN, ConfirmScreen
from dejatui.screens.forgetting import forget_sessions
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.picker import PickerScreen, session_choice
from dejatui.screens.redactions import DiffScreen
from dejatui.screens.transcript import open_transcript
from dejatui.search.matchers import Matcher
from dejatui.text.labels import counted, day_label
from dejatui.text.sanitise import one_line, sanitise
from dejatui.text.versions import MARKER_PATTERN
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import fitted, highlighted, rule

_PLACES_SHOWN = 3


class LeaksScreen(ListScreen[Leak]):
    CONTEXT = "leaks"

    def __init__(self, keymap: Keymap) -> None:
        columns: list[Column[Leak] | Filling[Leak]] = [
            Column("state", lambda one: one.state, lambda one: "warning" if one.state == "open" else "muted"),
            Column("kind", lambda one: one.kind, most=16),
            Filling("context", _short_context, wants=28),
            Column("sessions", lambda one: f"{len(one.places):,}", right=True),
            Column("first", lambda one: day_label(one.first_seen), "muted", from_width=76),
            Column("last", lambda one: day_label(one.last_seen), "muted"),
        ]
        super().__init__(keymap, Table(columns))
        self._pending: list[str] = []
        self._is_masking = True

    def load(self, is_cancelled: IsCancelled) -> list[Leak]:
        library = self.host.library
        self._pending = [kind for kind, _ in library.policy.pending]
        self._is_masking = library.policy.masking.enabled
        return leaks(library)

    def key_of(self, item: Leak) -> str:
        return item.fingerprint

    def show(self, items: list[Leak]) -> None:
        """Rows keep their places, so that marking one does not carry the cursor off with it."""
        places = {leak.fingerprint: place for place, leak in enumerate(self.rows.items)}
        super().show(sorted(items, key=lambda leak: places.get(leak.fingerprint, -1)))

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            # The context of a row may be the words of a session that has just been forgotten.
            untouched = [one for one in self.rows.items if all(held.id not in gone for held, _ in one.places)]
            self.is_loaded = bool(untouched)
            self.show(untouched)
        self.read()

    def heading(self) -> str:
        found = self.rows.items
        to_rotate = sum(leak.state == "open" for leak in found)
        return f"Leaks · {counted(len(found), 'secret')} · {to_rotate:,} to rotate" if found else "Leaks"

    def warnings(self) -> Sequence[str]:
        if not self._is_masking:
            return [UNMASKED_NOTE]
        waiting = f"New patterns mask on display only: {', '.join(self._pending)}."
        return [f"{waiting} Press {self.key_for('patterns')} to preview applying them."] * bool(self._pending)

    def why_empty(self) -> Sequence[str]:
        if not self._is_masking:
            return ["Secrets are not looked for. Remove `redact = false` to have them masked and listed."]
        return [
            "No secret has been masked. Add patterns of your own under [redaction.patterns] in config.toml."
        ]

    def details(self, item: Leak, width: int) -> list[Text]:
        lines = [rule(f"{item.kind} {item.fingerprint}", counted(len(item.places), "session"), width)]
        lines.append(_line(item.context, width))
        for session, _ in item.places[:_PLACES_SHOWN]:
            facts = f"{session.harness}  {session.project}  {day_label(session.updated)}  "
            lines.append(fitted(Text.assemble((facts, "muted"), session.title), width))
        return lines

    def hints_for(self, item: Leak) -> dict[str, str]:
        is_open = item.state == "open"
        return self.hints_if(rotated=is_open, not_a_secret=is_open, reopen=not is_open)

    async def action_open(self) -> None:
        if (leak := await self.chosen()) is None:
            return
        choices = [
            session_choice(session, partial(open_transcript, self, session, position, leak.context.marker))
            for session, position in leak.places
        ]
        if len(choices) == 1:
            await choices[0].run()
        else:
            await self.app.push_screen(PickerScreen(self.keymap, "Open", choices))

    async def action_diff(self) -> None:
        if leak := await self.chosen():
            await self.app.push_screen(DiffScreen(self.keymap, leak.places[0][0], leak.fingerprint))

    async def action_rotated(self) -> None:
        await self._mark("rotated")

    async def action_not_a_secret(self) -> None:
        await self._mark("not-a-secret")

    async def action_reopen(self) -> None:
        await self._mark("open")

    async def action_forget(self) -> None:
        if leak := await self.chosen():
            scope = f"Every session that holds this {leak.kind}. Forgetting does not make it safe: rotate it."
            await forget_sessions(self, [session for session, _ in leak.places], scope)

    async def action_patterns(self) -> None:
        await self.app.push_screen(PatternsScreen(self.keymap))

    async def _mark(self, state: LeakState) -> None:
        if leak := await self.chosen():
            host = self.host
            self.footer.say("Marking…", "strong")
            host.write_later(
                partial(set_leak_state, host.library, leak.fingerprint, state),
                lambda _: host.announce(f"Marked as {state}. The value stays masked."),
            )


class _Line(NamedTuple):
    words: str
    ink: str = ""
    example: Context | None = None


class PatternsScreen(ConfirmScreen[_Line]):
    VERB = "rewrite"
    LOADING = "Trying the new patterns on every stored message…"

    def __init__(self, keymap: Keymap) -> None:
        super().__init__(keymap, Table([Filling("", _effect_line)]))
        self._previewed: tuple[tuple[str, str], ...] = ()

    def load(self, is_cancelled: IsCancelled) -> list[_Line]:
        library, lines = self.host.library, []
        self._previewed = library.policy.pending
        for effect in preview_patterns(library, is_cancelled):
            lines.append(_Line(effect.summary, "strong"))
            lines += [_Line("", example=example) for example in effect.examples]
            lines += [
                _Line(f"only copy, cannot be undone: {one.title}", "warning") for one in effect.only_copies
            ]
        return lines

    def key_of(self, item: _Line) -> _Line:
        return item

    def heading(self) -> str:
        return f"Rewrite the stored text? {DRY_RUN}" if self.rows.items else "New patterns"

    def why_empty(self) -> Sequence[str]:
        return ["No pattern is waiting to be applied. Add one under [redaction.patterns] in config.toml."]

    def notes(self) -> Sequence[str]:
        return ["Removing a pattern later brings the text back, except in only copies."]

    async def carry_out(self) -> None:
        host, previewed = self.host, self._previewed
        if host.applying.busy:
            self.footer.say("The stored text is still being rewritten.")
            return

        def finish(_: None) -> None:
            host.reload()
            host.announce("The stored text is rewritten.")

        host.applying.submit(lambda _: apply_patterns(host.library, previewed), finish)
        await self.action_back()
        host.announce("Rewriting the stored text… It goes on even if you quit.")


def _line(context: Context, room: int) -> Text:
    return fitted(highlighted(sanitise(context.within(room)), Matcher()), room)


def _short_context(leak: Leak, room: int) -> Text:
    """The kind has a column of its own, and whole markers would leave no room for context."""
    before, _, after = (re.sub(MARKER_PATTERN, "[…]", part) for part in leak.context)
    return _line(Context(before, "••••", after), room)


def _effect_line(line: _Line, room: int) -> Text:
    return (
        Text("  ") + _line(line.example, room - 2) if line.example else Text(one_line(line.words), line.ink)
    )
