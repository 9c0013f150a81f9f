"""Follows the live branch of a log whose entries name their parents."""

from bisect import bisect_left
from typing import Any

from dejatui.sources.base import StartOver

ROOT = 0
MAX_LEAF_NAMES = 32
MAX_RETURNS = 32
"""Two processes writing one session return to each other's branch at every line, and each return reads
the file again. After this many, entries are kept in the order written."""


class Tree:
    """A node is the ordinal of a record that says something. A silent entry stands for its parent.

    Only the leaf survives in a cursor, so a turn to another branch means reading from the start.
    """

    def __init__(self, state: dict[str, Any] | None) -> None:
        self._leaf_names: list[str] = state["leaf_names"] if state else []
        self._partial = bool(state and state["grown"])
        self._returns: int = state["returns"] if state else 0
        self._nodes = dict.fromkeys(self._leaf_names, ROOT)
        self._parents: dict[int, int] = {}
        self._live = [ROOT]
        self._starts = [0]
        """The position of each live node's first message."""

    def state(self) -> dict[str, Any]:
        return {
            "leaf_names": self._leaf_names,
            "grown": self._partial or bool(self._parents),
            "returns": self._returns,
        }

    @property
    def leaf(self) -> int:
        return self._live[-1]

    def find(self, name: str | None) -> int:
        """None names the root. An entry whose parent was lost follows the leaf."""
        if self._returns >= MAX_RETURNS:
            return self.leaf
        if name in self._nodes and name:
            return self._nodes[name]
        if self._partial:
            raise StartOver
        return ROOT if name is None else self.leaf

    def name(self, name: str, node: int) -> None:
        if name:
            self._nodes[name] = node
            if node == self.leaf:
                self._leaf_names.append(name)
                del self._leaf_names[:-MAX_LEAF_NAMES]

    def turn_to(self, node: int) -> tuple[int | None, list[int]]:
        """Cuts back to the nearest live ancestor. Returns where the cut is, and the nodes to add again."""
        abandoned = []
        while self._live[(at := bisect_left(self._live, node, hi=len(self._live) - 1))] != node:
            if self._partial:
                # Nodes are then counted from the cursor, and cannot be found in the file again.
                raise StartOver
            abandoned.append(node)
            node = self._parents[node]
        self._returns += bool(abandoned)
        cut = self._starts[at + 1] if at + 1 < len(self._starts) else None
        del self._live[at + 1 :], self._starts[at + 1 :]
        return cut, abandoned[::-1]

    def add(self, node: int, position: int) -> None:
        self._parents.setdefault(node, self.leaf)
        self._live.append(node)
        self._starts.append(position)
        self._leaf_names = []
