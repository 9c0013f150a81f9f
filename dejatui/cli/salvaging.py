"""`index --salvage`, and its account of what was kept and lost."""

import os
from collections.abc import Iterator
from typing import Any

from dejatui.cli.indexing import ProgressBar, update_index
from dejatui.cli.output import session_json, tell
from dejatui.index.library import Library
from dejatui.index.repair.salvage import Salvaged, conclude, salvage
from dejatui.index.updates.status import Update
from dejatui.model import Session
from dejatui.text.labels import counted, home_label

_SESSIONS_SHOWN = 20


def salvaged_library() -> tuple[Library, Update, dict[str, Any] | None]:
    """With the report as JSON, which is None when there was no damage."""
    library, bar = Library(), ProgressBar()
    try:
        salvaged = salvage(library.folders, bar.show)
    finally:
        bar.clear()
    update = update_index(library, wait=True)
    tell(update.notes)
    if salvaged is None:
        tell(["The archive is not damaged, so there was nothing to salvage."])
        return library, update, None
    incomplete = conclude(library, salvaged)
    update_index(library, wait=True)
    tell(_account(salvaged, incomplete))
    report = salvaged._asdict() | {
        "kept": salvaged.kept if os.path.isdir(salvaged.kept) else None,
        "incomplete": list(map(session_json, incomplete)),
        "nameless": list(map(session_json, library.catalog.among(salvaged.nameless))),
    }
    return library, update, report


def _account(salvaged: Salvaged, incomplete: list[Session]) -> Iterator[str]:
    yield f"The archive was damaged: {salvaged.reason}."
    yield (
        f"Salvaged {counted(salvaged.sessions, 'session')} and {counted(salvaged.notes, 'note')}, "
        "and read the agents' files again."
    )
    if incomplete:
        yield f"Messages are lost from {counted(len(incomplete), 'session')}, each marked at the place:"
        yield from (f"  {one.id}  {one.harness}  {one.title[:60]}" for one in incomplete[:_SESSIONS_SHOWN])
    if len(incomplete) > _SESSIONS_SHOWN:
        yield f"  and {len(incomplete) - _SESSIONS_SHOWN:,} more"
    if incomplete:
        yield "If a folder or machine that you sync with has them, the next import makes them whole."
    if salvaged.lost_notes:
        yield f"Lost: {counted(salvaged.lost_notes, 'note')}."
    if salvaged.withheld:
        left_out = counted(salvaged.withheld, "session")
        yield f"Left out: {left_out} whose name is lost, and which may be forgotten or excluded."
    if not salvaged.kept_machine_id:
        yield "Lost: this machine's id. Other machines will take it for a new one."
    if not salvaged.kept_fingerprint_key:
        yield "Lost: the key to the fingerprints of secrets. Leaks that you had marked may be open again."
    yield "What the damage left no trace of cannot be listed."
    if os.path.isdir(salvaged.kept):
        yield f"The damaged file is in {home_label(salvaged.kept)} until the next forget or new redaction."
    else:
        yield "The damaged file was deleted, since it held text that is forgotten or now masked."
