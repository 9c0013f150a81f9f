"""The notes that were made from the demo's sessions."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from dejatui.config import folders
from dejatui.demo.script import Script
from dejatui.index.notes.note import ID_DIGITS, Note
from dejatui.index.notes.store import notes_lock, private_files
from dejatui.index.notes.waiting import writing_waiting_notes
from dejatui.index.tombstones import session_key


def write_notes(scripts: Iterable[Script]) -> None:
    """As waiting notes, since the indexer starts sooner when there is no archive yet."""
    with notes_lock(folders()), private_files(), writing_waiting_notes(folders()) as table:
        table.add([note for script in scripts for note in _notes_of(script)])


def _notes_of(script: Script) -> Iterator[Note]:
    made = int(script.started.timestamp() * 1000)
    for fields in script.notes:
        yield Note(
            sha256(fields["text"].encode()).hexdigest()[:ID_DIGITS],
            fields["text"],
            fields["type"],
            "" if fields.get("everywhere") else script.folder,
            fields.get("origin", "user"),
            made,
            weighed=made,
            session=session_key(script.agent, script.id),
            message=fields["message"],
            triggers=tuple(fields.get("triggers", ())),
        )
