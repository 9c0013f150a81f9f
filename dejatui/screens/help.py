"""The keys of the screen it was opened from, with their ids, and what the marks and filters mean."""

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from dejatui.screens.actions import Keymap, contexts_of
from dejatui.screens.base import WHEEL_LINES, ActionScreen
from dejatui.widgets.canvas import Canvas
from dejatui.widgets.typeset import fitted, hung, rule, spread, wrapped

Section = tuple[str, list[tuple[str, str]]]

_ROOM_FOR_IDS, _WIDEST = 76, 100
_FAR = 1_000_000
_TYPING: Section = (
    "Typing",
    [
        ("^A ^E", "Go to the start of the line, or its end"),
        ("^B ^F", "Go back a character, or on"),
        ("^W ^D", "Delete the word before the caret, or the character under it"),
        ("^U ^K", "Delete to the start of the line, or to its end"),
    ],
)
_LEGENDS: dict[str, list[Section]] = {
    "search": [
        (
            "Query",
            [
                ('words "a phrase"', "Found anywhere in a message, ignoring case and accents"),
                ("agent:codex", "Sessions of one agent"),
                ("project:api", "Sessions of a project, by name or path"),
                ("file:auth.py", "Sessions that touched a file"),
                ("in:command", "Only in user, assistant, thinking, command, edit, tool, output or system"),
                ("since:30d before:1y", "By last activity: an age, a date, today or yesterday"),
                ("from:devbox", "Sessions imported from one machine; from:local is this one's own"),
                ("model:opus", "Sessions that used a model, by its name or a part of it"),
                ("has:secret", "Sessions in which a secret was masked"),
                ("is:subagent", "Also is:pinned, is:archived, is:junk and is:withdrawn"),
                ("!agent:codex", "Any filter, negated"),
            ],
        ),
        (
            "Marks",
            [
                ("=", "Exact: one message holds every word as typed"),
                ("~", "Close: the preview says what differs"),
                ("?", "Semantic: found by meaning, once `dejatui embed` has been run"),
                ("●", "Marked, to be forgotten with the others"),
                ("*", "Pinned: it comes first among recent sessions"),
                ("!", "A secret was masked"),
                ("†", "The agent's own file is gone, so this is the only copy"),
                ("@devbox", "Imported from that machine, so it cannot be resumed here"),
                ("note", "A note that matches, and whose it is. Move up to read it"),
                ("61+ of 931", "At least 61 of the 931 sessions are hits. More load as you move down"),
            ],
        ),
        _TYPING,
    ],
    "transcript": [
        (
            "Marks",
            [
                ("▌", "The cursor"),
                ("▸ ▾", "A fold, closed and open"),
                ("✓ ✗", "The call succeeded, or failed"),
                ("↪", "The rest of a diff line that did not fit"),
                ("→", "The session has subagents or a parent, which open from here"),
                ("┆", "Replayed from the parent of a fork, or withdrawn by a rewind"),
                ("[redacted:kind]", "A secret that was masked before it was stored"),
            ],
        )
    ],
    "diff": [
        (
            "Marks",
            [
                ("-", "The line in the agent's own file"),
                ("+", "The line as it is stored"),
                ("••••••••••", "A covered value, of any length"),
            ],
        )
    ],
    "blame": [
        (
            "Entries",
            [
                ("+12 -3", "An edit that succeeded, with the lines that it added and removed"),
                ("move, delete", "The file was renamed, or removed"),
                ("read", "An agent read it"),
                ("mention", "A prompt, a reply or a command named it"),
                ("▁▃█", "How the entries are spread between the first day and the last"),
            ],
        )
    ],
    "notes": [
        (
            "Marks",
            [
                ("= ~", "An exact match, and a close one"),
                ("yours", "You saved it, on this machine or another"),
                ("from agent", "An agent saved it, and nobody has checked it"),
                ("from deja", "It is in deja's notes.jsonl"),
                ("team", "It is in this repository's .agents/MEMORY.md"),
                ("from team", "It was there, and is now personal"),
                ("(archived)", "It is not recalled, and is listed last. So is one that is invalidated"),
            ],
        ),
        _TYPING,
    ],
    "stats": [
        (
            "Calendar",
            [
                ("·", "A day with no messages"),
                ("░ ▒ ▓ █", "The quarters of the active days, from the quietest to the busiest"),
                ("◆", "The selected day"),
            ],
        )
    ],
    "leaks": [
        (
            "States",
            [
                ("open", "The agent's file holds it, and a model was sent it: rotate it"),
                ("rotated", "You have replaced it"),
                ("not-a-secret", "A false alarm. It stays masked, unless config.toml allows it"),
            ],
        )
    ],
    "fixes": [
        (
            "Outcomes",
            [
                ("worked", "The failing command was run again, and passed"),
                ("untested", "It was not seen to run again, or the error was pasted"),
                ("failed", "It was run again, and never passed in that session"),
            ],
        )
    ],
    "sources": [
        (
            "States",
            [
                ("ok", "Its newest transcript was read"),
                ("missing", "Nothing is at the paths that were tried"),
                ("empty", "The store is there, with no transcript"),
                ("unreadable", "Some of it could not be read"),
                ("parsed-zero", "Its newest transcript gave no session"),
                ("!", "It has a problem. Select it for the remedy"),
            ],
        )
    ],
}


class _Manual(Canvas):
    def __init__(self, sections: list[Section], ids: dict[str, str]) -> None:
        """`ids` are those of the actions, by their descriptions."""
        super().__init__()
        self._sections, self._ids = sections, ids
        self._top = 0

    def move(self, rows: int) -> None:
        self._top += rows
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        lines = [line for section in self._sections for line in self._lines_of(section, min(width, _WIDEST))][
            :-1
        ]
        self._top = max(min(self._top, len(lines) - height), 0)
        shown, below = lines[self._top : self._top + height], len(lines) - self._top - height
        if below > 0:
            shown[-1] = Text(f" … {below + 1} more lines", "muted")
        return shown

    def _lines_of(self, section: Section, width: int) -> list[Text]:
        title, entries = section
        ids = self._ids if width >= _ROOM_FOR_IDS else {}
        indent = min(max(cell_len(term) for term, _ in entries) + 3, width // 3)
        room, lines = (
            width - indent,
            [rule(Text(title, "strong"), "id for [keys]" * (title == "Keys" and bool(ids)), width)],
        )
        for term, meaning in entries:
            *rows, last = wrapped(Text(meaning), room)
            if name := Text(ids.get(meaning, ""), "muted"):
                if last.cell_len + name.cell_len + 2 > room:
                    rows, last = [*rows, last], Text()
                last = spread(last, name, room)
            lines += hung([*rows, last], fitted(Text(f" {term}", "key"), indent, pad=True), " " * indent)
        return [*lines, Text()]


class HelpScreen(ActionScreen):
    CONTEXT = "help"

    def __init__(self, keymap: Keymap, context: str) -> None:
        super().__init__(keymap)
        actions = keymap.actions(*contexts_of(context))
        palette = " ".join(keymap.labels("app.palette")[:1])
        keys = [(" ".join(keymap.labels(one.id)) or f"via {palette}", one.description) for one in actions]
        legends = _LEGENDS.get(context, [])
        # The search screen's keys are in the palette too, and its filters are nowhere else.
        sections = [*legends, ("Keys", keys)] if context == "search" else [("Keys", keys), *legends]
        self._manual = _Manual(sections, {one.description: one.id for one in actions})

    def compose(self) -> ComposeResult:
        yield from (self._manual, self.footer)

    async def wheel(self, step: int) -> None:
        self._manual.move(step * WHEEL_LINES)

    def action_down(self) -> None:
        self._manual.move(1)

    def action_up(self) -> None:
        self._manual.move(-1)

    def action_page_down(self) -> None:
        self._manual.move(self.app.size.height - 2)

    def action_page_up(self) -> None:
        self._manual.move(2 - self.app.size.height)

    def action_start(self) -> None:
        self._manual.move(-_FAR)

    def action_end(self) -> None:
        self._manual.move(_FAR)
