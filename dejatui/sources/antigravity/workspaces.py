"""The lists that say in which folder each conversation took place."""

import os
from contextlib import suppress
from functools import lru_cache

from dejatui.sources.documents import read_side_file
from dejatui.sources.files import resolve
from dejatui.sources.jsonl import read_records
from dejatui.sources.stamps import stamp_of_paths
from dejatui.sources.values import as_list, as_record, as_text

LISTS = ("cache/last_conversations.json", "history.jsonl", "cache/conversation_metadata.json")


def workspace_of(root: str, conversation: str) -> str | None:
    paths = tuple(os.path.join(root, name) for name in LISTS)
    folder = _workspaces(paths, stamp_of_paths(paths)).get(conversation)
    return resolve(folder, None) if folder else None


@lru_cache(maxsize=4)
def _workspaces(paths: tuple[str, ...], _stamp: int) -> dict[str, str]:
    """The stamp is a cache key, so that the lists are decoded once for all conversations."""
    latest, history, metadata = paths
    pairs: list[tuple[object, object]] = []
    pairs += [(conversation, folder) for folder, conversation in as_record(read_side_file(latest)).items()]
    with suppress(OSError):
        pairs += [(line.get("conversationId"), line.get("workspace")) for line in read_records(history)]
    for conversation, entry in as_record(as_record(read_side_file(metadata)).get("conversations")).items():
        uris = as_list(as_record(as_record(entry).get("summary")).get("WorkspaceURIs"))
        pairs += [(conversation, uri) for uri in uris[:1]]
    return {as_text(conversation): as_text(folder) for conversation, folder in pairs if as_text(folder)}
