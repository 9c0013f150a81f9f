"""Whether an update is small enough to be made while an agent waits."""

from dejatui.index.library import Library
from dejatui.index.locators import FILES, locator_of
from dejatui.index.updates.status import Survey
from dejatui.sources.stamps import Source

QUICK_BYTES, QUICK_FILES = 2_000_000, 20
SURVEYED_FILES = 5000
_CHECK_SHARE = 0.02
"""What was read before is hashed before an append, at about this share of the cost of reading it."""


def owes_long_work(library: Library) -> bool:
    """Such as a purge, or a term index to make again."""
    from dejatui.index.updates.freshen import is_settled

    return not is_settled(library) and bool(library.db.execute("SELECT 1 FROM sessions").fetchone())


def is_quick_to_survey(library: Library) -> bool:
    """Among very many files, even looking for changes is left to another process."""
    beyond = "SELECT 1 FROM sources WHERE locator >= ? AND locator < ? LIMIT 1 OFFSET ?"
    return not library.db.execute(beyond, (*FILES, SURVEYED_FILES)).fetchone()


def concerning(library: Library, changed: list[Source], project: str | None) -> list[Source]:
    """Without the transcripts that are known to be another project's."""
    if project is None or len(changed) > QUICK_FILES:
        return changed
    other = "SELECT 1 FROM sources JOIN sessions ON number = session WHERE locator = ? AND project_path != ?"
    return [one for one in changed if not library.db.execute(other, (locator_of(one), project)).fetchone()]


def is_quick(library: Library, work: Survey) -> bool:
    if len(work.changed) > QUICK_FILES:
        return False
    offset = "SELECT json_extract(CAST(cursor AS TEXT), '$[0]') FROM cursors WHERE locator = ?"
    cost = 0.0
    for source in work.changed:
        [read] = library.db.execute(offset, (locator_of(source),)).fetchone() or [0]
        cost += source.size - (read * (1 - _CHECK_SHARE) if read < source.size else 0)
    return cost <= QUICK_BYTES
