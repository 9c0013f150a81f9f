"""The line around a marker."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries.secrets import Sighting
from dejatui.model import Role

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


def with_contexts(library: Library, seen: Iterable[Sighting]) -> Iterator[tuple[Sighting, Role, Context]]:
    """Give them in their order of writing. Those whose message is gone meanwhile are left out."""
    view = library.view()
    for session, own in groupby(seen, lambda one: one.session):
        parts, transcript = view.parts(session), view.transcript(session)
        for one in own:
            if one.start is not None and (part := parts.get(one.message)):
                yield one, blocks.role_of(part), _context_in(blocks.text_of(part), one)
            elif message := transcript.get(one.message):
                yield one, message.role, _context_in(message.patch, one)


def _context_in(text: str, sighting: Sighting) -> Context:
    marker, start = f"[redacted:{sighting.kind}]", sighting.start
    if start is None or not text.startswith(marker, start):
        # It stands in the patch, or a pattern that masks on display has shifted it.
        starts = (found.start() for found in re.finditer(re.escape(marker), text))
        start = min(starts, key=lambda at: abs(at - (sighting.start or 0)), default=None)
    return Context("", marker, "") if start is None else context_at(text, start, start + len(marker))


def context_at(text: str, start: int, end: int) -> Context:
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    return Context(before.replace("\t", " "), text[start:end], after.replace("\t", " "))
