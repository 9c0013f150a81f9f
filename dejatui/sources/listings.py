"""Looks a session up in a JSON array that an agent keeps for all of them."""

import os
from functools import lru_cache

from dejatui.sources.documents import read_side_file
from dejatui.sources.stamps import stamp_of
from dejatui.sources.values import Record, as_list, as_record, as_text


def listed_entry(path: str, key: str, session_id: str) -> Record:
    """The entry whose `key` is this id, or an empty one. The file is decoded once, not once a session."""
    try:
        stamp = stamp_of(os.stat(path))
    except OSError:
        return {}
    return _entries(path, key, stamp).get(session_id, {})


@lru_cache(maxsize=4)
def _entries(path: str, key: str, _stamp: int) -> dict[str, Record]:
    return {as_text(entry.get(key)): entry for entry in map(as_record, as_list(read_side_file(path)))}
