"""What the archive has taken from each agent's store."""

from typing import NamedTuple

from dejatui.index.library import Library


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
