"""deja's notes.jsonl, which is only ever read."""

from codecs import BOM_UTF8
from datetime import datetime
from typing import Any

from dejatui.errors import DejatuiError
from dejatui.index.ids import id_for
from dejatui.index.notes.note import Note
from dejatui.index.notes.table import gist_of
from dejatui.notes.memory_file import derived_id, type_named_by
from dejatui.notes.places import GLOBAL
from dejatui.settings import LARGEST_FILE
from dejatui.sources.files import open_regular
from dejatui.sources.repair import decode
from dejatui.sources.times import parse_time
from dejatui.text.labels import counted, home_label
from dejatui.text.sanitise import one_line, sanitise

_STATES = {"rejected": "invalidated", "superseded": "archived", "stale": "archived"}
_NO_PROJECT = ("notes", "-")
_MOST_TAGS, _MOST_SKIPPED = 8, 10_000


def read_deja_notes(path: str) -> tuple[list[Note], str]:
    """Sanitised but not masked, and a sentence on the lines that were skipped."""
    try:
        with open_regular(path) as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise DejatuiError(f"{home_label(path)} cannot be read: {error.strerror or error}.") from None
    if len(data) > LARGEST_FILE:
        raise DejatuiError(f"{home_label(path)} is larger than the limit of {LARGEST_FILE // 1_000_000} MB.")
    notes: dict[str, Note] = {}
    skipped = []
    for number, line in enumerate(data.splitlines(), 1):
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            continue
        record = decode(line)
        if isinstance(record, dict) and (note := _note(record)):
            notes[note.id] = note
        else:
            skipped.append(number)
            if len(skipped) > _MOST_SKIPPED:
                raise DejatuiError(f"{home_label(path)} has over {_MOST_SKIPPED:,} lines that are not notes.")
    warning = skipped and (
        f"{home_label(path)}: skipped {counted(len(skipped), 'line')}, starting with line {skipped[0]}. "
        "A note is a line of JSON in UTF-8, with a text, and a past time in ts."
    )
    return list(notes.values()), warning or ""


def _note(record: dict[str, Any]) -> Note | None:
    def field(name: str) -> str:
        value = record.get(name)
        return sanitise(value).strip() if isinstance(value, str) else ""

    created, text, promoted = parse_time(record.get("ts")), field("text"), field("kind") == "promoted"
    session = one_line(field("session")) if promoted else ""
    if created is None or not text or (promoted and not session):
        return None
    label = one_line(field("project")) or _NO_PROJECT[0]
    listed = record.get("tags")
    tags = [one for one in listed if isinstance(one, str)][:_MOST_TAGS] if isinstance(listed, list) else []
    day = datetime.fromtimestamp(created / 1000).date()
    key = f"deja:deja-note-{session.replace(':', '-')}" if promoted else f"deja:deja-{day}-{label}"
    return Note(
        # A later line about the same session is a correction, and takes the earlier one's place.
        derived_id(key if promoted else f"{created} {label} {gist_of(text)}"),
        text,
        "decision" if promoted else type_named_by(" ".join(tags)),
        GLOBAL
        if label in _NO_PROJECT
        else label
        if label[0] == "/"
        else label.lower().removeprefix("imported:"),
        "deja",
        created,
        _STATES.get(field("state"), "active"),
        weighed=created,
        session=session,
        topic=one_line(" ".join([field("title"), *tags])),
        deja_key=id_for(key.encode()),
    )
