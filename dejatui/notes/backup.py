"""The file of `notes export`: a header, and then a record a line."""

import json
import os
from hashlib import sha256

from dejatui.atomic import replace_file
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.library import Library
from dejatui.index.notes.note import is_id
from dejatui.index.notes.store import Merged
from dejatui.notes.records import Record, checked_records, merge_records, note_records
from dejatui.sources.documents import embedded_record
from dejatui.sources.files import open_regular, refuse_utf16

KIND, FORMAT = "dejatui-notes", 1
LARGEST_FILE = 256_000_000
_LONGEST_LINE = 16_000_000


def export_notes(library: Library, path: str, *, force: bool = False) -> int:
    """Gives the number of notes. The file is read back before it takes the place of an earlier export."""
    path = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a regular file.")
    if not os.path.isdir(os.path.dirname(path)):
        raise DejatuiError(f"There is no folder {os.path.dirname(path)}.")
    if not (force or _may_be_replaced(path)):
        raise UsageError(f"{path} is not an export of notes, and was left as it is. --force replaces it.")
    records = note_records(library)
    header = {"kind": KIND, "format": FORMAT, "records": len(records), "sha256": _digest(records)}
    lines = (json.dumps(one, ensure_ascii=False) + "\n" for one in (header, *records))

    def verify(written: str) -> None:
        if (read_back := _read(written)) != records:
            raise DejatuiError(f"The export did not read back as it was written. {path} is unchanged.")
        checked_records(read_back)

    replace_file(path, "".join(lines).encode(), keep_mode=False, check=verify)
    return sum("deleted" not in record for record in records)


def restore_notes(library: Library, path: str) -> Merged:
    return merge_records(library, checked_records(_read(path)))


def _may_be_replaced(path: str) -> bool:
    if not os.path.exists(path):
        return True
    with open(path, "rb") as file:
        first = file.readline(1000)
    header = embedded_record(first)
    return not first or (header.get("kind") == KIND and header.get("format") == FORMAT)


def _read(path: str) -> list[Record]:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > LARGEST_FILE:
            raise DejatuiError(f"{path} is larger than the limit of {LARGEST_FILE // 1_000_000} MB.")
        refuse_utf16(file)
        lines = filter(bytes.strip, iter(lambda: file.readline(_LONGEST_LINE), b""))
        header = embedded_record(next(lines, b""))
        if header.get("kind") != KIND:
            raise DejatuiError(f"{path} is not a file that `dejatui notes export` wrote.")
        if header.get("format") != FORMAT:
            raise DejatuiError(f"{path} was written by a newer dejatui. Upgrade dejatui to read it.")
        records, whole = [], True
        for record in map(embedded_record, lines):
            # Stopping here keeps a file of junk from costing time and memory.
            if not (whole := is_id(record.get("id"))):
                break
            records.append(record)
    if not whole or (header.get("records"), header.get("sha256")) != (len(records), _digest(records)):
        raise DejatuiError(f"{path} was cut short or changed after it was written. Nothing was restored.")
    return records


def _digest(records: list[Record]) -> str:
    """Of the values, so that a change of line ends does no harm."""
    return sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()
