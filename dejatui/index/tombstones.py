"""The list of forgotten sessions: a text file among the settings, so that it outlives any index.

A line is a session's key, `<agent>:<its id>`, and then `name=value` fields. A key that starts with `!`
is an override: it shows a session that deja's own lists hide.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from dejatui.config import Folders
from dejatui.errors import DejatuiError
from dejatui.settings import edit_list, entries_of

FORMAT = 1
_FORMAT_KEY = "format"
_ESCAPES = (("%", "%25"), (" ", "%20"))


class Tombstone(NamedTuple):
    """It holds nothing that was said in the session."""

    key: str
    id: str = ""
    forgotten: int = 0
    """When. Those forgotten together have the same time."""
    updated: int = 0
    messages: int = 0
    parent: str = ""
    """For a subagent, the key of the session that it went with."""
    machine: str = ""
    """For an imported session, the machine that it came from."""
    via: str = ""
    """For a tombstone that was restored from a full export, the id of the machine that forgot it."""


def session_key(harness: str, session_id: str) -> str:
    return f"{harness}:{session_id}"


def tombstones_path(folders: Folders) -> str:
    return os.path.join(folders.settings, "tombstones")


def read_tombstones(folders: Folders) -> tuple[dict[str, Tombstone], set[str]]:
    """The forgotten by key, and the overrides."""
    path = tombstones_path(folders)
    forgotten, overrides = {}, set()
    for number, line in entries_of(path):
        key, *rest = line.split()
        fields = dict(field.partition("=")[::2] for field in rest)
        if key == _FORMAT_KEY and rest[:1] == [str(FORMAT)]:
            continue
        if key == _FORMAT_KEY:
            raise DejatuiError(f"{path} was written by a newer dejatui. Upgrade dejatui to use it.")
        if not _is_key(key.removeprefix("!")):
            raise DejatuiError(f"{path}, line {number}: expected a key such as claude:<session id>.")
        if key.startswith("!"):
            overrides.add(_unescaped(key[1:]))
            continue
        numbers = (fields.get(name, "") for name in ("forgotten", "updated", "messages"))
        when, updated, messages = (
            int(text) if text.isdecimal() and len(text) < 15 else 0 for text in numbers
        )
        key = _unescaped(key)
        parent, machine, via = (_unescaped(fields.get(name, "")) for name in ("parent", "machine", "via"))
        forgotten[key] = Tombstone(key, fields.get("id", ""), when, updated, messages, parent, machine, via)
    return forgotten, overrides


def write_tombstones(
    folders: Folders, add: Iterable[Tombstone] = (), lift: Iterable[str] = (), overrides: Iterable[str] = ()
) -> None:
    """In one step, which is on the disk when this returns."""
    new = {one.key: _line(one) for one in add} | {key: "!" + _escaped(key) for key in overrides}
    replaced = {*new, *lift}

    def edit(lines: list[str]) -> list[str]:
        kept = [
            line for line in lines if _unescaped("".join(line.split()[:1]).removeprefix("!")) not in replaced
        ]
        heading = [] if lines else ["# Sessions that dejatui has forgotten.", f"{_FORMAT_KEY} {FORMAT}"]
        return [*heading, *kept, *new.values()]

    edit_list(tombstones_path(folders), edit)


def _is_key(text: str) -> bool:
    """A slip such as `Claude:` would otherwise hide nothing, without a word."""
    harness, _, session_id = text.partition(":")
    if harness == harness.lower():
        return bool(harness and session_id)

    from dejatui.sources.registry import readers

    return bool(session_id) and (harness in readers() or harness.lower() not in readers())


def _line(tombstone: Tombstone) -> str:
    fields = [f"{name}={_escaped(str(value))}" for name, value in tombstone._asdict().items() if value]
    return " ".join(fields).removeprefix("key=")


def _escaped(text: str) -> str:
    for plain, escape in _ESCAPES:
        text = text.replace(plain, escape)
    return text


def _unescaped(text: str) -> str:
    for plain, escape in reversed(_ESCAPES):
        text = text.replace(escape, plain)
    return text
