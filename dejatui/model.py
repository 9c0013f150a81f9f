"""The records that every layer shares. Times are milliseconds since the epoch, in UTC.

These are named tuples because importing `dataclasses` would cost each command a fifth of its start.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

Role = Literal["user", "assistant", "thinking", "command", "edit", "tool", "output", "system"]
ROLES: tuple[Role, ...] = ("user", "assistant", "thinking", "command", "edit", "tool", "output", "system")
"""Both stores record a role by its place here, so new roles go at the end."""

CALL_ROLES: frozenset[Role] = frozenset({"command", "edit", "tool"})

REFUSAL_NOTICE = ("The user doesn't want to proceed with this tool use.", "the user said:")
"""How the first line of an output begins and ends when the next message was typed in refusing its call."""

FileAction = Literal["read", "edit", "write", "delete"]

WITHDRAWN = 1 << 30
"""Live messages have positions from 0. Those that a rewind dropped have positions from here."""


class FileEvent(NamedTuple):
    action: FileAction
    path: str
    """Absolute, unless the transcript names no folder to resolve it against."""
    added: int = 0
    removed: int = 0
    moved_to: str | None = None


class Message(NamedTuple):
    """One thing said or done. A tool call and its result are two messages.

    The text of a `command` is the command line. That of an `edit` is, for each file, a line
    `*** <path>` and then diff lines. That of a `tool` is its name and then its arguments.
    """

    role: Role
    text: str
    time: int | None = None
    replayed: bool = False
    """Copied from the session that this one was forked from, so not work done here."""
    tool: str = ""
    """On a call: the agent's name for the tool."""
    call_id: str = ""
    """On a call: the agent's id for it, which a fork's copy shares."""
    files: tuple[FileEvent, ...] = ()
    """On a call: the files it names. On a result: a better account, which replaces the call's."""
    answers: int | None = None
    """On a result: the position of its call."""
    ok: bool | None = None
    """On a result: whether the call succeeded, where that is known."""
    exit_code: int | None = None
    patch: str = ""
    """On an edit's result: the diff as applied, with line numbers, laid out as an edit's text is."""


class Tokens(NamedTuple):
    """`input` leaves out cached tokens, whichever way the agent counts."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Session(NamedTuple):
    number: int
    """Its key inside the archive and the term index. Never shown."""
    id: str
    session_id: str
    """The agent's own id."""
    harness: str
    project: str
    """A short label. Scoping goes by `project_path`."""
    project_path: str
    cwd: str | None
    title: str
    started: int
    updated: int
    path: str
    messages: int
    withdrawn: int
    characters: int
    secrets: int
    """How many values were masked in it."""
    archived: bool
    """Its source is gone, so ours is the only copy."""
    subagent: bool
    junk: bool
    pinned: bool
    model: str | None
    branch: str | None
    machine: str | None = None
    """The name of the machine that it was imported from. None for this machine's own."""

    def masked(self, mask: Callable[[str], str]) -> "Session":
        cwd, branch = (label and mask(label) for label in (self.cwd, self.branch))
        project, title, path = map(mask, (self.project, self.title, self.path))
        return self._replace(project=project, cwd=cwd, title=title, path=path, branch=branch)
