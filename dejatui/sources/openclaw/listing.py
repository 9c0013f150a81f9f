"""What OpenClaw notes about the current session of each key."""

import os
from functools import lru_cache
from typing import NamedTuple

from dejatui.sources.documents import read_side_file
from dejatui.sources.stamps import stamp_of_paths
from dejatui.sources.values import as_record, as_text, first_text

TITLE_KEYS = ("label", "displayName")


class Listed(NamedTuple):
    key: str = ""
    title: str = ""
    started_by: str = ""
    """For a subagent, the id of its parent key's session."""


def is_subagent(key: str) -> bool:
    return ":subagent:" in key


def listed_beside(transcript: str) -> dict[str, Listed]:
    return listed_in(os.path.join(os.path.dirname(transcript), "sessions.json"))


def listed_in(path: str) -> dict[str, Listed]:
    """By session id."""
    return _load(path, stamp_of_paths([path]))


@lru_cache(maxsize=16)
def _load(path: str, _stamp: int) -> dict[str, Listed]:
    entries = {key: as_record(entry) for key, entry in as_record(read_side_file(path)).items()}
    listed = {}
    for key, entry in entries.items():
        parent = entries.get(as_text(entry.get("spawnedBy")), {})
        if session := as_text(entry.get("sessionId")):
            listed[session] = Listed(key, first_text(entry, TITLE_KEYS), as_text(parent.get("sessionId")))
    return listed
