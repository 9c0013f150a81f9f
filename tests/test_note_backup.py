import pytest

from dejatui.index.library import Library
from dejatui.notes.backup import export_notes, restore_notes
from tests.noting import saved


def test_an_export_saved_on_windows_is_restored_or_its_encoding_is_named(tmp_path):
    saved("Drain the café's queue")
    path = tmp_path / "notes.jsonl"
    export_notes(Library(), str(path))
    text = path.read_text(encoding="utf-8")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert restore_notes(Library(), str(path)).unchanged == 1
    path.write_text(text, encoding="utf-16")
    with pytest.raises(OSError, match="UTF-16"):
        restore_notes(Library(), str(path))
