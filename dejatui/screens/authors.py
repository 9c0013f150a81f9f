"""Today's file, with the session that wrote each line in the gutter."""

from collections.abc import Collection, Sequence

from rich.text import Text

from dejatui.blame.credits import Story, stories_of
from dejatui.blame.files import project_label_of
from dejatui.blame.lines import Line, blame_lines
from dejatui.blame.timeline import Event, file_at
from dejatui.screens.actions import Keymap
from dejatui.screens.blame import open_at_event
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.text.labels import counted, minute_label
from dejatui.widgets.authored_lines import AuthoredLines
from dejatui.widgets.story import speech_lines
from dejatui.widgets.typeset import end_of, rule


class AuthorsScreen(ListScreen[Line]):
    CONTEXT = "authors"

    def __init__(self, keymap: Keymap, path: str) -> None:
        super().__init__(keymap, AuthoredLines(path))
        self._path, self._label, self._attributed = path, "", 0
        self._telling = self.new_lane()
        self._told: Event | None = None
        self._stories: list[Story] = []

    def load(self, is_cancelled: IsCancelled) -> list[Line]:
        library = self.host.library
        file = file_at(library, self._path)
        self._label = project_label_of(library, file.path)
        return blame_lines(library, file)

    def reload(self, gone: Collection[str]) -> None:
        if any(line.session and line.session.id in gone for line in self.rows.items):
            self.is_loaded = False
            self.show([])
        self._told = None
        self.read()

    def key_of(self, item: Line) -> int:
        return item.number

    def show(self, items: list[Line]) -> None:
        self._attributed = sum(line.edit is not None for line in items)
        super().show(items)

    def show_state(self) -> None:
        super().show_state()
        edit = self.rows.selected.edit if self.rows.selected else None
        if edit and edit != self._told:
            self._told, library = edit, self.host.library
            self._telling.submit(lambda _: stories_of(library, [edit]), self._keep_stories)

    def heading(self) -> str:
        lines = len(self.rows.items)
        share = f" · {self._attributed:,} of {counted(lines, 'line')} attributed" if lines else ""
        return (
            end_of(self._label or "Lines", self.app.size.width - len(share) - len(self.place()) - 2) + share
        )

    def why_empty(self) -> Sequence[str]:
        return ["The file is empty."]

    def details(self, item: Line, width: int) -> list[Text]:
        if not (item.edit and item.session):
            return [
                rule("", "", width),
                Text("No recorded edit is known to have written this line.", "muted"),
            ]
        lines = [rule(Text(item.session.title, "strong"), minute_label(item.edit.time), width)]
        for story in self._stories:
            if story.event[:4] == item.edit[:4]:
                asked, concluded = speech_lines(story, width, 1)
                lines += asked + concluded
        return lines

    def hints_for(self, item: Line) -> dict[str, str]:
        return self.hints_if(open=item.edit, next_author=self._attributed)

    async def action_open(self) -> None:
        if line := await self.chosen():
            if line.edit:
                await open_at_event(self, line.edit)
            else:
                self.footer.say("No recorded edit is known to have written this line.")

    async def action_next_author(self) -> None:
        await self._go_to_run(1)

    async def action_previous_author(self) -> None:
        await self._go_to_run(-1)

    async def _go_to_run(self, step: int) -> None:
        await self.chosen()
        lines, here = self.rows.items, self.rows.cursor
        for place in range(here + step, len(lines) if step > 0 else -1, step):
            if lines[place].edit and (place == 0 or lines[place - 1].edit != lines[place].edit):
                await self.move(place - here)
                return
        self.footer.say(f"No edit begins {'below' if step > 0 else 'above'} this line.")

    def _keep_stories(self, stories: list[Story]) -> None:
        self._stories = stories
        self.show_state()
