"""Packing the messages and notes that the other side lacks."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from dejatui.index.exchange.editions import Extent, Head
from dejatui.index.exchange.outbox import Outbox
from dejatui.sync.batches import Packer
from dejatui.sync.notes import pack_notes
from dejatui.sync.records import TravellingNote, extent_of


class Sent(NamedTuple):
    sessions: int = 0
    messages: int = 0
    notes: int = 0


def pack(
    outbox: Outbox,
    packer: Packer,
    heads: Mapping[int, Head],
    held: Mapping[int, Extent],
    notes: Sequence[TravellingNote],
) -> Sent:
    """The notes, and the sessions in `held`, each from where the other copy ends if ours begins the same."""
    pack_notes(packer, notes)
    sessions = messages = 0
    for session, start in held.items():
        head = heads[session]
        if not outbox.still_offers(session):
            continue
        if start != head.extent and (
            start.length >= head.length or start != extent_of(islice(outbox.messages(session), start.length))
        ):
            start = Extent()
        packer.add_session(head, start, outbox.messages(session, start.length))
        sessions, messages = sessions + 1, messages + head.length - start.length
    packer.flush()
    return Sent(sessions, messages, len(notes))
