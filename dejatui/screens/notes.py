"""The Notes screen: a query, the notes that it finds, and the selected one in full."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from dejatui.errors import DejatuiError
from dejatui.index.note_schema import MEMORY, working_folder
from dejatui.index.notes.note import OUTCOMES, TYPES, Note, owner_of
from dejatui.model import Session
from dejatui.notes import lifecycle
from dejatui.notes.forgetting import source_session
from dejatui.notes.notebook import Selection
from dejatui.notes.places import place_of
from dejatui.notes.refreshing import current_notebook
from dejatui.notes.saving import save_note
from dejatui.notes.searching import live_then_retired
from dejatui.notes.sharing import share_note, unshare_note
from dejatui.screens.actions import Keymap
from dejatui.screens.answers import scope_label
from dejatui.screens.drafting import DraftScreen
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.screens.picker import Choice, PickerScreen
from dejatui.screens.transcript import open_transcript
from dejatui.search.query import parse
from dejatui.search.results import Hit
from dejatui.text.labels import home_label
from dejatui.widgets.line_editor import LineEditor
from dejatui.widgets.note_text import note_details, note_line, project_of
from dejatui.widgets.table import Column, Filling, Table

_LATER_PAGE = 200
_OUTCOMES = dict(zip(OUTCOMES, ("It helped", "It partly helped", "It misled"), strict=True))


class Row(NamedTuple):
    note: Note
    hit: Hit | None
    source: Session | None


class NotesScreen(ListScreen[Row]):
    CONTEXT = "notes"
    FOOTER_CONTEXTS = ("app",)
    NEED_NO_ROWS = ("add",)

    def __init__(
        self, keymap: Keymap, query: str = "", selected: str = "", this_project: bool = False
    ) -> None:
        """`selected` is the id of the note to start on."""
        columns: list[Column[Row] | Filling[Row]] = [
            Column("", lambda row: row.hit.mark if row.hit else ""),
            Column("", lambda row: row.note.type, "muted", from_width=70),
            Column("", lambda row: project_of(row.note), "project", most=12),
            Filling("", _text, wants=48),
            Column("", lambda row: owner_of(row.note), "muted", right=True),
        ]
        super().__init__(keymap, Table(columns))
        self.editor = LineEditor("Notes >", "type to search", query, self._search)
        self._folder = working_folder(self.host.demo)
        self._this_project, self._goes_to = this_project, selected
        self._limit = self.app.size.height
        self._shown_for = query, this_project
        self._more = self._any = False
        self._remarks: Sequence[str] = ()

    def compose(self) -> ComposeResult:
        yield from (self.editor, self._warnings, self.rows, self._nothing, self._details, self.footer)

    def type_in(self, event: events.Key | events.Paste) -> bool:
        return self.editor.edit(event)

    def load(self, is_cancelled: IsCancelled) -> list[Row]:
        library, limit = self.host.library, self._limit
        notebook = current_notebook(library, self._folder)
        selection = notebook.here if self._this_project else Selection(None)
        found = live_then_retired(notebook, parse(self.editor.text), selection, is_cancelled)
        page, wanted = list(islice(found, limit + 1)), self._note_to_select()
        if wanted and all(note.id != wanted for note, _ in page[:limit]):
            # It has moved down the list, as an archived one does, and the next key must still act on it.
            page += found
            limit += next((place for place, (note, _) in enumerate(page) if note.id == wanted), 0)
        rows = [Row(note, hit, source_session(library, note)) for note, hit in page[: limit + 1]]
        self._more, self._any, self._remarks = len(rows) > limit, bool(notebook.sources), notebook.warnings
        return rows[:limit]

    def key_of(self, item: Row) -> str:
        return item.note.id

    def show(self, items: list[Row]) -> None:
        asked, ids = (self.editor.text, self._this_project), list(map(self.key_of, items))
        if self._goes_to or asked != self._shown_for:
            self.rows.show(items, ids.index(self._goes_to) if self._goes_to in ids else 0)
        self._goes_to, self._shown_for, self._limit = "", asked, max(self._limit, len(items))
        super().show(items)

    def heading(self) -> str:
        return "Notes"

    def show_state(self) -> None:
        super().show_state()
        scope = scope_label(self._folder, self._this_project)
        self.editor.set_status([f"{len(self.rows.items):,}{'+' * self._more}", scope] * self.is_loaded)

    def hints_for(self, item: Row) -> dict[str, str]:
        return {
            "notes.open": "source" * bool(item.source),
            "notes.archive": "archive" if item.note.is_live else "unarchive",
            "notes.share": "unshare" if item.note.shared else "share",
        }

    def warnings(self) -> Sequence[str]:
        return self._remarks

    def why_empty(self) -> Sequence[str]:
        if self._any:
            wider = f" {self.key_for('toggle_scope')} searches all projects." * self._this_project
            return [f"No note matches.{wider}"]
        maker = " or ".join(self.keymap.labels("transcript.note")) or "the palette"
        return [
            "There are no notes yet. A note is one fact worth keeping.",
            f"{self.key_for('add')} writes one, and in a transcript {maker} makes one from a message.",
        ]

    def details(self, item: Row, width: int) -> list[Text]:
        source = f"{item.source.harness} · {item.source.title}" if item.source else ""
        return note_details(item.note, item.hit, width, self._details.size.height, source)

    async def chosen(self) -> Row | None:
        """A key acts on what was typed before it."""
        await self.loading_lane.settled()
        return self.rows.selected

    async def move(self, rows: int) -> None:
        await self.chosen()
        if self._more and self.rows.cursor + rows >= len(self.rows.items) - 1:
            self._limit += _LATER_PAGE
            self.read()
        await super().move(rows)

    async def action_open(self) -> None:
        row = await self._row_at_hand()
        if row and row.source:
            await open_transcript(self, row.source, row.note.message)
        elif row and row.note.session:
            self.footer.say("Its session is forgotten, excluded or on another machine.")
        elif row:
            self.footer.say("This note was not made from a session.")

    async def action_add(self) -> None:
        library, folder = self.host.library, self._folder

        def save(text: str, kind: str | None, everywhere: bool) -> tuple[Note, bool]:
            return save_note(library, folder, text, type=kind, everywhere=everywhere)

        def go_to(note: Note) -> None:
            self.editor.set_text("")
            self._goes_to = note.id

        place = place_of(folder) if folder else None
        project = place.project if place and place.in_repository else ""
        await self.app.push_screen(DraftScreen(self.keymap, project, save, then=go_to))

    async def action_retype(self) -> None:
        async def choose(note: Note, kind: str) -> None:
            await self._change(
                note, partial(lifecycle.update_note, type=kind, team=note.shared), f"It is a {kind}"
            )

        if row := await self._row_at_hand():
            choices = [
                Choice(one, "now" * (one == row.note.type), partial(choose, row.note, one)) for one in TYPES
            ]
            await self.app.push_screen(PickerScreen(self.keymap, "Type", choices))

    async def action_applied(self) -> None:
        async def choose(note: Note, outcome: str) -> None:
            record = partial(lifecycle.record_applied, outcome=outcome)
            await self._change(note, record, "Recorded", in_file=False)

        if row := await self._row_at_hand():
            choices = [Choice(words, one, partial(choose, row.note, one)) for one, words in _OUTCOMES.items()]
            await self.app.push_screen(PickerScreen(self.keymap, "Applied", choices))

    async def action_archive(self) -> None:
        if row := await self._row_at_hand():
            await self._set_state(row.note, "archived" if row.note.is_live else "active")

    async def action_invalidate(self) -> None:
        if row := await self._row_at_hand():
            await self._set_state(row.note, "invalidated")

    async def action_share(self) -> None:
        """It asks first, since the repository's file is the team's."""
        if (row := await self._row_at_hand()) is None or self._folder is None:
            return
        note, path = row.note, home_label(f"{place_of(self._folder).checkout}/{MEMORY}")
        if note.shared:
            title, run = (
                "Take it out of",
                partial(self._change, note, unshare_note, "It is personal again", in_file=False),
            )
        else:
            title, run = (
                "Write it into",
                partial(self._change, note, share_note, f"Shared. Commit {MEMORY} to pass it on"),
            )
        choices = [Choice(f"{title} {MEMORY}", "", run)]
        reason = f"This edits {path}, which everyone with the repository reads."
        await self.app.push_screen(
            PickerScreen(self.keymap, "Unshare" if note.shared else "Share", choices, reason)
        )

    def action_toggle_scope(self) -> None:
        self._this_project = not self._this_project
        self._search()

    def _note_to_select(self) -> str:
        row = self.rows.selected if (self.editor.text, self._this_project) == self._shown_for else None
        return self._goes_to or (row.note.id if row else "")

    async def _row_at_hand(self) -> Row | None:
        if (row := await self.chosen()) is None:
            self.footer.say("No note is selected.")
        return row

    async def _set_state(self, note: Note, state: str) -> None:
        news = "Brought back" if state == "active" else state.capitalize()
        await self._change(note, partial(lifecycle.set_state, state=state, team=note.shared), news)

    async def _change(
        self, note: Note, change: Callable[..., object], news: str, in_file: bool = True
    ) -> None:
        """`change` takes the library, the folder and the id. `in_file` says that it edits a team's entry."""
        host = self.host
        try:
            await host.write_now(partial(change, host.library, self._folder, note.id))
        except DejatuiError as refusal:
            self.show_receipt(str(refusal))
        else:
            host.reload()
            host.announce(news + f", in {MEMORY}" * (note.shared and in_file) + ".")

    def _search(self) -> None:
        self._limit = self.app.size.height
        self.read()


def _text(row: Row, room: int) -> Text:
    note = row.note
    state = "" if note.is_live else f"({note.state}) "
    line = Text.assemble((state, "warning"), note_line(note, row.hit, room - len(state)))
    if not note.is_live:
        line.stylize_before("muted", len(state))
    return line
