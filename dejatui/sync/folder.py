"""Sync through a folder that something else carries.

The batches themselves say what the folder holds, so nothing depends on a record of earlier runs: a batch
that is deleted or damaged is written again, and a session that is unforgotten is taken in again.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

from dejatui.errors import DejatuiError, UsageError
from dejatui.folder_lock import locked_folder
from dejatui.index.clean import Cleaner
from dejatui.index.exchange import ledger
from dejatui.index.exchange.editions import Extent, Head
from dejatui.index.exchange.outbox import opened_outbox
from dejatui.index.exchange.staging import Staging
from dejatui.index.library import Library
from dejatui.sources.files import open_regular, printable_path
from dejatui.sources.stamps import stamp_of
from dejatui.sync import batches, records
from dejatui.sync.batches import Contents, CutShort, Location, Packer, Piece, Refused
from dejatui.sync.deja import DejaDelivery
from dejatui.sync.listing import Listing
from dejatui.sync.machine import own_name
from dejatui.sync.notes import lacking_in, outgoing_notes, pack_deletions, take_notes
from dejatui.sync.receiving import PieceDelivery, Received, Refresh
from dejatui.sync.restoring import lift_outdated_tombstones, restore_tombstones
from dejatui.sync.routes import best_route, by_session
from dejatui.sync.sending import Sent, pack

Checked = dict[str, tuple[int, Sequence[int]]]
"""The stamp and offsets of sound batches, by path."""

_PREFIX, _SUFFIX = "dejatui-", ".jsonl"
_BULK_BYTES = 100_000_000
_IN_THE_CLOUD = _SUFFIX + ".icloud"
"""iCloud's stand-in for a file that it has not downloaded."""


def export_to(
    library: Library, folder: str, refresh: Refresh, *, full: bool = False
) -> tuple[Sent, list[str]]:
    """What was written, and the names of the new batches."""
    folder = _resolved(folder)
    os.makedirs(folder, 0o700, exist_ok=True)
    refresh()
    origin, machine = ledger.machine_id(library), own_name()
    written: Checked = {}
    # Two at once would write the same sessions, through the same unfinished file.
    with locked_folder(library.folders.data):
        found = [] if full else _our_batches(library, folder, Received())[0]
        there = Listing(one for batch in found for one in batch.listed)
        notes = lacking_in((one for batch in found for one in batch.others), outgoing_notes(library))
        with opened_outbox(library, machine, records.extent_of) as outbox:
            offered = ledger.editions_held(library)
            heads = outbox.heads(
                identity for identity, stamps in offered.items() if not there.surely_holds(identity, stamps)
            )
            starts = {
                session: _lacking(head, there.pieces_of(head.identity)) for session, head in heads.items()
            }
            ledger.note_copies(library, printable_path(folder))
            packer = Packer(origin, machine, partial(_write_batch, folder, origin, written), full=full)
            for tombstone in library.gate.forgotten.values() if full else ():
                packer.add(records.line_of("tombstone", tombstone._asdict()))
            if full:
                pack_deletions(library, packer)
            lacking = {session: start for session, start in starts.items() if start is not None}
            sent = pack(outbox, packer, heads, lacking, notes)
        ledger.note_batches(library, written)
    return sent, [os.path.basename(path) for path in written]


def import_from(library: Library, folder: str, refresh: Refresh) -> Received:
    folder, received = _resolved(folder), Received()
    if not os.path.exists(folder):
        raise DejatuiError(f"There is no folder {printable_path(folder)}.")
    found, others = _our_batches(library, folder, received)
    library.refresh()
    there = Listing(one for batch in found for one in batch.listed)
    pieces = there.pieces_beyond(ledger.editions_held(library))
    heads = [piece.stretch.head for piece in pieces]
    restoring = ledger.is_empty(library)
    received.tombstones = restore_tombstones(library, found, heads, refresh)
    lift_outdated_tombstones(library, heads)
    # Even with nothing new, a delivery has the writer match imported projects to checkouts.
    refresh(delivery=PieceDelivery(pieces, printable_path(folder), received) if there else None)
    take_notes(library, [one for batch in found for one in batch.others], received, restoring=restoring)
    if others:
        _import_dejas(library, folder, others, refresh, received)
    return received


def _resolved(folder: str) -> str:
    if not folder:
        raise UsageError("The folder's name is empty.")
    folder = os.path.abspath(os.path.expanduser(folder))
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{printable_path(folder)} is not a folder.")
    return folder


def _lacking(head: Head, pieces: list[Piece]) -> Extent | None:
    """Where the folder's copy of a session ends, or None if the folder needs nothing of ours."""
    route = best_route(by_session(pieces).get(head.identity, []))
    if route is None:
        return Extent()
    if route.head.version < head.version:
        return route.head.extent
    return head.extent if route.head.with_later_marks(head) != route.head else None


def _our_batches(library: Library, folder: str, received: Received) -> tuple[list[Contents], list[str]]:
    """Those that are sound, and the paths of the other files that may be deja's."""
    found, others = [], []
    checked: Checked = {}
    names = sorted(os.listdir(folder))
    _check_in_bulk(library, [os.path.join(folder, name) for name in names if name.startswith(_PREFIX)])
    for name in names:
        path = os.path.join(folder, name)
        if name.endswith(_IN_THE_CLOUD):
            received.cut_short.append(printable_path(name[1:].removesuffix(".icloud")))
        if name.startswith(".") or not name.endswith(_SUFFIX):
            continue
        with _accounted(path, received), open_regular(path) as file:
            if not (name.startswith(_PREFIX) or batches.begins_as_ours(file)):
                others.append(path)
                continue
            stamp = stamp_of(os.fstat(file.fileno()))
            if not (offsets := ledger.checked_offsets(library, path, stamp)):
                offsets = batches.check(file)
                checked[path] = stamp, offsets
            found.append(batches.contents_of(file, offsets, Location(path, stamp)))
    ledger.note_batches(library, checked)
    return found, others


def _check_in_bulk(library: Library, paths: list[str]) -> None:
    """On every core, when there is enough to pay for starting the workers."""
    unchecked = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            if not ledger.checked_offsets(library, path, stamp_of(status)):
                unchecked[path] = status.st_size
    if sum(unchecked.values()) > _BULK_BYTES:
        from dejatui.index.writing.workers import WorkerPool
        from dejatui.index.writing.writer import spare_workers

        pool = WorkerPool(max(2 * spare_workers(), 1))
        try:
            answers = zip(unchecked, pool.map(batches.check_path, unchecked), strict=True)
            ledger.note_batches(library, {path: answer for path, answer in answers if answer})
        finally:
            pool.shutdown(cancel_futures=True)
        library.refresh()


def _import_dejas(
    library: Library, folder: str, paths: list[str], refresh: Refresh, received: Received
) -> None:
    taken: Checked = {}
    gate = library.gate.digest
    with closing(Staging()) as staging:
        delivery = DejaDelivery(staging, Cleaner(library.policy.masking), printable_path(folder), received)
        for path in paths:
            with _accounted(path, received), open_regular(path) as file:
                # What a batch gives depends on the gate as well.
                status = os.fstat(file.fileno())
                stamp = hash((stamp_of(status), gate))
                if ledger.checked_offsets(library, path, stamp) is None:
                    delivery.add_batch(file, max(status.st_mtime_ns // 1_000_000, 0))
                    taken[path] = stamp, ()
        if taken:
            refresh(delivery=delivery)
    ledger.note_batches(library, taken)


@contextmanager
def _accounted(path: str, received: Received) -> Iterator[None]:
    """One batch's failure does not stop the others."""
    name = printable_path(os.path.basename(path))
    try:
        yield
    except CutShort:
        received.cut_short.append(name)
    except Refused as reason:
        received.refused.append(f"{name} was refused: {reason}")
    except FileNotFoundError:
        # Whatever carries the folder has just taken it away.
        return
    except OSError as error:
        received.refused.append(f"{name} could not be read: {error.strerror}")


def _write_batch(folder: str, origin: str, written: Checked, data: bytes, offsets: list[int]) -> None:
    """It gets its name only when it is whole and on the disk."""
    unfinished = os.path.join(folder, f".{_PREFIX}{origin}.tmp")
    path = os.path.join(folder, f"{_PREFIX}{origin}-{time.time_ns()}-{len(written):04}{_SUFFIX}")
    with suppress(FileNotFoundError):
        os.remove(unfinished)
    try:
        with open(unfinished, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            os.rename(unfinished, path)
            written[path] = stamp_of(os.fstat(file.fileno())), offsets
    finally:
        with suppress(OSError):
            os.remove(unfinished)
