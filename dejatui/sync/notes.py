"""Personal notes in batches. Copies merge in any order, so what is new is what would change the other."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from xxhash import xxh3_64_hexdigest

from dejatui.index.exchange.counterparts import Counterparts
from dejatui.index.exchange.remotes import remotes_of
from dejatui.index.library import Library
from dejatui.index.notes import origins as note_origins
from dejatui.index.notes.note import Note, merged
from dejatui.index.notes.origins import project_stamp, recorded_project
from dejatui.index.notes.store import notes_lock, writing_notes
from dejatui.notes.notebook import Notebook
from dejatui.notes.records import Records, deletion_record, exported_notes, merge_records, note_record
from dejatui.sync.batches import Packer
from dejatui.sync.receiving import Received
from dejatui.sync.records import DeletedNote, Record, TravellingNote, line_of


def outgoing_notes(library: Library) -> list[TravellingNote]:
    """Masked, and without those of excluded projects."""
    notebook, remotes = Notebook(library, None), cache(remotes_of)
    relayed = {note.id: remote for note, remote in note_origins.unmatched_notes(library.db)}
    return [
        TravellingNote(
            note._replace(project=recorded_project(note)),
            relayed[note.id] if note.id in relayed else next(iter(remotes(note.project)), None),
            note.session in notebook.view.gate.forgotten,
        )
        for note in exported_notes(notebook)
    ]


def lacking_in(records: Iterable[Record], ours: Iterable[TravellingNote]) -> list[TravellingNote]:
    there = _latest(records)
    return [
        one
        for one in ours
        if (held := there.get(one.note.id)) is None
        or _adds_to(held.note, one.note)
        or one.outlives_session > held.outlives_session
    ]


def pack_notes(packer: Packer, notes: Iterable[TravellingNote]) -> None:
    for note, remote, outlives_session in notes:
        packer.add(line_of("note", note_record(note, outlives_session) | {"remote": remote}))
        packer.flush_if_full()


def pack_deletions(library: Library, packer: Packer) -> None:
    for note_id, time in Notebook(library, None).archive.deleted().items():
        packer.add(line_of("note", deletion_record(note_id, time)))


def digest_of(note: Note) -> str:
    """The same on two machines whose copies agree, however each spells the project and masks the text."""
    facts = (note.type, note.state, float(note.confidence), note.weighed, note.shared, note.merged_into)
    history = (note.related, [use[:2] for use in note.uses], sorted(note.stamps.items()))
    return xxh3_64_hexdigest(ascii((facts, history)).encode())


def wanted_of(library: Library, offers: Mapping[str, object], *, full: bool) -> list[str]:
    """`offers` has digests by id."""
    notebook = Notebook(library, None)
    held = {} if full else {note.id: digest_of(note) for note in notebook.own_notes()}
    deleted = notebook.archive.deleted()
    return [id for id, digest in offers.items() if id not in deleted and held.get(id) != digest]


def take_notes(
    library: Library, records: Sequence[Record], received: Received, *, restoring: bool = False
) -> None:
    """Call it without the writer's lock, once the sessions are in, since they help to match projects.

    As with tombstones, only an archive that is being restored takes deletions, and they delete nothing.
    """
    library.refresh()
    notebook, counterparts = Notebook(library, None), Counterparts(library.db, library.settings)
    held = {note.id: note for note in notebook.own_notes()} if records else {}
    deletions = dict(
        one for one in records if restoring and isinstance(one, DeletedNote) and one.id not in held
    )
    deleted = notebook.archive.deleted() | deletions
    remotes = cache(remotes_of)
    arriving, unmatched, outliving = [], [], set()
    for note, remote, outlives_session in _latest(records).values():
        own = held.get(note.id)
        if note.id in deleted or (own and not _adds_to(own, note)):
            continue
        if notebook.excludes(note.project):
            received.notes_withheld += 1
            continue
        here = note._replace(project=note.project and counterparts.project(note.project, remote))
        arriving.append(here)
        outliving |= {note.id} if outlives_session else set()
        sets_project = own is None or project_stamp(note) > project_stamp(own)
        is_matched = recorded_project(here) != note.project or remote in remotes(here.project)
        if sets_project and note.project and not is_matched:
            unmatched.append((here, remote))
    if unmatched or note_origins.new_matches(library.db, counterparts.project):
        # First, so that an interruption cannot leave a note without its remote.
        with notes_lock(library.folders), writing_notes(library.folders) as writer:
            note_origins.rematch_notes(writer.db, counterparts.project)
            note_origins.note_unmatched(writer.db, unmatched)
    if arriving or deletions:
        outcome = merge_records(library, Records(arriving, deletions, outliving))
        received.notes += outcome.added + outcome.updated
        received.notes_withheld += outcome.withheld


def _adds_to(held: Note, other: Note) -> bool:
    return merged(held, other) != held


def _latest(records: Iterable[Record]) -> dict[str, TravellingNote]:
    """By id, each merged from all its copies."""
    latest: dict[str, TravellingNote] = {}
    for one in records:
        if isinstance(one, TravellingNote):
            if earlier := latest.get(one.note.id):
                moved = project_stamp(one.note) > project_stamp(earlier.note)
                one = TravellingNote(
                    merged(earlier.note, one.note),
                    one.remote if moved else earlier.remote,
                    one.outlives_session or earlier.outlives_session,
                )
            latest[one.note.id] = one
    return latest
