"""The words for things, shared by the TUI and the commands. Times are shown in the local zone."""

from datetime import datetime

from dejatui.config import home_path
from dejatui.model import Message, Role, Session
from dejatui.text.sanitise import one_line

_SPEAKERS: dict[Role, str] = {"user": "you", "assistant": "agent", "thinking": "think", "command": "run"}
_MACHINE_SHOWN = 12
"""A host's name can be long, and a list gives every row the width of its longest marks."""
_STAGES = {
    "waiting": "Waiting for another writer",
    "indexing": "Indexing",
    "rebuilding": "Rebuilding the index",
    "redacting": "Redacting stored text",
    "purging": "Purging",
}


def speaker(role: Role, session: Session) -> str:
    """Six letters at most."""
    return "parent" if role == "user" and session.subagent else _SPEAKERS.get(role, role)


def counted(number: int, one: str) -> str:
    return f"{number:,} {one}{'s' * (number != 1)}"


def size_label(size: int) -> str:
    unit, scale = next(
        pair for pair in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3), ("B", 1)) if size >= pair[1] or pair[1] == 1
    )
    return f"{size / scale:.{1 if scale > 1 and size < 10 * scale else 0}f} {unit}"


def day_label(time: int) -> str:
    """`14:02` today, `Jul 8` within the last half year or so, and otherwise `Jul 8 2025`."""
    when, now = datetime.fromtimestamp(time / 1000), datetime.now()
    if when.date() == now.date():
        return f"{when:%H:%M}"
    return f"{when:%b} {when.day}" + ("" if 0 <= (now - when).days < 200 else f" {when.year}")


def minute_label(time: int | None) -> str:
    return "" if time is None else f"{datetime.fromtimestamp(time / 1000):%Y-%m-%d %H:%M}"


def home_label(path: str) -> str:
    home = home_path().rstrip("/") + "/"
    return one_line("~/" + path.removeprefix(home) if path.startswith(home) else path)


def first_line(text: str, most: int) -> str:
    """With an ellipsis where there is more."""
    line, _, rest = text.strip().partition("\n")
    return line[:most] + " …" * (bool(rest) or len(line) > most)


def marks_of(session: Session) -> str:
    """`*` is pinned, `!` held a secret, `†` has no source left, and `@name` came from that machine."""
    marks = "*" * session.pinned + "!" * bool(session.secrets) + "†" * session.archived
    if (name := session.machine) is None:
        return marks
    return f"{marks}@{name if len(name) <= _MACHINE_SHOWN else name[: _MACHINE_SHOWN - 1] + '…'}"


def outcome_label(result: Message) -> str:
    if result.exit_code:
        return f"exit {result.exit_code}"
    return "failed" if result.ok is False else ""


def progress_label(stage: str) -> str:
    return _STAGES[stage]


def lines_label(added: int, removed: int) -> str:
    return " ".join(f"{sign}{count}" for sign, count in (("+", added), ("-", removed)) if count)
