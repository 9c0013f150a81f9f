"""The one table of actions, which feeds the keymap, the footer, the help and the palette.

The action `search.open` is the method `action_open` of the screen whose `CONTEXT` is `search`.
Those of `app` work on every screen, and those of `list` and `ticks` on the screens in `_SHARED`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import REPLACED_KEYS, key_to_character


class Action(NamedTuple):
    id: str
    keys: str
    """Textual's names, with commas between. The first is the one that the footer shows."""
    description: str
    hint: str = ""
    """Its word in the footer, if it earns a place there."""

    @property
    def context(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]

    @property
    def method(self) -> str:
        return f"action_{self.name}"

    @property
    def needs_selection(self) -> bool:
        return self.context not in ("app", "list") and self.name not in _OF_THE_WHOLE_SCREEN


ACTIONS = (
    Action("search.open", "enter", "Open the session at the match", "open"),
    Action("search.mark", "tab", "Mark the session, or unmark it", "mark"),
    Action("search.resume", "ctrl+r", "Resume the session in its agent", "resume"),
    Action("search.copy_command", "ctrl+y", "Copy the command that resumes it"),
    Action("search.handoff", "", "Hand the session off to another agent"),
    Action("search.export", "", "Export the session as Markdown"),
    Action("search.forget", "ctrl+x", "Forget the marked sessions, or the selected one", "forget"),
    Action("search.forget_results", "", "Forget all results (exact hits only)"),
    Action("search.forget_project", "", "Forget this session's project"),
    Action("search.forget_before", "", "Forget everything before a date"),
    Action("search.undo", "ctrl+underscore", "Undo the last forget"),
    Action("search.exclude", "", "Exclude this session's project"),
    Action("search.pin", "", "Pin the session, or unpin it"),
    Action("search.rename", "", "Rename the session"),
    Action("search.diff", "", "Show the redaction diff"),
    Action("search.changes", "", "List the files that the session changed"),
    Action("search.next_match", "ctrl+g", "Preview the next match", "next match"),
    Action("search.toggle_scope", "ctrl+t", "Search this project, or all projects", "scope"),
    Action("search.clear", "escape", "Clear the marks, then the query", "clear"),
    Action("search.complete", "right", "Accept the completion of a filter"),
    Action("search.down", "down,ctrl+n", "Move down"),
    Action("search.up", "up,ctrl+p", "Move up"),
    Action("search.next_page", "pagedown", "Move down a page"),
    Action("search.previous_page", "pageup", "Move up a page"),
    Action("search.help", "f1", "Help: keys, filters and marks"),
    Action("transcript.back", "q,escape", "Go back", "back"),
    Action("transcript.find", "slash", "Find in this session", "find"),
    Action("transcript.next_match", "n", "Go to the next match", "next"),
    Action("transcript.previous_match", "N", "Go to the previous match"),
    Action("transcript.fixes", "f", "Show what fixed the error at the cursor", "fixes"),
    Action("transcript.blame", "b", "Blame the file at the cursor, or pick one", "blame"),
    Action("transcript.toggle_fold", "enter", "Open or close the fold at the cursor", "fold"),
    Action("transcript.toggle_folds", "t", "Open or close all folds"),
    Action("transcript.diff", "d", "Show the redaction diff", "secrets"),
    Action("transcript.resume", "r", "Resume the session in its agent", "resume"),
    Action("transcript.note", "m", "Make a note from the message at the cursor", "note"),
    Action("transcript.handoff", "H", "Hand the session off to another agent", "hand off"),
    Action("transcript.forget", "x", "Forget the session", "forget"),
    Action("transcript.copy", "y", "Copy the message at the cursor", "copy"),
    Action("transcript.changes", "c", "List the files that the session changed"),
    Action("transcript.undo", "u,ctrl+underscore", "Undo the last forget"),
    Action("transcript.pin", "p", "Pin the session, or unpin it"),
    Action("transcript.rename", "R", "Rename the session"),
    Action("transcript.copy_command", "ctrl+y", "Copy the command that resumes it"),
    Action("transcript.export", "e", "Export the session as Markdown"),
    Action("transcript.next_prompt", "right_square_bracket", "Go to the next prompt", "prompt"),
    Action("transcript.previous_prompt", "left_square_bracket", "Go to the previous prompt"),
    Action("transcript.next_hit", "J", "Open the next hit of the search", "next hit"),
    Action("transcript.previous_hit", "K", "Open the previous hit of the search"),
    Action("transcript.relatives", "s", "Open a subagent, or the parent session"),
    Action("transcript.down", "j,down,ctrl+n", "Move down"),
    Action("transcript.up", "k,up,ctrl+p", "Move up"),
    Action("transcript.page_down", "space,pagedown,ctrl+f", "Scroll down a page"),
    Action("transcript.page_up", "pageup,ctrl+b", "Scroll up a page"),
    Action("transcript.half_page_down", "ctrl+d", "Scroll down half a page"),
    Action("transcript.half_page_up", "ctrl+u", "Scroll up half a page"),
    Action("transcript.start", "g,home", "Go to the start"),
    Action("transcript.end", "G,end", "Go to the end"),
    Action("transcript.follow", "F", "Follow the end as the session grows"),
    Action("transcript.help", "question_mark,f1", "Help: keys and marks", "help"),
    Action("diff.next", "n", "Go to the next secret", "next"),
    Action("diff.previous", "N", "Go to the previous secret"),
    Action("diff.reveal", "v", "Reveal this value, or cover it", "reveal"),
    Action("diff.others", "a", "List the other sessions that hold it", "other sessions"),
    Action("diff.forget", "x", "Forget the session", "forget"),
    Action("diff.open", "enter", "Open the transcript here", "open"),
    Action("leaks.open", "enter", "Open a session at the secret", "open"),
    Action("leaks.rotated", "r", "Mark it as rotated", "rotated"),
    Action("leaks.not_a_secret", "n", "Mark it as not a secret", "not a secret"),
    Action("leaks.reopen", "o", "Mark it as open again", "reopen"),
    Action("leaks.forget", "x", "Forget the sessions that hold it", "forget"),
    Action("leaks.diff", "d", "Show the redaction diff", "diff"),
    Action("leaks.patterns", "p", "Preview and apply new patterns"),
    Action("blame.open", "enter", "Open the transcript at this call", "open"),
    Action("blame.lines", "l", "Show who wrote each line of today's file", "lines"),
    Action("blame.pick", "f", "Pick another file", "file"),
    Action("blame.reads", "a", "Show reads and mentions too, or hide them", "reads"),
    Action("blame.copy", "y", "Copy the diff", "copy"),
    Action("blame.save", "s", "Save the recorded text as a new file", "save"),
    Action("blame.changes", "c", "List the files that the session changed"),
    Action("blame.diff_down", "space,J", "Scroll the diff down"),
    Action("blame.diff_up", "K", "Scroll the diff up"),
    Action("authors.open", "enter", "Open the transcript at the edit that wrote this line", "open"),
    Action("authors.next_author", "n", "Go to the next run of lines that an edit wrote", "next edit"),
    Action("authors.previous_author", "N", "Go to the previous run"),
    Action("fixes.open", "enter", "Open the transcript at the error", "open"),
    Action("forgotten.open", "enter", "Unforget the ticked sessions, or the selected one", "unforget"),
    Action("exclusions.remove", "d,delete", "Remove the exclusion", "remove"),
    Action("exclusions.forget", "x", "Forget what is stored of the project", "forget what is stored"),
    Action("sources.open", "enter", "Search this agent's sessions", "search"),
    Action("stats.open", "enter", "Search for the sessions of this row", "search"),
    Action("stats.next_table", "tab,l,right", "Show the next table", "next table"),
    Action("stats.previous_table", "shift+tab,h,left", "Show the previous table"),
    Action("stats.sessions", "s", "List exactly the sessions that this row counts", "sessions"),
    Action("stats.earlier_week", "left_square_bracket", "Go a week back in the calendar"),
    Action("stats.later_week", "right_square_bracket", "Go a week on in the calendar"),
    Action("notes.open", "enter", "Open the message that it was made from", "source"),
    Action("notes.add", "ctrl+r", "Remember something: write a new note", "new"),
    Action("notes.applied", "ctrl+y", "Record that it was applied, and the outcome", "applied"),
    Action("notes.archive", "ctrl+x", "Archive the note, or bring it back", "archive"),
    Action("notes.share", "ctrl+s", "Share the note with the team, or unshare it", "share"),
    Action("notes.retype", "tab", "Change its type", "type"),
    Action("notes.invalidate", "ctrl+g", "Invalidate the note: it proved wrong"),
    Action("notes.toggle_scope", "ctrl+t", "List this project's notes, or all"),
    Action("notes.down", "down,ctrl+n", "Move down"),
    Action("notes.up", "up,ctrl+p", "Move up"),
    Action("notes.next_page", "pagedown", "Move down a page"),
    Action("notes.previous_page", "pageup", "Move up a page"),
    Action("notes.help", "f1", "Help: keys and marks"),
    Action("notes.back", "escape", "Go back", "back"),
    Action("draft.submit", "enter", "Save the note", "save"),
    Action("draft.next_type", "tab", "Give it the next type", "type"),
    Action("draft.toggle_scope", "ctrl+t", "Make it global, or this project's", "scope"),
    Action("draft.clear", "ctrl+x", "Empty the text", "empty"),
    Action("draft.back", "escape", "Cancel", "cancel"),
    Action("choose.yes", "y", "Go ahead with the ticked sessions", "yes"),
    Action("choose.explain", "enter", "Say which key goes ahead"),
    Action("confirm.yes", "y", "Go ahead", "yes"),
    Action("confirm.explain", "enter", "Say which key goes ahead"),
    Action("ticks.tick", "space,tab", "Tick the row, or untick it", "tick"),
    Action("ticks.tick_all", "a", "Tick all, or none", "all"),
    Action("list.down", "j,down,ctrl+n", "Move down"),
    Action("list.up", "k,up,ctrl+p", "Move up"),
    Action("list.next_page", "pagedown,ctrl+f", "Move down a page"),
    Action("list.previous_page", "pageup,ctrl+b", "Move up a page"),
    Action("list.start", "g,home", "Go to the start"),
    Action("list.end", "G,end", "Go to the end"),
    Action("list.undo", "u,ctrl+underscore", "Undo the last forget"),
    Action("list.help", "question_mark,f1", "Help: keys and marks", "help"),
    Action("list.back", "escape,q", "Go back", "back"),
    Action("prompt.submit", "enter", "Accept the answer", "accept"),
    Action("prompt.back", "escape", "Cancel", "cancel"),
    Action("find.submit", "enter", "Find it", "find"),
    Action("find.cancel", "escape", "Stop finding", "cancel"),
    Action("picker.choose", "enter", "Choose", "choose"),
    Action("picker.back", "escape", "Go back", "back"),
    Action("picker.down", "down,ctrl+n", "Move down"),
    Action("picker.up", "up,ctrl+p", "Move up"),
    Action("picker.next_page", "pagedown", "Move down a page"),
    Action("picker.previous_page", "pageup", "Move up a page"),
    Action("help.back", "q,escape,question_mark,f1", "Go back", "back"),
    Action("help.down", "j,down,ctrl+n", "Scroll down", "down"),
    Action("help.up", "k,up,ctrl+p", "Scroll up", "up"),
    Action("help.page_down", "space,pagedown,ctrl+f", "Scroll down a page", "page"),
    Action("help.page_up", "pageup,ctrl+b", "Scroll up a page"),
    Action("help.start", "g,home", "Go to the start"),
    Action("help.end", "G,end", "Go to the end"),
    Action("app.files", "", "Blame: the history of a file"),
    Action("app.notes", "", "Notes: what was worth keeping"),
    Action("app.leaks", "", "Leaks: the secrets to rotate"),
    Action("app.forgotten", "", "Forgotten: sessions to bring back"),
    Action("app.exclusions", "", "Exclusions: projects that are not read"),
    Action("app.sources", "", "Sources: each agent's store"),
    Action("app.stats", "", "Stats: activity, tokens, files and errors"),
    Action("app.quit", "ctrl+c", "Quit"),
    Action("app.suspend", "ctrl+z", "Suspend to the shell"),
    Action("app.theme", "", "Try another theme"),
    Action("app.palette", "ctrl+o", "List every action", "more"),
)

TYPING_CONTEXTS = frozenset({"search", "find", "picker", "prompt", "notes", "draft", "app"})
"""Where printable keys always type."""
WAYS_OUT = ("help", "palette", "back")
"""These end every footer, in this order."""

_OF_THE_WHOLE_SCREEN = frozenset(
    {*WAYS_OUT, "undo", "clear", "toggle_scope", "forget_results", "forget_before", "add", "patterns", "pick"}
)
_OTHER_SCREENS = ("files", "notes", "stats", "leaks", "forgotten", "exclusions", "sources")
_SHARED = {
    **dict.fromkeys(("blame", "authors", "stats"), ("list",)),
    **dict.fromkeys(("diff", "leaks", "fixes", "exclusions", "sources", "confirm"), ("list",)),
    **dict.fromkeys(("forgotten", "choose"), ("ticks", "list")),
}
_SAME_KEYS = dict.fromkeys(("ctrl+shift+minus", "ctrl+shift+underscore"), "ctrl+underscore")
"""A terminal with extended keys spells out the Shift that the key takes."""

_KEY_LABELS = {
    "escape": "esc",
    "pagedown": "pgdn",
    "pageup": "pgup",
    "space": "space",
}


class Keymap:
    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        """An override, by the action's id, replaces its keys."""
        chosen = {action.id: action.keys for action in ACTIONS} | dict(overrides or {})
        self._keys = {
            action: [key.strip() for key in keys.split(",") if key] for action, keys in chosen.items()
        }

    def keys(self, action_id: str) -> list[str]:
        return self._keys[action_id]

    def labels(self, action_id: str) -> list[str]:
        return [key_label(key) for key in self._keys[action_id]]

    def actions(self, *contexts: str) -> list[Action]:
        return [action for context in contexts for action in ACTIONS if action.context == context]

    def action_for(self, key: str, *contexts: str) -> Action | None:
        keys = {key, _SAME_KEYS.get(key)}
        return next((one for one in self.actions(*contexts) if keys.intersection(self._keys[one.id])), None)

    def hints(self, contexts: tuple[str, ...], words: Mapping[str, str]) -> list[tuple[str, str]]:
        hinted = [action for action in self.actions(*contexts) if action.hint and self._keys[action.id]]
        hinted.sort(key=lambda one: WAYS_OUT.index(one.name) if one.name in WAYS_OUT else -1)
        return [(self.labels(one.id)[0], word) for one in hinted if (word := words.get(one.id, one.hint))]


def contexts_of(context: str) -> tuple[str, ...]:
    """All whose keys apply on a screen: its own first, and `app` last."""
    return context, *_SHARED.get(context, ()), "app"


def in_palette_order(actions: list[Action]) -> list[Action]:
    """The other screens and the help come first, since the palette is the only sign that they exist."""
    first = (*(f"app.{name}" for name in _OTHER_SCREENS), *(one.id for one in actions if one.name == "help"))
    listed = [one for one in actions if one.id != "app.palette"]
    return sorted(listed, key=lambda one: first.index(one.id) if one.id in first else len(first))


def key_label(key: str) -> str:
    if key.startswith("ctrl+"):
        return "^" + key_label(key.removeprefix("ctrl+")).upper()
    return _KEY_LABELS.get(key) or character_of(key) or key


def character_of(key: str) -> str:
    """What the key types, if anything."""
    character = key_to_character(REPLACED_KEYS.get(key, key)) or ""
    return character if character.isprintable() else ""
