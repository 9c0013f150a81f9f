"""The Sources screen: each agent's store, and what is wrong with it."""

from collections.abc import Callable, Collection, Sequence

from rich.text import Text

from dejatui.health import Store, stores
from dejatui.install.checks import Wired, check_wiring
from dejatui.screens.actions import Keymap
from dejatui.screens.lane import IsCancelled
from dejatui.screens.listing import ListScreen
from dejatui.text.labels import counted, home_label, size_label
from dejatui.text.sanitise import one_line
from dejatui.widgets.table import Column, Filling, Table
from dejatui.widgets.typeset import fitted, hung, rule, wrapped

_STATE_INKS = {"ok": "good", "missing": "muted", "empty": "muted"}
_PATHS_SHOWN = 4


class SourcesScreen(ListScreen[Store]):
    CONTEXT = "sources"
    LOADING = "Looking at each agent's store…"
    MORE_DETAILS = "… `dejatui doctor` and `dejatui sources` print the rest."

    def __init__(self, keymap: Keymap) -> None:
        columns: list[Column[Store] | Filling[Store]] = [
            Column("agent", lambda store: store.name),
            Column("state", _state, lambda store: _STATE_INKS.get(store.state, "warning")),
            _figure("sessions", lambda store: f"{store.holdings.sessions:,}"),
            _figure("size", lambda store: size_label(store.size)),
            _figure("skipped", lambda store: f"{store.holdings.skipped:,}")._replace(from_width=70),
            _figure("redacted", lambda store: f"{store.holdings.redactions:,}"),
            Filling("", lambda store, _: Text(_first_path(store), "muted"), from_width=100),
        ]
        super().__init__(keymap, Table(columns))
        self._wiring: list[Wired] = []

    def load(self, is_cancelled: IsCancelled) -> list[Store]:
        self._wiring = self._wiring or check_wiring()
        return sorted(stores(self.host.library), key=lambda store: not store.findings)

    def reload(self, gone: Collection[str]) -> None:
        """Looking at every store is slow, and a busy agent must not keep it from ever finishing."""
        if not self.loading_lane.busy:
            self.read()

    def key_of(self, item: Store) -> str:
        return item.name

    def heading(self) -> str:
        if not (every := self.rows.items):
            return "Sources"
        found = sum(store.state != "missing" for store in every)
        troubled = sum(bool(store.findings) for store in every)
        return f"Sources · {found} of {counted(len(every), 'agent')} found" + (
            f" · {troubled} with problems" * bool(troubled)
        )

    def why_empty(self) -> Sequence[str]:
        return ["No reader could be loaded. `dejatui doctor` says why."]

    def details(self, item: Store, width: int) -> list[Text]:
        lines = [rule(one_line(item.label), counted(item.files, "file"), width)]
        wiring = [one for one in self._wiring if one.name == item.name and one.is_found]
        for problem, remedy in [*item.findings, *(found for one in wiring for found in one.findings)]:
            lines += hung(wrapped(Text(one_line(problem), "warning"), width - 2), "! ", "  ")
            lines += hung(wrapped(Text(remedy), width - 2), "  ", "  ")
        if item.state == "missing":
            lines += wrapped(
                Text("If it is elsewhere, name its folder under [roots] in config.toml. Tried:"), width
            )
        lines += [fitted(Text(home_label(path), "muted"), width) for path in item.paths[:_PATHS_SHOWN]]
        if more := item.paths[_PATHS_SHOWN:]:
            lines.append(Text(f"and {len(more):,} more", "muted"))
        for one in wiring:
            lines += wrapped(Text(_wiring_label(one)), width)
        return lines

    def hints_for(self, item: Store) -> dict[str, str]:
        return self.hints_if(open=item.holdings.sessions)

    async def action_open(self) -> None:
        store = await self.chosen()
        if store and store.holdings.sessions:
            await self.host.search_for(f"agent:{store.name} ")
        elif store:
            self.footer.say(f"No session of {store.label} is indexed, so there is nothing to search.")


def _state(store: Store) -> str:
    """Marked where it has a problem that the state alone would not suggest."""
    return store.state + " !" * bool(store.findings and store.state in _STATE_INKS)


def _wiring_label(wired: Wired) -> str:
    if wired.state == "wired":
        return "Its MCP server is wired" + (", and so are its hooks." if wired.hooks == "wired" else ".")
    return f"Its MCP server is not wired. `dejatui install {wired.name} --auto` gives it the memory."


def _first_path(store: Store) -> str:
    return home_label(store.paths[0]) if store.paths else ""


def _figure(title: str, figure: Callable[[Store], str]) -> Column[Store]:
    return Column(
        title, lambda store: figure(store) if store.files or store.holdings.sessions else "", right=True
    )
