"""Our ids for sessions, and telling which one a person means."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from dejatui.errors import NoSuchSession, UsageError
from dejatui.text.sanitise import one_line

ID_LENGTH = 10
_CANDIDATES_SHOWN = 8


class Identified(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def harness(self) -> str: ...
    @property
    def session_id(self) -> str: ...


Named = TypeVar("Named", bound=Identified)


def id_for(seed: bytes) -> str:
    """Of a session's key, so that it is the same after any rebuild and on any machine."""
    from xxhash import xxh3_64_hexdigest

    return xxh3_64_hexdigest(seed)[:ID_LENGTH]


def bare_id(reference: str) -> str:
    """Without the quotes or the ellipsis that it was copied with."""
    if wanted := one_line(reference).strip("\"'`<>[]()…., ").lower():
        return wanted
    raise UsageError("The session id is empty.")


def pick_by_id(reference: str, candidates: Sequence[Named], noun: str, hint: str) -> Named:
    """By our id or the agent's, whole or as a prefix."""
    wanted = bare_id(reference)
    matches = (
        [one for one in candidates if one.id == wanted]
        or [
            one
            for one in candidates
            if wanted in (one.session_id.lower(), f"{one.harness}:{one.session_id}".lower())
        ]
        or [
            one
            for one in candidates
            if one.id.startswith(wanted) or one.session_id.lower().startswith(wanted)
        ]
    )
    if not matches:
        raise NoSuchSession(f"No {noun} has the id {wanted}. {hint}")
    if len(matches) > 1:
        lines = [
            f"{one.id}  {one.harness}  {getattr(one, 'title', one.session_id)[:60]}"
            for one in matches[:_CANDIDATES_SHOWN]
        ]
        raise UsageError("\n  ".join([f"{wanted} could be any of {len(matches)} sessions:", *lines]))
    return matches[0]
