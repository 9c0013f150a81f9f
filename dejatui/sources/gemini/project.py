"""Finds the folder of a session, which no record holds."""

import os
from collections.abc import Iterable
from hashlib import sha256

from dejatui.sources.ancestors import matching_ancestor
from dejatui.sources.documents import read_side_file, read_side_text
from dejatui.sources.values import as_record


def project_folder(store: str, digest: str, calls: Iterable[object]) -> str | None:
    """`store` is the project's folder under `tmp`, and `calls` are the arguments of the session's calls."""
    if marked := read_side_text(os.path.join(store, ".project_root")).strip():
        return marked
    temporary, name = os.path.split(store)

    def has_digest(folder: str) -> bool:
        return sha256(folder.encode()).hexdigest() in (digest, name)

    registry = as_record(read_side_file(os.path.join(os.path.dirname(temporary), "projects.json")))
    for folder, short_name in as_record(registry.get("projects")).items():
        if short_name == name or has_digest(folder):
            return folder
    return matching_ancestor(calls, has_digest)
