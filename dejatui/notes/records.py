"""Notes as JSON records, for exports and sync. Merging any of them, in any order or twice, ends the same."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.index.notes.cache import discard_note_cache
from dejatui.index.notes.note import (
    CHANGEABLE,
    LONGEST_REMARK,
    LONGEST_TEXT,
    ORIGINS,
    OUTCOMES,
    SAVED_AGAIN,
    STATES,
    TYPES,
    USES_KEPT,
    Note,
    Use,
    is_id,
    masked,
    merged,
)
from dejatui.index.notes.store import Merged, writing_notes
from dejatui.notes.notebook import Notebook
from dejatui.notes.refreshing import editing
from dejatui.text.sanitise import one_line

FORMAT = 1

Record = dict[str, Any]

_GROWTH = 16
"""A marker can be longer than the value that it masks."""
_LATEST_TIME = 2**47


class Records(NamedTuple):
    """Checked, but not yet masked."""

    notes: list[Note]
    deleted: dict[str, int]
    outliving: set[str]
    """The ids of notes that were kept on purpose when their session was forgotten."""


def note_records(library: Library) -> list[Record]:
    """Every personal note that the gate shows, masked, and every deletion, in the order of their ids."""
    notebook = Notebook(library, None)
    forgotten = notebook.view.gate.forgotten
    records = [note_record(note, note.session in forgotten) for note in exported_notes(notebook)]
    records += [deletion_record(*deletion) for deletion in notebook.archive.deleted().items()]
    return sorted(records, key=lambda record: record["id"])


def exported_notes(notebook: Notebook) -> list[Note]:
    notes: dict[str, Note] = {}
    for note in notebook.own_notes():
        notes[note.id] = merged(notes[note.id], note) if note.id in notes else note
    deleted = notebook.archive.deleted()
    return [notebook.veiled(one) for one in notes.values() if notebook.admits(one) and one.id not in deleted]


def note_record(note: Note, outlives_session: bool) -> Record:
    return {"v": FORMAT, **_plain(note), "outlives_session": outlives_session}


def deletion_record(note_id: str, time: int) -> Record:
    return {"v": FORMAT, "id": note_id, "deleted": time}


def checked_records(records: Iterable[object]) -> Records:
    """Raises `DejatuiError` at the first that is not one of ours, before anything is written."""
    found = Records([], {}, set())
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or not _is_count(record.get("v")) or not is_id(record.get("id")):
            raise DejatuiError(f"Record {number} is not a note.")
        if record["v"] > FORMAT:
            raise DejatuiError("These notes were written by a newer dejatui. Upgrade dejatui to read them.")
        fits = {"deleted": _is_count} if "deleted" in record else _FITS
        if wrong := [name for name, fit in fits.items() if name not in record or not fit(record[name])]:
            raise DejatuiError(f"Record {number} is not a note: its {wrong[0]} is missing or wrong.")
        if "deleted" in record:
            found.deleted[record["id"]] = record["deleted"]
            continue
        found.notes.append(_note(record))
        if record.get("outlives_session") is True:
            found.outliving.add(record["id"])
    return found


def merge_records(library: Library, records: Records) -> Merged:
    """All or nothing. It waits for the archive, so call it without the writer's lock.

    If any note was deleted, a purge is owed, which the next `freshen` carries out.
    """
    with editing(library, None) as notebook:
        forgotten = notebook.view.gate.forgotten

        def is_wanted(note: Note) -> bool:
            unseen = note.session in forgotten and not (note.id in records.outliving or notebook.own(note.id))
            return not (unseen or notebook.excludes(note.project))

        wanted = [masked(note, notebook.mask) for note in records.notes if is_wanted(note)]
        with writing_notes(library.folders) as writer:
            if deleted := writer.delete(records.deleted):
                discard_note_cache(library.folders)
            result = writer.merge(wanted)
    return result._replace(withheld=result.withheld + len(records.notes) - len(wanted), deleted=deleted)


def _plain(note: Note) -> Record:
    lists = {
        "triggers": list(note.triggers),
        "related": list(note.related),
        "uses": list(map(list, note.uses)),
    }
    return note._asdict() | lists | {"stamps": dict(sorted(note.stamps.items()))}


def _note(record: Record) -> Note:
    note = Note._make(record[name] for name in Note._fields)
    return note._replace(
        session=one_line(note.session),
        deja_key=one_line(note.deja_key),
        confidence=float(note.confidence),
        triggers=tuple(filter(None, map(one_line, note.triggers))),
        related=tuple(note.related),
        uses=tuple(sorted(map(Use._make, note.uses))),
    )


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < _LATEST_TIME


def _is_text(value: object, longest: int = LONGEST_TEXT) -> bool:
    return isinstance(value, str) and len(value) <= _GROWTH * longest


def _is_phrase(value: object) -> bool:
    return _is_text(value, LONGEST_REMARK)


def _is_use(value: Any) -> bool:
    if not isinstance(value, list) or len(value) != len(Use._fields):
        return False
    return _is_count(value[0]) and value[1] in (*OUTCOMES, SAVED_AGAIN) and _is_phrase(value[2])


def _list_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and len(value) <= USES_KEPT and all(map(fits, value))


_FITS: dict[str, Callable[[Any], bool]] = {
    "text": lambda value: _is_text(value) and bool(one_line(value)),
    "type": TYPES.__contains__,
    "project": _is_text,
    "origin": ORIGINS.__contains__,
    "created": _is_count,
    "state": STATES.__contains__,
    "confidence": lambda value: type(value) in (int, float) and 0 <= value <= 1,
    "weighed": _is_count,
    "session": _is_text,
    "message": lambda value: value is None or _is_count(value),
    "topic": _is_text,
    "deja_key": _is_text,
    "shared": lambda value: isinstance(value, bool),
    "merged_into": lambda value: value == "" or is_id(value),
    "triggers": _list_of(_is_phrase),
    "related": _list_of(is_id),
    "uses": _list_of(_is_use),
    "stamps": lambda value: (
        isinstance(value, dict) and all(name in CHANGEABLE and _is_count(at) for name, at in value.items())
    ),
}
