"""What machines tell each other about a session, apart from its messages."""

from collections.abc import Mapping, Sequence
from operator import gt
from typing import NamedTuple

from dejatui.index.clean import Cleaner
from dejatui.model import Message, Tokens
from dejatui.sources.base import Facts

Marker = tuple[int | None, str, str]
"""A masked value's start in the text, its kind, and its fingerprint on the machine that masked it."""
Carried = tuple[Message, bool, list[Marker]]
"""A message as it travels, whether it was withdrawn, and what was masked in it."""

Identity = tuple[str, str]
"""A session's origin, and its id there."""
Stamps = tuple[int, int, int]
"""A session's version, and when it was last pinned and named. Nothing of it changes unless one rises."""

UNFIT = "salvaged"
"""The digest of a session that a salvage left with less than other machines may hold. It is not offered."""


def has_later_stamp(offered: Sequence[int], held: Stamps | None) -> bool:
    return held is None or any(map(gt, offered, held))


class Extent(NamedTuple):
    """A session's first messages. They travel with the withdrawn ones first, so that growth is at the end."""

    length: int = 0
    digest: str = ""


class Head(NamedTuple):
    origin: str
    """The id of the machine that recorded the session."""
    id: str
    """The session's id there. With `origin`, it identifies the session everywhere."""
    machine: str
    version: int
    """Given by the origin, and higher after each change but one of pin or name."""
    length: int
    digest: str
    harness: str
    session_id: str
    path: str = ""
    archived: bool = False
    cwd: str | None = None
    project: str = ""
    """Its path on the origin."""
    remote: str | None = None
    title: str | None = None
    branch: str | None = None
    model: str | None = None
    subagent: bool = False
    parent_id: str | None = None
    lineage: str | None = None
    deja_id: str | None = None
    generation: int = 0
    started: int = 0
    updated: int = 0
    openings: tuple[str, ...] = ()
    tokens: Mapping[str, Tokens] = {}
    pinned: bool = False
    pinned_at: int = 0
    own_title: str | None = None
    titled_at: int = 0

    @property
    def identity(self) -> Identity:
        return self.origin, self.id

    @property
    def extent(self) -> Extent:
        return Extent(self.length, self.digest)

    @property
    def facts(self) -> Facts:
        shared = {name: getattr(self, name) for name in Facts._fields if name != "usage"}
        return Facts(usage=self.tokens, **shared)

    def cleaned(self, cleaner: Cleaner) -> "Head":
        facts = cleaner.facts(self.facts)._asdict()
        return self._replace(
            tokens=facts.pop("usage"),
            path=cleaner.label(self.path),
            project=cleaner.label(self.project),
            own_title=cleaner.title(self.own_title or "") or None,
            **facts,
        )

    def with_later_marks(self, other: "Head") -> "Head":
        """Any machine may pin or name a session, and the last to do so wins."""
        head = self
        if other.pinned_at > head.pinned_at:
            head = head._replace(pinned=other.pinned, pinned_at=other.pinned_at)
        if other.titled_at > head.titled_at:
            head = head._replace(own_title=other.own_title, titled_at=other.titled_at)
        return head
