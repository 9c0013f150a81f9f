"""Putting a failure into words, with no traceback and nothing from a transcript."""

import os
import sqlite3

import zstandard

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.index.archive import Damaged, archive_path
from dejatui.index.term_schema import is_library_fault
from dejatui.text.sanitise import sanitise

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
        if "No space left" in str(error):
            return f"No space left on device: {folders().cache}."
        return f"The term index failed. Delete {folders().cache}, and it will be made again from the archive."
    return f"Internal error: {type(error).__name__} at {place}. `dejatui doctor` checks our files for damage."
