"""The tombstones of a full export. They keep a session from coming back, and never delete one."""

import re
from collections.abc import Iterable
from typing import Any

from dejatui.index.exchange import ledger
from dejatui.index.exchange.editions import Head
from dejatui.index.library import Library
from dejatui.index.tombstones import Tombstone, session_key, write_tombstones
from dejatui.sync.batches import Contents
from dejatui.sync.receiving import Refresh
from dejatui.sync.records import HARNESS
from dejatui.text.sanitise import one_line


def restore_tombstones(
    library: Library, batches: list[Contents], heads: Iterable[Head], refresh: Refresh
) -> int:
    """From each machine's latest full export, once. Returns how many were added.

    An empty archive is being restored, and takes them all before it reads any transcript. Any other takes
    only those for the exporter's own sessions, and only for sessions that it does not hold.
    """
    fulls = sorted((batch for batch in batches if batch.header.full), key=lambda batch: batch.header.written)
    lists = [
        batch
        for origin, batch in {batch.header.origin: batch for batch in fulls}.items()
        if origin != ledger.machine_id(library)
        and batch.header.written > ledger.tombstones_taken(library, origin)
    ]
    restoring = ledger.is_empty(library)
    offered = [
        _cleaned(one._replace(via=one.via or batch.header.origin))
        for batch in lists
        for one in batch.others
        if isinstance(one, Tombstone) and (restoring or not (one.machine or one.via))
    ]
    if offered and not restoring:
        refresh()
    gate = library.gate
    outdated = _outdated(offered, heads)
    known = gate.forgotten.keys() | gate.overrides | outdated
    new = {
        one.key: one
        for one in offered
        if re.fullmatch(HARNESS + ":.+", one.key)
        and one.key not in known
        and not ledger.holds(library, one.key)
    }
    if new:
        write_tombstones(library.folders, add=new.values())
    for batch in lists:
        ledger.note_tombstones_taken(library, batch.header.origin, batch.header.written)
    return len(new)


def lift_outdated_tombstones(library: Library, heads: Iterable[Head]) -> None:
    if keys := _outdated(library.gate.forgotten.values(), heads):
        write_tombstones(library.folders, lift=keys)


def _outdated(tombstones: Iterable[Tombstone], heads: Iterable[Head]) -> set[str]:
    """Those whose machine has sent the session since, and so has unforgotten it. Both times are its own."""
    forgotten = {(one.via, one.key): one.forgotten for one in tombstones if one.via}
    keyed = ((head, session_key(head.harness, head.session_id)) for head in heads)
    return {key for head, key in keyed if head.version > forgotten.get((head.origin, key), head.version)}


def _cleaned(tombstone: Tombstone) -> Tombstone:
    texts: dict[str, Any] = {
        name: one_line(value) for name, value in tombstone._asdict().items() if isinstance(value, str)
    }
    return tombstone._replace(**texts)
