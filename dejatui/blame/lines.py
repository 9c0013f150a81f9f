"""Line blame: each line of a file, with the recorded edit that last wrote it."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dejatui.blame.authorship import authors
from dejatui.blame.file_text import FileText, read_text_file, shown
from dejatui.blame.hunks import Reader, Step
from dejatui.blame.timeline import Event, File, diffs_of, edits_of, owners_of
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.library import Library
from dejatui.index.queries.secrets import sightings
from dejatui.index.rules import fingerprint
from dejatui.model import Session
from dejatui.text.labels import counted

Span = tuple[int, int | None]
"""The first and last line, from 1. No last one means the end of the file."""

_SPAN = re.compile(r"([0-9]{1,12})?(?:([:,-])([0-9]{1,12})?)?")


class Line(NamedTuple):
    number: int
    text: str
    """Sanitised and masked."""
    edit: Event | None
    """One of the file's `edits_of`, or None if no recorded edit is known to have written the line."""
    session: Session | None
    """Who gets the credit. For a subagent's edit that is its parent, and not `edit.session`."""


def parse_span(typed: str) -> Span:
    """`A:B`, `A`, `A:`, `:B`, or `:` for every line."""
    if found := typed and _SPAN.fullmatch(typed):
        first = int(found[1] or 1)
        last = int(found[3]) if found[3] else None if found[2] else first
        if first >= 1 and (last is None or last >= first) and not typed.startswith("-"):
            return first, last
    raise UsageError("--lines takes a range such as 10:20, counted from 1, with the lower number first.")


def blame_lines(library: Library, file: File, span: Span = (1, None)) -> list[Line]:
    """Today's lines. Raises a `DejatuiError` for a missing or binary file, or a span past its end."""
    text = shown(read_text_file(file.path), library.policy.masking)
    first, last = span
    if span != (1, None) and (last or first) > len(text.lines):
        length = counted(len(text.lines), "line")
        raise DejatuiError(f"Line {last or first:,} is past the end: the file has {length}.")
    return attribute(library, file, text)[first - 1 : last]


def attribute(library: Library, file: File, text: FileText) -> list[Line]:
    """Every line of `text`, which is the file at some time after all of its events."""
    file = _since_deletion(file)
    edits = edits_of(file)
    places = authors(text.stored_lines, _steps(library, file, edits))
    written_by = [None if place is None else edits[place] for place in places]
    if text.secrets:
        _disown_changed_secrets(library, text, written_by)
    owners = owners_of(library, filter(None, written_by))
    lines = []
    for number, (line, place) in enumerate(zip(text.lines, text.places, strict=True), 1):
        edit = written_by[place]
        owner = owners.get(edit.session) if edit else None
        lines.append(Line(number, line, edit if owner else None, owner))
    return lines


def _since_deletion(file: File) -> File:
    """A session that deletes a file and writes it again has rewritten it. Any other deletion ends it."""
    edits = edits_of(file)
    for edit, following in reversed(list(zip(edits, [*edits[1:], None], strict=False))):
        if edit.action == "delete" and not (following and following.session == edit.session):
            return file._replace(events=file.events[file.events.index(edit) + 1 :])
    return file


def _steps(library: Library, file: File, edits: Sequence[Event]) -> list[Step]:
    diffs = dict(zip(edits, diffs_of(library, edits), strict=True))
    steps: list[Step] = []
    reads: list[Reader] = []
    for event in file.events:
        if event in diffs:
            diff = "" if event.action == "delete" else diffs[event]
            steps.append(Step(diff, event.action == "write", reads))
            reads = []
        elif event.action == "read" and event.result:
            reads.append(partial(_text_at, library, event.session, event.result))
    return steps


def _text_at(library: Library, session: int, position: int) -> str:
    message = library.transcript(session).get(position)
    return message.text if message else ""


def _disown_changed_secrets(library: Library, text: FileText, written_by: list[Event | None]) -> None:
    """Two values have the same marker, so only fingerprints say whether an edit wrote today's."""
    sessions = {edit.session for place in text.secrets if (edit := written_by[place])}
    seen = {(own, one.message, one.fingerprint) for own in sessions for one in sightings(library, own)}
    key = library.policy.key
    for place, values in text.secrets.items():
        if (edit := written_by[place]) and not all(
            any((edit.session, at, fingerprint(value, key)) in seen for at in (edit.message, edit.result))
            for value in values
        ):
            written_by[place] = None
