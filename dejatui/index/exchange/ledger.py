"""What sync remembers between runs: the batches that it has checked, and where copies went."""

import os
from array import array
from collections.abc import Container, Mapping, Sequence

from dejatui.index import archive
from dejatui.index.exchange.editions import UNFIT, Identity, Stamps
from dejatui.index.library import Library
from dejatui.index.locators import private_name
from dejatui.index.visibility import sessions_with_keys
from dejatui.index.writing.marks import writing


def machine_id(library: Library) -> str:
    """Of an archive that exists."""
    return archive.archive_id(library.db)


def checked_offsets(library: Library, path: str, stamp: int) -> Sequence[int] | None:
    """Where a batch's records start, if it was checked in its present state. None are kept for deja's."""
    row = library.db.execute(
        "SELECT offsets FROM batches WHERE name = ? AND stamp = ?", (_name_of(path), stamp)
    ).fetchone()
    return array("q", row[0] or b"") if row else None


def note_batches(library: Library, batches: Mapping[str, tuple[int, Sequence[int]]]) -> None:
    """Each path's stamp and offsets. Nothing of what a batch says is kept, since it may be forgotten."""
    rows = [
        (_name_of(path), stamp, array("q", offsets).tobytes() or None)
        for path, (stamp, offsets) in batches.items()
    ]
    if rows:
        with writing(library) as db:
            db.executemany("INSERT OR REPLACE INTO batches VALUES (?, ?, ?)", rows)


def note_copies(library: Library, place: str, but: Container[int] = ()) -> None:
    """Of the sessions that may leave this machine."""
    unnoted = "NOT EXISTS (SELECT 1 FROM copies WHERE copies.id = sessions.id AND place = ?)"
    rows = library.db.execute(f"SELECT number, id FROM {_offered(library)} AND {unnoted}", (place,))
    if copies := [(our_id, place) for number, our_id in rows if number not in but]:
        with writing(library) as db:
            db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?)", copies)


def editions_held(library: Library) -> dict[Identity, Stamps]:
    rows = library.db.execute(f"SELECT origin, name, version, pinned_at, titled_at FROM {_offered(library)}")
    return {row[:2]: row[2:] for row in rows}


def is_empty(library: Library) -> bool:
    return not library.db.execute("SELECT 1 FROM sessions").fetchone()


def holds(library: Library, key: str) -> bool:
    """Whether a tombstone with this key would delete something, hidden or not."""
    return any(sessions_with_keys(library.db, [key]))


def tombstones_taken(library: Library, machine: str) -> int:
    """When the last list of tombstones that was taken from that machine was written."""
    return int(archive.get_meta(library.db, f"tombstones:{machine}", 0))


def note_tombstones_taken(library: Library, machine: str, written: int) -> None:
    with writing(library) as db:
        archive.set_meta(db, f"tombstones:{machine}", written)


def _offered(library: Library) -> str:
    return (
        f"sessions JOIN editions ON session = number WHERE {library.catalog.visible} AND digest != '{UNFIT}'"
    )


def _name_of(path: str) -> str:
    return private_name(os.fsencode(path))
