"""A message in one line, for folds and previews."""

from rich.text import Text

from dejatui.model import Message, Session
from dejatui.text.labels import outcome_label

_LONGEST = 400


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
    start = message.text[:_LONGEST]
    if message.role == "tool":
        start = _short(start, session)
    return Text(" ".join(start.split()) + "…" * (len(message.text) > _LONGEST))


def outcome(result: Message | None) -> Text:
    if result is None:
        return Text()
    if failure := outcome_label(result):
        return Text(f"✗ {failure}", "bad")
    return Text("✓", "good") if result.ok else Text()


def _short(text: str, session: Session) -> str:
    """Paths as seen from the session's folder."""
    folder = (session.cwd or "").rstrip("/")
    return text.replace(folder + "/", "") if folder else text
