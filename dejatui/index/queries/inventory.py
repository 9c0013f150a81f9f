"""What the archive has taken from each agent's store."""

import sqlite3
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.locators import source_at
from dejatui.sources.scan import Problem


class Holdings(NamedTuple):
    sessions: int = 0
    messages: int = 0
    redactions: int = 0
    skipped: int = 0
    """Lines that were damaged or too long."""


def holdings(library: Library, harness: str) -> Holdings:
    totals = "count(*), total(messages), total(secrets), total(skipped)"
    where = f"harness = ? AND machine IS NULL AND {library.catalog.visible}"
    row = library.db.execute(
        f"SELECT {totals} FROM sessions LEFT JOIN sources ON session = number WHERE {where}", (harness,)
    )
    return Holdings(*map(int, row.fetchone()))


def failures(db: sqlite3.Connection) -> list[Problem]:
    """Sources that could not be read when they were last tried."""
    rows = db.execute("SELECT locator, error FROM sources WHERE error IS NOT NULL")
    found = ((source_at(locator), error) for locator, error in rows)
    return list(dict.fromkeys(Problem(source.path, error, source.harness) for source, error in found))
