"""One transfer between two running programs: stamps, offers, wants, batches, and the receiver's account.

The receiver says what it holds each time, so an interrupted transfer leaves nothing to repair.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import BinaryIO

from dejatui.index.exchange import ledger
from dejatui.index.exchange.editions import Extent, Head, has_later_stamp
from dejatui.index.exchange.intake import Standing, intake_for_reading
from dejatui.index.exchange.outbox import opened_outbox
from dejatui.index.library import Library
from dejatui.sync import batches, records
from dejatui.sync.batches import Contents, CutShort, Location, Packer, Piece, Refused
from dejatui.sync.channel import Broken, Channel
from dejatui.sync.machine import own_name
from dejatui.sync.notes import digest_of, outgoing_notes, take_notes, wanted_of
from dejatui.sync.receiving import PieceDelivery, Received, Refresh
from dejatui.sync.records import Malformed, Record, Stretch
from dejatui.sync.restoring import lift_outdated_tombstones
from dejatui.sync.sending import pack


def send(library: Library, channel: Channel, place: str) -> Received:
    """Returns what the other machine says that it stored."""
    machine, notes = own_name(), {one.note.id: one for one in outgoing_notes(library)}
    with opened_outbox(library, machine, records.extent_of) as outbox:
        editions = ledger.editions_held(library)
        channel.send_json({"stamps": [identity + stamps for identity, stamps in editions.items()]})
        answer, identities = channel.receive_json(), list(editions)
        with _understood():
            asked = [identities[at] for at in answer["asks"]]
        heads = outbox.heads(asked)
        channel.send(b"B", b"".join(records.stretch_line(Stretch.offering(head)) for head in heads.values()))
        channel.send_json({note_id: digest_of(one.note) for note_id, one in notes.items()})
        answer, sessions = channel.receive_json(), list(heads)
        with _understood():
            wanted = {
                sessions[at]: Extent(max(int(length), 0), str(digest))
                for at, length, digest in answer["wants"]
            }
            declined = heads.keys() - wanted.keys() - {sessions[at] for at in answer["holds"]}
            wanted_notes = [notes[note_id] for note_id in answer["notes"]]
        ledger.note_copies(library, place, but=declined)
        packer = Packer(ledger.machine_id(library), machine, lambda data, _: channel.send(b"B", data))
        pack(outbox, packer, heads, wanted, wanted_notes)
    channel.send_json({})
    account = channel.receive_json()
    with _understood():
        received = records.shaped(Received, account)
        received.refused += map(str, account["refused"])
    return received


def receive(library: Library, channel: Channel, place: str, refresh: Refresh, *, full: bool) -> Received:
    """Whole sessions and notes that came before a break are kept."""
    has_sessions = _ask_for_offers(library, channel, full)
    received, heads = Received(), _offers_in(channel.receive()[1])
    wanted_notes = wanted_of(library, channel.receive_json(), full=full)
    lift_outdated_tombstones(library, heads)
    standings = list(map(intake_for_reading(library).standing, heads))
    wants = [
        (at, *(Extent() if full else standing.extent))
        for at, (head, standing) in enumerate(zip(heads, standings, strict=True))
        if _needs_messages(standing, head, full)
    ]
    holds = [at for at, standing in enumerate(standings) if standing.kind == "imported"]
    channel.send_json({"wants": wants, "holds": holds, "notes": wanted_notes})
    # An offer is enough for a new title or pin.
    pieces = [Piece(Stretch.offering(head)) for head in heads]
    others: list[Record] = []
    # The file has no name, so a crash cannot leave a copy that a forget would miss.
    with tempfile.TemporaryFile(dir=library.folders.data) as spool:
        broken = None
        try:
            while (frame := channel.receive())[0] == b"B":
                if contents := _spooled(spool, frame[1], received):
                    pieces += (one.piece() for one in contents.listed)
                    others += contents.others
        except Broken as error:
            broken = error
        # Even with nothing new, a delivery has the writer match imported projects to checkouts.
        refresh(delivery=PieceDelivery(pieces, place, received, again=full) if has_sessions else None)
    take_notes(library, others, received)
    if broken:
        raise broken
    channel.send_json(asdict(received))
    return received


def _ask_for_offers(library: Library, channel: Channel, full: bool) -> bool:
    """Only for sessions with a later stamp than ours. Returns whether the sender has any session at all."""
    listing, held = channel.receive_json(), {} if full else ledger.editions_held(library)
    with _understood():
        asks = [
            at
            for at, (origin, name, *stamps) in enumerate(listing["stamps"])
            if has_later_stamp(stamps, held.get((origin, name)))
        ]
    channel.send_json({"asks": asks})
    return bool(listing["stamps"])


def _needs_messages(standing: Standing, head: Head, full: bool) -> bool:
    return standing.wants(head, again=full) and (full or standing.extent != head.extent)


def _offers_in(data: bytes) -> list[Head]:
    try:
        return [records.stretch_of(records.fields_of(line)).head for line in data.split(b"\n")[:-1]]
    except Malformed as reason:
        raise Broken(f"one of the sessions that it offered {reason}") from None


def _spooled(spool: BinaryIO, data: bytes, received: Received) -> Contents | None:
    start = spool.seek(0, os.SEEK_END)
    spool.write(data)
    spool.flush()
    try:
        offsets = batches.check(spool, start)
        return batches.contents_of(spool, offsets, Location(spool.fileno()))
    except (CutShort, Refused) as reason:
        received.refused.append(f"A batch was refused: {str(reason) or 'it is cut short'}")
        return None


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (Malformed, LookupError, TypeError, ValueError):
        raise Broken("its answer could not be understood") from None
