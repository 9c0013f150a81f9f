"""Putting a failure into words, with no traceback and nothing from a transcript."""

import os
import sqlite3

import zstandard

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.index.archive import Damaged, archive_path
from dejatui.index.term_schema import is_library_fault
from dejatui.text.sanitise import sanitise

_LEAST_ROOM = 100_000_000
"""What a failed write had taken is free again by the time that it is explained."""
_SIGNS_OF_DAMAGE = ("Could not decode", "no such table", "no such column", "unsupported file format")


def explain(error: BaseException) -> str:
    return sanitise(_explain(error))


def damage_behind(error: BaseException) -> str | None:
    """What is wrong with the archive, if this failure means that it is damaged."""
    if isinstance(error, zstandard.ZstdError):
        return "stored messages cannot be unpacked"
    # SQLite's own words may quote what it could not read.
    if type(error) is sqlite3.DatabaseError:
        return "it is not a database" if "not a database" in str(error) else "its pages are malformed"
    if isinstance(error, sqlite3.OperationalError) and str(error).startswith(_SIGNS_OF_DAMAGE):
        return "its tables are malformed"
    return None


def _is_full(folder: str) -> bool:
    """When one of tantivy's threads runs out of room, the error says only that it stopped."""
    import shutil

    return os.path.isdir(folder) and shutil.disk_usage(folder).free < _LEAST_ROOM


def _explain(error: BaseException) -> str:
    if isinstance(error, DejatuiError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    if reason := damage_behind(error):
        return str(Damaged(folders(), reason))
    if isinstance(error, sqlite3.OperationalError):
        return f"The archive {archive_path(folders())} could not be used: {error}."
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else "unknown"
    if is_library_fault(error) and place.startswith("term"):
        if "No space left" in str(error) or _is_full(folders().cache):
            return f"No space left on device: {folders().cache}."
        return f"The term index failed. Delete {folders().cache}, and it will be made again from the archive."
    return f"Internal error: {type(error).__name__} at {place}. `dejatui doctor` checks our files for damage."
