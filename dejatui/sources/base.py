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
    generation: int = 0
    """Where an agent keeps one session in several formats, the copy with the highest of these is used."""
    deja_id: str | None = None
    """What deja calls the session in its tombstones, if that is not `session_id`."""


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


class Member(NamedTuple):
    """One session of a file that holds many."""

    key: str
    """What `read_member` finds it by. It stays the same as the session grows."""
    stamp: tuple[int | float | str | None, ...]
    """Anything cheap to get that differs whenever the session or its title does."""
    modified: int
    """Roughly when it was last active, so that the newest are read first."""


class Reader(NamedTuple):
    """`roots`, `transcripts`, `subfolders`, `companions` and `side_files` run on every command."""

    harness: str
    label: str
    """The agent's name, as its makers write it."""
    version: int
    """Raised when the same file would give other messages, so that stored sessions are read again."""
    roots: Callable[[], list[str]]
    """Where this process's environment puts the store: folders to walk, or files. They need not exist.

    Raises `OSError` if a file that lists them is damaged.
    """
    transcripts: Callable[[str, list[str]], list[str]]
    """Given a folder and the names in it, the names that are transcripts or hold some."""
    read: Callable[[str, Cursor | None], Iterator[Batch]] | None = None
    """For a file of one session. Yields a batch or more. Raises `OSError`, or with a cursor, `StartOver`."""
    resume: Callable[[str, str], list[str]] | None = None
    """Given the agent's id and the file: the command that continues a session in its folder, if any."""
    side_files: Callable[[], list[str]] = list
    """Files, present or not, whose change can alter `titles`."""
    titles: Callable[[], dict[str, str]] = dict
    """Titles kept for the whole store in a file of their own, by session id. Raises `OSError`."""
    subfolders: Callable[[str, list[str]], list[str]] | None = None
    """Given a folder and the folders in it, those to walk. By default, all."""
    companions: Callable[[str], list[str]] | None = None
    """Files or folders, present or not, whose change means that a transcript must be read again."""
    members: Callable[[str], list[Member] | None] | None = None
    """The sessions of a changed file, or None if it is a file of one session. Raises `OSError`."""
    read_member: Callable[[str, str], Iterator[Batch]] | None = None
    """Reads one of those whole, given the file and its key. Its cursors are never handed back."""
    project_files: tuple[str, ...] = ()
    """Names of transcripts to look for in every folder where a known session worked."""
    resumes_anywhere: bool = False
    """Most agents look a session up by the folder that they are started in."""
