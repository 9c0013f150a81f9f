"""Rebuilds a chat from VS Code's log of changes to it."""

from typing import Any

from dejatui.sources.jsonl import feed_records
from dejatui.sources.values import Record, as_list, as_record

WHOLE, SET, APPEND, REMOVE = range(4)
MAX_GAP = 16


def replay(path: str) -> tuple[Record, int]:
    """The chat as it now is, and how many lines were lost."""
    log = _Log()
    damaged = feed_records(path, log.apply)
    return log.chat, damaged + log.misfits


class _Log:
    def __init__(self) -> None:
        self.chat: Record = {}
        self.misfits = 0

    def apply(self, entry: Record) -> None:
        if entry.get("kind") == WHOLE:
            self.chat = as_record(entry.get("v"))
            return
        try:
            self._change(entry)
        except (LookupError, TypeError, ValueError, AttributeError):
            # Its path leads nowhere, as happens after a lost line.
            self.misfits += 1

    def _change(self, entry: Record) -> None:
        *parents, key = as_list(entry["k"])
        node: Any = self.chat
        for parent in parents:
            if type(node) is list and len(node) <= parent < len(node) + MAX_GAP:
                # The line that added it was lost. Without a stand-in, every later index would be off.
                node += [{} for _ in range(parent + 1 - len(node))]
            node = node.setdefault(parent, []) if parent == "requests" else node[parent]
        if entry["kind"] == SET:
            if type(node) is list and key == len(node):
                node.append(None)
            node[key] = entry.get("v")
        elif entry["kind"] == REMOVE:
            node[key] = None
        elif entry["kind"] == APPEND:
            items = node[key] = as_list(node.get(key) if type(node) is dict else node[key])
            if entry.get("i") is not None:
                del items[entry["i"] :]
            items += as_list(entry.get("v"))
        else:
            self.misfits += 1
