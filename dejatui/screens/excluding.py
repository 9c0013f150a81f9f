"""Excluding a project, and the list of exclusions."""

from collections.abc import Sequence

from rich.text import Text

from dejatui.index.exclusions import Exclusion, add_exclusion, exclusions_path, remove_exclusion
from dejatui.screens.actions import Keymap
from dejatui.screens.confirming import DRY_RUN, ConfirmScreen
from dejatui.screens.forgetting import forget_project
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.text.labels import counted, home_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.table import Column, Filling, Table


class ExcludeScreen(ConfirmScreen[str]):
    """Its rows are the projects that would be hidden, since a folder takes those under it too."""

    VERB = "exclude"

    def __init__(self, keymap: Keymap, path: str) -> None:
        super().__init__(keymap, Table([Filling("would be hidden", lambda one, _: Text(home_label(one)))]))
        self._path = path

    def load(self, is_cancelled: IsCancelled) -> list[str]:
        exclusion = Exclusion(self._path, dejas=False)
        return [
            path for path in self.host.library.catalog.project_paths() if exclusion.covers("", path, path)
        ]

    def key_of(self, item: str) -> str:
        return item

    def heading(self) -> str:
        return f"Exclude {counted(len(self.rows.items), 'project')}? {DRY_RUN}"

    def why_empty(self) -> Sequence[str]:
        return [f"No session of {home_label(self._path)} is on show, so there is nothing to exclude."]

    def notes(self) -> Sequence[str]:
        return [
            "Sessions in this folder or under it are hidden, and new ones are not read.",
            "Nothing is deleted: you are asked about that next.",
            "The Exclusions screen takes it back.",
        ]

    async def carry_out(self) -> None:
        host, path = self.host, self._path
        await host.write_now(lambda: add_exclusion(host.library.folders, path))
        host.reload()
        await self.action_back()
        offer = f"{home_label(path)} is excluded. Forget what is already stored of it too?"
        await forget_project(host.screens[-1], path, offer)


class ExclusionsScreen(ListScreen[Exclusion]):
    CONTEXT = "exclusions"

    def __init__(self, keymap: Keymap) -> None:
        columns: list[Column[Exclusion] | Filling[Exclusion]] = [
            Column("set in", lambda one: "deja" if one.dejas else "dejatui", "muted"),
            Filling("pattern", lambda one, _: Text(one_line(one.pattern))),
        ]
        super().__init__(keymap, Table(columns))

    def load(self, is_cancelled: IsCancelled) -> list[Exclusion]:
        return list(dict.fromkeys(self.host.library.gate.exclusions))

    def key_of(self, item: Exclusion) -> Exclusion:
        return item

    def heading(self) -> str:
        return f"Exclusions · {counted(len(self.rows.items), 'pattern')}"

    def why_empty(self) -> Sequence[str]:
        return ["No project is excluded. Select one of its sessions, and exclude it from the palette."]

    def notes(self) -> Sequence[str]:
        file = home_label(exclusions_path(self.host.library.folders))
        return [f"These projects are hidden and not read. Ours are listed in {file}"]

    def hints_for(self, item: Exclusion) -> dict[str, str]:
        return self.hints_if(remove=not item.dejas, forget=not item.dejas)

    async def action_remove(self) -> None:
        if exclusion := await self._ours():
            host = self.host
            await host.write_now(lambda: remove_exclusion(host.library.folders, exclusion.pattern))
            host.reload()
            await self.loading_lane.settled()
            host.announce(f"No longer excluded: {exclusion.pattern}")

    async def action_forget(self) -> None:
        if exclusion := await self._ours():
            await forget_project(self, exclusion.pattern)

    async def _ours(self) -> Exclusion | None:
        exclusion = await self.chosen()
        if exclusion and exclusion.dejas:
            self.footer.say("This is deja's. Change its exclude file, or DEJA_EXCLUDE_PROJECTS.")
            return None
        return exclusion
