"""The files that a session changed."""

from collections.abc import Iterable
from typing import NamedTuple

from dejatui.briefs.page import Entry, line
from dejatui.briefs.prose import code
from dejatui.briefs.reader import Reader, cited
from dejatui.index.queries import session_work
from dejatui.index.queries.session_work import Change
from dejatui.model import WITHDRAWN
from dejatui.text.labels import lines_label

_CHANGES_PER_ENTRY = 12
"""So many of the latest are weighed for each file that could be listed."""
_MOST_SUBAGENTS, _CHANGES_PER_SUBAGENT = 30, 100


class FileChanges(NamedTuple):
    path: str
    changes: list[Change]

    @property
    def label(self) -> str:
        if self.changes[-1].action == "delete":
            return "deleted"
        added, removed = (sum(one.added for one in self.changes), sum(one.removed for one in self.changes))
        counts = lines_label(added, removed)
        return counts or ("moved" if self.changes[-1].moved_to else "changed")


class Files(NamedTuple):
    entries: list[Entry]
    total: int
    are_all: bool
    last_edit: int


def by_file(changes: Iterable[Change]) -> list[FileChanges]:
    """Under their latest names, the most worked on first."""
    files: dict[str, list[Change]] = {}
    for change in changes:
        earlier = files.pop(change.path, [])
        earlier.append(change)
        files[change.moved_to or change.path] = earlier
    return sorted(map(FileChanges._make, reversed(files.items())), key=lambda file: -len(file.changes))


def changed_in(reader: Reader, span: range, most: int) -> tuple[str, int]:
    """A line that names the files most worked on, and the position of the last change."""
    changes = session_work.changes(reader.library, [reader.session.number], span, _CHANGES_PER_ENTRY * most)
    files = by_file(changes)
    named = [code(reader.path(file.path)) for file in files[:most]]
    named += [f"{len(files) - most} more"] * (len(files) > most)
    return ", ".join(named), changes[-1].message if changes else -1


def file_entries(reader: Reader, most: int) -> Files:
    """A subagent's edits count."""
    library, session = reader.library, reader.session
    everything = range(WITHDRAWN)
    subagents = library.catalog.subagents(session)
    ids = {one.number: one.id for one in subagents[-_MOST_SUBAGENTS:]}
    own = session_work.changes(library, [session.number], everything, _CHANGES_PER_ENTRY * most)
    delegated = session_work.changes(library, ids, everything, _CHANGES_PER_SUBAGENT)
    files = by_file(sorted(own + delegated, key=lambda change: change.time) if delegated else own)
    entries = []
    for rank, file in enumerate(files[:most]):
        last = file.changes[-1]
        place = (
            f"[{last.message} of subagent {ids[last.session]}]"
            if last.session in ids
            else cited(last.message)
        )
        path = reader.path(file.path)
        is_outside = bool(session.cwd) and path.startswith(("/", "~"))
        entries.append(
            line(place, f"{code(path)} {file.label}", (0.8 if is_outside else 1.5) / (1 + rank / 8))
        )
    are_all = len(own) < _CHANGES_PER_ENTRY * most and len(subagents) == len(ids)
    return Files(entries, len(files), are_all, own[-1].message if own else -1)
