"""A message in one line, for folds and previews."""

import re

from rich.text import Text

from dejatui.model import Message, Session
from dejatui.text.labels import outcome_label

_LONGEST = 400
_SEARCHED = 20_000
_TELLING = (
    *("description", "pattern", "query", "url", "file_path", "path", "skill", "subject", "title"),
    *("question", "command", "message", "prompt", "step", "content"),
)
"""The arguments that say most about a call, the best first."""


def summary(message: Message, session: Session, result: Message | None = None) -> Text:
    files = (result and result.files) or message.files
    if message.role == "edit" and files:
        line = Text(", ".join(_short(event.path, session) for event in files[:8]))
        for sign, ink, count in (
            ("+", "good", sum(event.added for event in files)),
            ("-", "bad", sum(event.removed for event in files)),
        ):
            if count:
                line.append(f" {sign}{count}", ink)
        return line
    text = _short(_gist(message), session) if message.role == "tool" else message.text
    return Text(" ".join(text[:_LONGEST].split()) + "…" * (len(text) > _LONGEST))


def outcome(result: Message | None) -> Text:
    if result is None:
        return Text()
    if failure := outcome_label(result):
        return Text(f"✗ {failure}", "bad")
    return Text("✓", "good") if result.ok else Text()


def _gist(call: Message) -> str:
    """The tool's name and its most telling argument. Arguments are stored as `key: value` lines."""
    text = call.text[:_SEARCHED]
    name, _, rest = text.partition(" ")
    if call.files and rest.startswith(call.files[0].path):
        return f"{name} {call.files[0].path}"
    arguments = dict(reversed(re.findall(r"(?m)^(\w+): (.+)", rest)))
    key = next((key for key in _TELLING if key in arguments), None)
    if key is None:
        return text
    where = f" in {arguments['path']}" if key in ("pattern", "query") and "path" in arguments else ""
    return f"{name} {arguments[key]}{where}"


def _short(text: str, session: Session) -> str:
    """Paths as seen from the session's folder."""
    folder = (session.cwd or "").rstrip("/")
    return text.replace(folder + "/", "") if folder else text
