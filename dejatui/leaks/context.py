"""The line around a marker."""

import re
from typing import NamedTuple

from dejatui.index.queries.secrets import Sighting
from dejatui.model import Message
from dejatui.text.versions import MARKER_PATTERN

_REACH = 200


class Context(NamedTuple):
    before: str
    marker: str
    after: str

    def within(self, width: int) -> str:
        """One line that keeps the marker, and more of what leads up to it than of what follows."""
        room = max(width - len(self.marker), 0)
        before, after = self.before.lstrip(), self.after.rstrip()
        lead = max(room * 2 // 3, room - len(after))
        before = before if len(before) <= lead else "…" + before[len(before) - lead + 1 :]
        tail = max(room - len(before), 0)
        return before + self.marker + (after if len(after) <= tail else after[: max(tail - 1, 0)] + "…")


def context_of(sighting: Sighting, message: Message | None) -> Context:
    marker = f"[redacted:{sighting.kind}]"
    if message is None:
        return Context("", marker, "")
    text, start = message.text, sighting.start
    if start is None or not text.startswith(marker, start):
        # It stands in the patch, or a pattern that masks on display has shifted it.
        text = message.patch if start is None else text
        starts = (found.start() for found in re.finditer(MARKER_PATTERN, text) if found[0] == marker)
        start = min(starts, key=lambda at: abs(at - (sighting.start or 0)), default=None)
    return Context("", marker, "") if start is None else context_at(text, start, start + len(marker))


def context_at(text: str, start: int, end: int) -> Context:
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    return Context(before.replace("\t", " "), text[start:end], after.replace("\t", " "))
