"""A note, its confidence over time, and how two copies of one become one."""

import time
from collections.abc import Callable, Mapping
from math import log2
from typing import Any, NamedTuple

TYPES = ("decision", "gotcha", "pattern", "preference")
ORIGINS = ("user", "agent", "team", "deja")
LIVE_STATES = ("active", "promoted")
STATES = (*LIVE_STATES, "archived", "invalidated")
OUTCOMES = ("success", "partial", "failure")
SAVED_AGAIN = "saved"

ID_DIGITS = 12
LONGEST_TEXT = 2000
LONGEST_REMARK = 200
MOST_TRIGGERS = MOST_RELATED = 32
USES_KEPT = 500

DAY = 86_400_000
FIRST_CONFIDENCE = 0.6
FADED = 0.1
_HALF_LIFE, _PREFERENCE_FACTOR = 90 * DAY, 5

CHANGEABLE = ("type", "project", "state", "confidence", "shared", "merged_into", "triggers", "related")
"""Each has a stamp of its own, so that a sweep on one machine does not undo an edit made on another."""
_LOCALLY_SPELT = ("project", "triggers")
"""Mapped folders and each machine's own redaction rules make one value read differently."""


class Use(NamedTuple):
    time: int
    kind: str
    """One of `OUTCOMES`, or `SAVED_AGAIN`."""
    remark: str = ""


class Note(NamedTuple):
    id: str
    text: str
    type: str
    project: str
    """A project's path, deja's label for one, or empty for a global note."""
    origin: str
    created: int
    """0 for a team's entry with no date."""
    state: str = "active"
    confidence: float = FIRST_CONFIDENCE
    weighed: int = 0
    """When its confidence was that."""
    session: str = ""
    """The key of the session that it was made from."""
    message: int | None = None
    topic: str = ""
    """Its heading in MEMORY.md, or deja's tags."""
    deja_key: str = ""
    """A hash of what deja's tombstones call it, which may spell out a name that is masked."""
    shared: bool = False
    """Its place is in MEMORY.md. The archive's copy only keeps this person's use of it."""
    merged_into: str = ""
    triggers: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    uses: tuple[Use, ...] = ()
    stamps: Mapping[str, int] = {}
    """When each of `CHANGEABLE` was last changed."""

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def half_life(self) -> int:
        return _HALF_LIFE * (_PREFERENCE_FACTOR if self.type == "preference" else 1)

    @property
    def fades(self) -> int:
        """When its confidence will have fallen to `FADED`, if nobody uses it."""
        return self.weighed + int(self.half_life * log2(max(self.confidence, 1e-6) / FADED))

    def confidence_at(self, moment: int) -> float:
        """A note with no date has nothing to decay from."""
        idle = max(moment - self.weighed, 0) if self.weighed else 0
        return float(self.confidence * 0.5 ** (idle / self.half_life))


def now() -> int:
    return time.time_ns() // 1_000_000


def is_id(text: object) -> bool:
    return isinstance(text, str) and len(text) == ID_DIGITS and not text.strip("0123456789abcdef")


def owner_of(note: Note) -> str:
    """Whose word it is."""
    return "team" if note.shared else "yours" if note.origin == "user" else f"from {note.origin}"


def revised(note: Note, **changes: Any) -> Note:
    """Stamped later than what it replaces, even if the clock is behind that of the machine that wrote it."""
    changed = {name for name, value in changes.items() if getattr(note, name) != value}
    changed |= {"confidence"} if "weighed" in changed else set()
    stamps = {name: max(now(), note.stamps.get(name, 0) + 1) for name in changed if name in CHANGEABLE}
    return note._replace(stamps={**note.stamps, **stamps}, **changes)


def merged(ours: Note, theirs: Note) -> Note:
    """Each field from the copy that changed it last, and the uses of both. Order does not matter."""

    def claim(note: Note, name: str) -> tuple[int, Any]:
        value = (note.weighed, note.confidence) if name == "confidence" else getattr(note, name)
        return note.stamps.get(name, 0), name in _LOCALLY_SPELT or value

    taken = {name: getattr(theirs, name) for name in CHANGEABLE if claim(theirs, name) > claim(ours, name)}
    if "confidence" in taken:
        taken["weighed"] = theirs.weighed
    stamps = {
        name: max(ours.stamps.get(name, 0), theirs.stamps.get(name, 0))
        for name in {*ours.stamps, *theirs.stamps}
    }
    uses = {use[:2]: use for use in (*theirs.uses, *ours.uses)}
    return ours._replace(stamps=stamps, uses=tuple(sorted(uses.values()))[-USES_KEPT:], **taken)


def masked(note: Note, mask: Callable[[str], str]) -> Note:
    """With every text in it masked."""

    def line(text: str) -> str:
        return text and mask(text).replace("\n", " ")

    return note._replace(
        text=mask(note.text),
        project=line(note.project),
        topic=line(note.topic),
        triggers=tuple(dict.fromkeys(map(line, note.triggers))),
        uses=tuple(use._replace(remark=line(use.remark)) for use in note.uses),
    )
