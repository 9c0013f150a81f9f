import subprocess
import sys

import pytest

from dejatui.model import FileEvent
from dejatui.sources.files import resolve
from dejatui.sources.patches import lay_out, parse_patch, replacement
from dejatui.sources.recorder import MAX_OPEN_CALLS, Recorder
from dejatui.sources.times import parse_time
from dejatui.sources.values import render

NOON = 1_735_732_800_000


def test_finding_transcripts_loads_no_parser():
    script = """
import sys
before = set(sys.modules)
from dejatui.sources.registry import READERS
for reader in READERS:
    reader.roots(), reader.side_files(), reader.transcripts("/a", ["b.jsonl"])
print(*set(sys.modules) - before)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"orjson", "json", "zstandard", "xxhash", "dataclasses", "pathlib", "difflib", "sqlite3"}
    assert heavy.isdisjoint(loaded.stdout.split())


@pytest.mark.parametrize(
    "value",
    [
        *("2025-01-01T12:00:00.000Z", "2025-01-01T14:00:00+02:00", "2025-01-01 12:00:00"),
        *(NOON // 1000, NOON / 1000, NOON, NOON * 1000, NOON * 10**6, str(NOON // 1000)),
    ],
)
def test_times_in_any_form_become_utc_milliseconds(value):
    assert parse_time(value) == NOON


@pytest.mark.parametrize(
    "value", [None, "", "soon", "nan", 0, -5, True, 1e300, [], "0001-01-01", "2999-01-01"]
)
def test_impossible_times_are_unknown(value):
    assert parse_time(value) is None


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("src/a.py", "/p/", "/p/src/a.py"),
        ("../a.py", "/p/q", "/p/a.py"),
        ("/x/./a.py", "/p", "/x/a.py"),
        ("a.py", None, "a.py"),
        ("src/a.py", "C:\\p", "C:\\p\\src\\a.py"),
        ("D:\\a.py", "/p", "D:\\a.py"),
        ("file:///p/my%20dir", None, "/p/my dir"),
    ],
)
def test_paths_resolve_as_on_the_system_that_recorded_them(path, folder, expected):
    assert resolve(path, folder) == expected


@pytest.mark.parametrize(
    ("old", "new", "diff"),
    [
        ("a\nb\nc", "a\nx\nc", " a\n-b\n+x\n c"),
        ("a\n", "a\na\n", " a\n+a"),
        ("", "a", "+a"),
        ("a\n", "", "-a"),
    ],
)
def test_a_replacement_shows_shared_ends_as_context(old, new, diff):
    assert replacement(old, new) == diff


def test_a_patch_names_each_file_with_its_action():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@ def f():\n-1\n+2\n+3\n"
        "*** End of File\n*** Add File: /n.txt\n+*** Add File: no\n*** Delete File: old\n*** End Patch\n"
    )
    text, files = lay_out(parse_patch(patch, "/p"))
    assert files == (
        FileEvent("edit", "/p/a.py", 2, 1, "/p/b.py"),
        FileEvent("write", "/n.txt", 1),
        FileEvent("delete", "/p/old"),
    )
    assert text == (
        "*** /p/a.py\n@@ moved to /p/b.py\n@@ def f():\n-1\n+2\n+3\n*** /n.txt\n+*** Add File: no\n*** /p/old"
    )


def test_arguments_are_plain_text_without_images():
    arguments = {"q": 'say "é"\nC:\\x', "on": True, "in": [{"n": 1}, {"type": "image", "data": "AAAA"}]}
    assert render(arguments) == 'q: say "é"\nC:\\x\non: true\nin:\nn: 1'


def test_arguments_may_nest_deeper_than_python_recurses():
    nested = "deep"
    for _ in range(2000):
        nested = [nested]
    assert render(nested) == "deep"


def test_unanswered_calls_do_not_pile_up():
    recorder = Recorder()
    for number in range(1000):
        recorder.command("sh", f"call{number}", "ls")
    assert len(recorder.open_calls) == MAX_OPEN_CALLS
    assert recorder.close("call999") == (999, "command")
