"""The times an error was seen, and what followed each."""

from collections.abc import Collection, Sequence

from rich.text import Text

from dejatui.model import Session
from dejatui.remedies.fixes import Fix, Fixes, error_at, find_fixes
from dejatui.screens.actions import Keymap
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.transcript import open_transcript
from dejatui.text.labels import day_label, first_line
from dejatui.text.sanitise import one_line
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import fitted, rule

_MOST = 200
_LONGEST_LINE = 400
_INKS = {
    **dict.fromkeys(("worked", "passed"), "good"),
    **dict.fromkeys(("failed", "error", "pasted"), "bad"),
}


class FixesScreen(ListScreen[Fix]):
    CONTEXT = "fixes"
    LOADING = "Looking for this error…"

    def __init__(self, keymap: Keymap, session: Session, position: int) -> None:
        """For the error in that message of the session."""
        columns: list[Column[Fix] | Filling[Fix]] = [
            Column("outcome", lambda one: one.verdict, lambda one: _INKS.get(one.verdict, "muted")),
            Column("agent", lambda one: one.session.harness, "muted", from_width=70),
            Column("project", lambda one: one.session.project, "project", most=16),
            Column("when", lambda one: day_label(one.time), "muted"),
            Filling("session", self._title),
        ]
        super().__init__(keymap, Table(columns))
        self._session, self._position = session, position
        self._answer = Fixes("", [], False)

    def load(self, is_cancelled: IsCancelled) -> list[Fix]:
        library = self.host.library
        text = error_at(library, self._session, self._position)
        self._answer = find_fixes(library, text, _MOST, None, is_cancelled) if text else Fixes("", [], False)
        return self._answer.found

    def key_of(self, item: Fix) -> tuple[str, int]:
        return item.source.id, item.message

    def reload(self, gone: Collection[str]) -> None:
        if gone:
            # The heading too may be the words of a session that has just been forgotten.
            self._answer, self.is_loaded = Fixes("", [], False), False
            self.show([])
        self.read()

    def heading(self) -> str:
        return f"Fixes · {self._answer.error}" if self._answer.error else "Fixes"

    def why_empty(self) -> Sequence[str]:
        reason = "No session shows this error." if self._answer.error else "There is no error message here."
        return [reason, f"Press {self.key_for('back')} to go back."]

    def notes(self) -> Sequence[str]:
        return [f"These are the first {_MOST}. `dejatui fix --all` lists every one."] * self._answer.more

    def details(self, item: Fix, width: int) -> list[Text]:
        room = max(self._details.size.height - 1, 3)
        lines = [
            Text.assemble((f" {label:7}", _INKS.get(label, "muted")), first_line(text, _LONGEST_LINE))
            for label, text in item.story(room)
        ]
        where = "in a subagent" * (item.source.number != item.session.number)
        return [rule(item.outcome, where, width), *(fitted(line, width) for line in lines)]

    async def action_open(self) -> None:
        if fix := await self.chosen():
            await open_transcript(self, fix.source, fix.message, fix.error)

    def _title(self, fix: Fix, room: int) -> Text:
        here = "(this session) " * (fix.source.number == self._session.number)
        return Text.assemble((here, "muted"), one_line(fix.session.title))
