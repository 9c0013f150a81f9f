"""What the index asks of a reader. A reader knows nothing of change detection, redaction or indexing."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from dejatui.model import Message, Tokens


class Facts(NamedTuple):
    """What a transcript says about its session, as far as it has been read."""

    session_id: str
    cwd: str | None = None
    title: str | None = None
    """The title that the agent gave. Without one, the index uses the first typed prompt."""
    branch: str | None = None
    model: str | None = None
    subagent: bool = False
    parent_id: str | None = None
    """The agent's id for the session that started this subagent, or that this was forked from."""
    lineage: str | None = None
    """An id that a session shares with its forks, for stores whose forks do not name their parent."""
    usage: Mapping[str, Tokens] = {}
    """Tokens by model, leaving out what a fork replayed."""


class Cursor(NamedTuple):
    """Where reading stopped. The index stores it, and hands it back when the file has changed."""

    offset: int
    checksum: str
    """Of all the bytes before `offset`."""
    skipped: int
    """How many damaged or oversized lines have been lost so far."""
    state: dict[str, Any]
    """What the parser must remember, as JSON. The index redacts each string value in it."""


class Batch(NamedTuple):
    """A stretch of a transcript, small enough to hold in memory."""

    facts: Facts
    messages: list[Message]
    cursor: Cursor
    withdraw_from: int | None = None
    """The agent took back the messages from this position on; `messages` continue from there."""


class StartOver(Exception):
    """The file cannot be continued from the cursor, and must be read from its start."""


class Reader(NamedTuple):
    harness: str
    label: str
    """The agent's name, as its makers write it."""
    version: int
    """Raised when the same file would give other messages, so that stored sessions are read again."""
    roots: Callable[[], list[str]]
    """The folders that hold transcripts, at any depth, under this process's environment."""
    transcripts: Callable[[str, list[str]], list[str]]
    """Given a folder and the names in it, the names that are transcripts. Runs on every command."""
    read: Callable[[str, Cursor | None], Iterator[Batch]]
    """Yields at least one batch. Raises `OSError`, or with a cursor, `StartOver`."""
    resume: Callable[[str], list[str]] | None = None
    """The command that continues a session, given the agent's id for it. It runs in the session's folder."""
    side_files: Callable[[], list[str]] = list
    """Files, present or not, whose change can alter `titles`."""
    titles: Callable[[], dict[str, str]] = dict
    """Titles kept outside the transcripts, by the agent's session id. Raises `OSError`."""
