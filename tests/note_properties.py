"""What holds for any team file, deja's notes, export or batch. Hypothesis and atheris both drive these."""

import io
import json
from contextlib import closing, suppress
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from dejatui.errors import DejatuiError
from dejatui.index.clean import Cleaner
from dejatui.index.exchange.intake import Arrival, prepare_arrival
from dejatui.index.exchange.staging import Staging
from dejatui.index.notes.note import Note, Use, masked
from dejatui.index.notes.table import in_memory
from dejatui.notes import memory_edits
from dejatui.notes.deja_file import read_deja_notes
from dejatui.notes.memory_file import entries_of
from dejatui.notes.records import checked_records, note_record
from dejatui.notes.tasks_file import SECTIONS, tasks_of
from dejatui.sync import batches, records
from dejatui.sync.deja import DejaDelivery
from dejatui.sync.receiving import Received
from dejatui.text.masking import Masking
from dejatui.text.sanitise import one_line

NOTE = Note("0123456789ab", "A new fact", "gotcha", "/p", "user", 1_773_144_000_000, triggers=("make",))
NOTE = NOTE._replace(uses=(Use(1, "success", "fine"),), stamps={"type": 1})
_SESSION = {"origin": "a", "id": "b", "machine": "m", "version": 1, "length": 1, "digest": "d"}
_BATCH = [
    {"kind": "batch", "format": 1, "origin": "a", "machine": "m", "written": 1, "full": True},
    {"kind": "tombstone", "key": "claude:gone", "id": "c", "forgotten": 1, "updated": 1, "messages": 1},
    {"kind": "note", **note_record(NOTE, False), "remote": "e"},
    {"kind": "session", **_SESSION, "harness": "claude", "session_id": "s", "first": 0, "messages": 1},
    {"kind": "message", "role": "user", "time": 1, "text": "words"},
]
_BATCH[3] |= {
    "base": "",
    "project": "/p",
    "cwd": "/p",
    "title": "t",
    "tokens": {},
    "started": 1,
    "updated": 1,
}
_BATCH[3] |= {
    "generation": 0,
    "parent_id": None,
    "pinned_at": 0,
    "own_title": None,
    "titled_at": 1,
    "path": "",
}
_BATCH[4] |= {"files": [], "masked": [], "answers": None, "exit_code": None, "patch": "", "tool": ""}


def _cleaner():
    return Cleaner(Masking())


def _assert_storable(notes):
    in_memory(notes).db.close()
    for note in notes:
        table = in_memory([note])
        assert table.get(note.id) == note
        table.db.close()


def _with_values(originals, text):
    """Each line of the text names a field by its first character, and gives it a value."""
    changed = [dict(record) for record in originals]
    places = [(record, name) for record in changed for name in record]
    for line in filter(None, text.split("\n")):
        record, name = places[ord(line[0]) % len(places)]
        try:
            record[name] = json.loads(line[1:])
        except (ValueError, RecursionError):
            record[name] = line[1:]
    return changed


def _lines(changed):
    return "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in changed).encode()


def batch_with(text):
    body = _lines(_with_values(_BATCH, text))
    return body + b'{"kind":"end","checksum":"%s"}\n' % xxh3_128_hexdigest(body).encode()


def sharing_and_unsharing_keep_every_other_entry(text):
    path = Path.home() / ".agents/MEMORY.md"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())

    def read():
        return sorted((one.note.text, one.note.state) for one in entries_of(path.read_bytes().decode(), "/p"))

    before, notes = read(), [entry.note for entry in entries_of(text, "/p")]
    assert len({note.id for note in notes}) == len(notes)
    _assert_storable(notes)
    try:
        memory_edits.add_entry(str(Path.home()), NOTE)
    except DejatuiError:
        assert path.read_bytes() == text.encode()
        return
    assert read() == sorted([*before, (NOTE.text, "active")])
    memory_edits.remove_entry(str(Path.home()), NOTE.id)
    assert read() == before


def archiving_an_entry_can_be_taken_back(text):
    path = Path.home() / ".agents/MEMORY.md"
    path.parent.mkdir(exist_ok=True)
    for note in [entry.note for entry in entries_of(text, "") if entry.note.is_live][:3]:
        path.write_bytes(text.encode())
        try:
            memory_edits.rewrite_entries(str(Path.home()), [note._replace(state="archived")])
        except DejatuiError:
            assert path.read_bytes() == text.encode()
            continue
        assert note._replace(state="archived") in [
            one.note for one in entries_of(path.read_bytes().decode(), "")
        ]
        memory_edits.rewrite_entries(str(Path.home()), [note])
        assert path.read_bytes() == text.encode()


def tasks_are_single_plain_lines(text):
    assert all(task.section in SECTIONS and one_line(task.text) == task.text for task in tasks_of(text))


def dejas_notes_can_be_stored(text):
    line = {
        "ts": "2026-03-10T08:00:00Z",
        "project": "shop",
        "text": "fact",
        "tags": ["a"],
        "kind": "promoted",
    }
    path = Path.home() / "notes.jsonl"
    changed = _with_values([line | {"session": "claude:s", "title": "t", "state": "stale"}], text)
    path.write_bytes(_lines(changed) + text.encode())
    _assert_storable(read_deja_notes(str(path))[0])


def an_exported_note_is_refused_or_can_be_stored(text):
    with suppress(DejatuiError):
        notes = checked_records(_with_values([note_record(NOTE, False)], text)).notes
        notes = [masked(note, _cleaner().text) for note in notes]
        _assert_storable(notes)
        assert checked_records(note_record(note, False) for note in notes).notes == notes


def our_batch_is_refused_or_can_be_prepared(text):
    path = Path.home() / "batch.jsonl"
    path.write_bytes(batch_with(text))
    with path.open("rb") as file, suppress(batches.Refused):
        contents = batches.contents_of(file, batches.check(file), batches.Location(str(path)))
        for piece in (one.piece() for one in contents.listed):
            head, messages = piece.stretch.head.cleaned(_cleaner()), list(batches.read_pieces([piece]))
            list(prepare_arrival(Arrival(head, None, None, messages.__iter__, 0, False), _cleaner(), b"key"))
            records.extent_of(messages)


def dejas_batch_is_refused_or_can_be_staged(text):
    line = {"harness": "codex", "session_id": "s", "project": "p", "role": "edit", "text": "/a\nb"}
    changed = _with_values([line | {"time": "2026-03-10T08:00:00Z", "origin": "m"}], text)
    with closing(Staging()) as staging, suppress(batches.Refused, batches.CutShort):
        DejaDelivery(staging, _cleaner(), "", Received()).add_batch(io.BytesIO(_lines(changed)))


MARKDOWN_PIECES = [
    *("\n", "\n", "\r\n", "\n- ", "\n- 2026-03-14: ", "\n  - ", "\n## Gotchas\n", "\n# ", "\n### ", "fact "),
    *(
        "~~",
        "```",
        "<!--",
        "-->",
        ' <!-- dejatui {"v": 1, "id": "aaaaaaaaaaaa"} -->',
        "\n---",
        "\n  ",
        "[x] ",
    ),
    *("\n## In Progress\n", "\n<<<<<<< a", "\n=======", "\ufeff", "14 Mar 2026 ", "long " * 12, "\x1b[1m"),
]
VALUE_PIECES = [
    *("null", "true", "-1", "0", "1.5", "1e400", str(2**63), str(2**47 - 1), '""', '"\\ud800"', '"\\u0000"'),
    *(
        '"a\\nb"',
        '"\\u001b[m"',
        '" "',
        "[]",
        "[[]]",
        '[""]',
        '["\\udc00"]',
        "{}",
        '{"m":[1,2,3,4]}',
        '"files"',
    ),
    *('[[1,"success","a\\nb"]]', '[["edit","/a",1,-2,""]]', '[[9,"token","0000000000000000"]]', '"output"'),
    *('"9999-12-31T23:59:59Z"', '"0001-01-01T00:00:00Z"', '"imported:"', '"C:"', f'{{"m":[{2**63 - 1}]}}'),
]
MARKDOWN_PROPERTIES = [
    sharing_and_unsharing_keep_every_other_entry,
    archiving_an_entry_can_be_taken_back,
    tasks_are_single_plain_lines,
]
RECORD_PROPERTIES = [
    dejas_notes_can_be_stored,
    an_exported_note_is_refused_or_can_be_stored,
    our_batch_is_refused_or_can_be_prepared,
    dejas_batch_is_refused_or_can_be_staged,
]
