"""Putting a failure into words, with no traceback and nothing from a transcript."""

import os
import sqlite3

import zstandard

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.index.archive import archive_path
from dejatui.index.term_schema import is_library_fault
from dejatui.text.sanitise import sanitise


def explain(error: BaseException) -> str:
    return sanitise(_explain(error))


def _explain(error: BaseException) -> str:
    if isinstance(error, DejatuiError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    if isinstance(error, sqlite3.OperationalError):
        return f"The archive {archive_path(folders())} could not be used: {error}."
    if type(error) in (sqlite3.DatabaseError, zstandard.ZstdError):
        return (
            f"The archive {archive_path(folders())} is damaged ({error}), and was left as it is. "
            "Restore it from a backup, or move it away to start a new one from the agents' files."
        )
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else "unknown"
    if is_library_fault(error) and place.startswith("term"):
        if "No space left" in str(error):
            return f"No space left on device: {folders().cache}."
        return f"The term index failed. Delete {folders().cache}, and it will be made again from the archive."
    return f"Internal error: {type(error).__name__} at {place}."
