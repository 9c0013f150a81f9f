"""Inks: the named styles that text is drawn in. `styles/app.tcss` says what each looks like.

A line is a Rich `Text` whose spans name inks, so a layout outlives a change of theme.
"""

from typing import Any

from rich.theme import Theme
from textual.app import App

from dejatui.widgets.canvas import Canvas

INKS = (
    *("muted", "strong", "key", "selected", "caret", "match", "selected-match", "redacted", "warning"),
    *("user", "assistant", "call", "project", "good", "bad", "added", "removed", "sparkline"),
    *("heading", "emphasis", "struck", "link", "literal", "keyword", "string", "name", "comment"),
)
INK_CLASSES = {f"ink--{ink}" for ink in INKS}


def load_inks(app: App[Any]) -> None:
    styles = {ink: app.get_component_styles(f"ink--{ink}").partial_rich_style for ink in INKS}
    app.console.push_theme(Theme(styles, inherit=False), inherit=False)
    for screen in app.screen_stack:
        screen.query(Canvas).refresh()
