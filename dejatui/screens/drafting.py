"""Writing a note: from the message at the viewer's cursor, or from nothing."""

import asyncio
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from dejatui.errors import UsageError
from dejatui.index.notes.note import LONGEST_TEXT, TYPES, Note
from dejatui.index.projects import project_label
from dejatui.model import Session
from dejatui.notes.saving import USUAL_TYPE, draft_of, note_from_message
from dejatui.screens.actions import Keymap
from dejatui.screens.base import ActionScreen
from dejatui.widgets.bars import Header, Notes
from dejatui.widgets.line_editor import ParagraphEditor

Save = Callable[[str, str | None, bool], tuple[Note, bool]]
"""Given the text, the type if one was chosen, and whether it is global. It runs on a thread."""


class DraftScreen(ActionScreen):
    CONTEXT = "draft"

    def __init__(
        self,
        keymap: Keymap,
        project: str,
        save: Save,
        text: str = "",
        then: Callable[[Note], None] = lambda _: None,
    ) -> None:
        """With no `project` the note is global. `then` is called once it is saved."""
        super().__init__(keymap)
        self._project, self._save, self._then = project_label(project), save, then
        self._type: str | None = None
        self._everywhere = not project
        self._header, self._refusal = Header(), Notes("warnings", "warning")
        self._editor = ParagraphEditor(">", "one fact worth keeping", text)
        self._show_state()

    def compose(self) -> ComposeResult:
        yield from (self._header, self._refusal, self._editor, self.footer)

    def type_in(self, event: events.Key | events.Paste) -> bool:
        self._refusal.show(())
        edited = self._editor.edit(event)
        self._show_state()
        return edited

    async def action_submit(self) -> None:
        """A refusal leaves what was typed."""
        host, text = self.host, self._editor.text
        try:
            note, is_new = await host.write_now(lambda: self._save(text, self._type, self._everywhere))
        except UsageError as refusal:
            self._refusal.show([str(refusal)])
            return
        await self.action_back()
        self._then(note)
        host.reload()
        host.announce(f"Saved the note {note.id}." if is_new else f"Strengthened {note.id}, which says that.")

    def action_next_type(self) -> None:
        self._type = TYPES[(TYPES.index(self._type or USUAL_TYPE) + 1) % len(TYPES)]
        self._show_state()

    def action_toggle_scope(self) -> None:
        self._everywhere = not (self._everywhere and self._project)
        self._show_state()

    def action_clear(self) -> None:
        self._editor.set_text("")
        self._show_state()

    def _show_state(self) -> None:
        scope = "every project" if self._everywhere else self._project
        heading = Text(f" New note · {self._type or USUAL_TYPE} · for {scope}", "strong")
        self._header.show(heading, Text(f" {len(self._editor.text):,}/{LONGEST_TEXT:,} "))


async def draft_from_message(screen: ActionScreen, session: Session, position: int, text: str) -> None:
    library = screen.host.library

    def save(text: str, kind: str | None, everywhere: bool) -> tuple[Note, bool]:
        return note_from_message(library, session, position, text, kind, everywhere=everywhere)

    draft = await asyncio.to_thread(draft_of, library, text)
    await screen.app.push_screen(DraftScreen(screen.keymap, session.project_path, save, draft))
