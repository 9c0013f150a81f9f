"""Getting recorded text back out: an edit as a patch, or what it wrote as a new file."""

import os
import re
from typing import NamedTuple

from dejatui.blame.checkouts import Checkouts, base_name, project_of
from dejatui.blame.records import Records
from dejatui.blame.timeline import CHANGES, Event, shown_path
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.clean import mask_for_export
from dejatui.index.library import Library
from dejatui.text.labels import counted, home_label
from dejatui.text.versions import MARKER_PATTERN

GAP = "[…]"
"""The line that stands between two parts of a file."""

_CUT = re.compile(r"(?m)^\[… [\d,]+ characters cut …\]$")


class Recovered(NamedTuple):
    text: str
    caveats: list[str]
    """Sentences on how it differs from the real thing."""


def patch_of(library: Library, event: Event) -> Recovered:
    diff = Records(library).diff(event)
    if not diff:
        raise DejatuiError("No diff was recorded for this entry.")
    checkouts = Checkouts(library)

    def name(side: str, recorded: str) -> str:
        path = checkouts.main_path(recorded)
        project = project_of(library, path)
        return shown_path(library, side + path.removeprefix(project) if project else path)

    old = "/dev/null" if _creates(event, diff) else name("a", event.path)
    new = "/dev/null" if event.action == "delete" else name("b", event.moved_to or event.path)
    text = mask_for_export(library.folders)(f"--- {old}\n+++ {new}\n{diff}\n")
    return Recovered(text, _losses(text))


def text_of(library: Library, event: Event) -> Recovered:
    """The file as the edit left it, or for a deletion as it was, as far as that was recorded."""
    records = Records(library)
    call = library.transcript(event.session).get(event.message)
    # A result may describe as an edit what its call gave whole.
    written = call and any(file[:2] == ("write", event.path) for file in call.files)
    diff = (written and records.requested_diff(event)) or records.diff(event)
    if event.action not in CHANGES or not diff:
        raise DejatuiError("No text was recorded for this entry.")
    only_removes = not any(line.startswith("+") for line in diff.split("\n"))
    other_side = "+" if only_removes else "-"
    lines = [
        GAP if line.startswith("@@") else line[1:] if line[:1] in " +-" else line
        for line in diff.split("\n")
        if not line.startswith((other_side, "\\"))
    ]
    text = mask_for_export(library.folders)("\n".join(lines).removeprefix(GAP + "\n") + "\n")
    caveats = []
    if not (written or event.action == "delete" or _creates(event, diff)):
        side = "as they were before it" if only_removes else "as it left them"
        caveats.append(f"It is only a part of the file: the lines around this edit, {side}.")
    return Recovered(text, caveats + _losses(text))


def suggested_name(library: Library, event: Event) -> str:
    """One that is free in the current folder."""
    stem, extension = os.path.splitext(base_name(shown_path(library, event.moved_to or event.path)))
    name, number = f"{stem}.recovered{extension}", 1
    while os.path.lexists(name):
        number += 1
        name = f"{stem}.recovered-{number}{extension}"
    return name


def free_path(typed: str) -> str:
    """Raises `UsageError` unless a new file can have this name."""
    if not typed.strip():
        raise UsageError("Give the new file a name.")
    path = os.path.abspath(os.path.expanduser(typed.strip()))
    if os.path.lexists(path):
        raise UsageError(f"{home_label(path)} exists, and nothing is overwritten. Choose another name.")
    if not os.path.isdir(os.path.dirname(path)):
        raise UsageError(f"There is no folder {home_label(os.path.dirname(path))}.")
    return path


def save(text: str, typed: str) -> str:
    """To a new file, whose path is returned."""
    path = free_path(typed)
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise DejatuiError(f"Could not write {home_label(path)}: {error.strerror}.") from error
    return path


def _creates(event: Event, diff: str) -> bool:
    return event.action == "write" and diff.startswith("@@ -0,0 ")


def _losses(text: str) -> list[str]:
    masked = len(re.findall(MARKER_PATTERN, text))
    losses = [f"It holds {counted(masked, 'redaction')} in place of secrets."] * bool(masked)
    return losses + ["It is only a part: its middle was too long to store."] * bool(_CUT.search(text))
