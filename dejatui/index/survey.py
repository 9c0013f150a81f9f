"""Comparing the agents' stores with what the archive has read. Changes nothing."""

import os
import sqlite3
from typing import NamedTuple

from dejatui.sources.base import Reader
from dejatui.sources.registry import READERS
from dejatui.sources.scan import Problem, Source, scan, side_stamp
from dejatui.text.versions import RULES_VERSION

READER_BY_HARNESS = {reader.harness: reader for reader in READERS}


class Survey(NamedTuple):
    changed: list[Source]
    """Newest first."""
    gone: list[bytes]
    retitled: dict[str, int]
    """The stamp of each reader whose titles outside the transcripts may have changed."""
    problems: list[Problem]

    @property
    def has_work(self) -> bool:
        return bool(self.changed or self.gone or self.retitled)


def version_of(reader: Reader) -> int:
    """Rises when either the parser or the redaction rules would give other messages."""
    return reader.version + RULES_VERSION


def path_key(path: str) -> bytes:
    """File names need not be UTF-8, which SQLite's text must be."""
    return path.encode(errors="surrogateescape")


def survey(db: sqlite3.Connection, *, everything: bool = False) -> Survey:
    changed, gone, retitled = [], [], {}
    problems: list[Problem] = []
    for reader in READERS:
        # A newer program's reading is as good as ours, so only an older one is redone.
        known = dict(
            db.execute(
                "SELECT path, CASE WHEN version >= ? THEN stamp END FROM sources WHERE harness = ?",
                (version_of(reader), reader.harness),
            )
        )
        for source in scan(reader, problems):
            if known.pop(path_key(source.path), None) != source.stamp or everything:
                changed.append(source)
        gone += [path for path in known if _is_gone(path)]
        stamp = side_stamp(reader)
        row = db.execute("SELECT value FROM meta WHERE key = ?", (f"titles:{reader.harness}",)).fetchone()
        if stamp != (row[0] if row else hash(())):
            retitled[reader.harness] = stamp
    changed.sort(key=lambda source: (-source.modified, source.path))
    return Survey(changed, gone, retitled, problems)


def failures(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute("SELECT path, error FROM sources WHERE error IS NOT NULL")
    return [Problem(os.fsdecode(path), error) for path, error in rows]


def _is_gone(path: bytes) -> bool:
    """Not being in the scan is no proof: its folder may be unreadable, or outside this process's roots."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
    return False
