import subprocess
import sys

import pytest
import zstandard

from dejatui.model import FileEvent, Tokens
from dejatui.sources import documents, locations, whole
from dejatui.sources.base import Cursor, Facts, StartOver
from dejatui.sources.conversation import Conversation
from dejatui.sources.database import open_read_only, select, table_names
from dejatui.sources.exit_codes import find_exit_code
from dejatui.sources.files import resolve
from dejatui.sources.jsonl import feed_records
from dejatui.sources.lazy import read_whole
from dejatui.sources.patches import lay_out, parse_patch, replacement
from dejatui.sources.recorder import MAX_OPEN_CALLS, Recorder
from dejatui.sources.tags import split_tagged
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import render
from tests.reading import gather, with_wrong_types
from tests.stores import write_database

NOON = 1_735_732_800_000


def test_finding_transcripts_loads_no_parser():
    script = """
import sys
before = set(sys.modules)
from dejatui.sources.registry import readers
for reader in readers().values():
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


EDIT = ("edit", "*** /p/a\n-x\n+y")
CALLS = [
    ("Shell", '{"command": ["bash", "-lc", "make all"]}', ("command", "make all")),
    ("read_file", {"target_file": "a", "limit": 2}, ("tool", "read_file /p/a\nlimit: 2")),
    ("edit", {"filePath": "a", "oldString": "x", "newString": "y"}, EDIT),
    ("edit", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}, EDIT),
    ("text_editor", {"command": "str_replace", "path": "a", "old_str": "x", "new_str": "y"}, EDIT),
    ("replace_in_file", {"path": "a", "diff": "------- SEARCH\nx\n=======\ny\n+++++++ REPLACE"}, EDIT),
    (
        "apply_diff",
        {"path": "a", "diff": "<<<<<<< SEARCH\n:start_line:4\n-------\nx\n=======\ny\n>>>>>>> REPLACE"},
        EDIT,
    ),
    ("ApplyPatch", "*** Begin Patch\n*** Update File: a\n-x\n+y\n*** End Patch", EDIT),
    ("Write", {"path": "a", "contents": "y"}, ("edit", "*** /p/a\n+y")),
    ("Delete", {"path": "a"}, ("edit", "*** /p/a")),
    ("edit", {"path": "a", "novel": "y"}, ("tool", "edit path: a\nnovel: y")),
]


def recorded(conversation):
    return gather(whole.whole_batches(conversation.recorder, Facts("s"))).messages


@pytest.mark.parametrize(("tool", "arguments", "expected"), CALLS)
def test_calls_get_their_kind_in_any_spelling(tool, arguments, expected):
    conversation = Conversation(folder="/p")
    conversation.call(tool, "c", arguments)
    assert recorded(conversation)[0][:2] == expected
    for call in with_wrong_types([tool, "c", arguments]):
        conversation.call(*call)


SHAPES = {
    "blocks": [
        {"type": "thinking", "thinking": "hm"},
        {"type": "tool_use", "id": "c", "name": "bash", "input": {"command": "make"}},
        {"type": "tool_result", "tool_use_id": "c", "content": [{"text": "Exit code: 3"}]},
    ],
    "parts": [
        {"text": "hm", "thought": True},
        {"functionCall": {"id": "c", "name": "bash", "args": {"command": "make"}}},
        {"functionResponse": {"id": "c", "response": {"output": "Exit code: 3"}}},
    ],
    "chat": [
        {"role": "assistant", "reasoning": "hm"},
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": "bash", "arguments": '{"cmd": "make"}'}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "Exit code: 3"},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_content_gives_the_same_messages(shape):
    def messages(content):
        conversation = Conversation()
        if shape != "chat":
            getattr(conversation, shape)("assistant", content)
        for message in content if shape == "chat" else ():
            conversation.chat_message(message if type(message) is dict else {})
        return [(m.role, m.text, m.answers, m.ok, m.exit_code) for m in recorded(conversation)]

    assert messages(SHAPES[shape]) == [
        ("thinking", "hm", None, None, None),
        ("command", "make", None, None, None),
        ("output", "Exit code: 3", 1, False, 3),
    ]
    for content in with_wrong_types(SHAPES[shape]):
        assert all(type(text) is str for _, text, *_ in messages(content))


@pytest.mark.parametrize(
    "status",
    [
        *("Exit Code: 3", "returncode: 3", "Command exited with code 3"),
        *("<shellId: 0 completed with exit code 3>", "Error: Command failed (exit code: 3)"),
        "\t\tThe command failed with exit code: 3",
    ],
)
def test_an_exit_code_counts_at_either_end_of_the_output(status):
    filler = "\nline\n" * 200
    assert find_exit_code(status + filler) == find_exit_code(filler + status) == 3
    assert find_exit_code(filler + status + filler) is find_exit_code(f"print('{status}')") is None


def test_a_document_is_repaired_but_never_taken_half_written(tmp_path):
    path = tmp_path / "a.json"
    path.write_bytes(b'\xef\xbb\xbf{"a": "\xff \\ud83d"}')
    assert documents.read_document(str(path)) == {"a": "\ufffd \ufffd"}
    with pytest.raises(OSError, match="Larger"):
        documents.read_bytes(str(path), 4)
    path.write_bytes(b'{"a": "b')
    with pytest.raises(OSError, match="Half written"):
        documents.read_document(str(path))
    assert documents.read_side_file(str(path)) is documents.read_side_file(str(tmp_path)) is None


def test_an_unfinished_frame_costs_only_itself(tmp_path):
    path, records = tmp_path / "a.jsonl.zstd", []
    frames = [zstandard.compress(line) for line in (b'{"n":1}\n', b'junk\n{"n":2}\n', b'{"n":3}\n')]
    path.write_bytes(b"".join(frames)[:-4])
    assert feed_records(str(path), records.append) == 1
    assert records == [{"n": 1}, {"n": 2}]
    assert documents.decompress(frames[0] + frames[2]) == b'{"n":1}\n{"n":3}\n'


def test_a_whole_session_is_split_into_batches_and_never_continued(monkeypatch):
    monkeypatch.setattr(whole, "BATCH_CHARACTERS", 2)
    recorder = Recorder()
    for text in "abc":
        recorder.say("user", text)
    recorder.withdraw(1)
    for text in "def":
        recorder.say("user", text)
    batches = list(whole.whole_batches(recorder, Facts("s"), 7))
    assert [message.text for message in gather(batches).messages] == list("adef")
    assert (len(batches), batches[-1].cursor.skipped) == (4, 7)
    with pytest.raises(StartOver):
        next(read_whole("never:loaded")("path", Cursor(0, "", 0, {})))


def test_tokens_add_up_by_model_without_the_cached():
    sums = TokenSums()
    sums.add_fields("m", {"in": 10, "out": 2, "hit": 4}, ("in", "out", "hit"), input_has_cache=True)
    sums.add("m", 1, "many")
    sums.add("idle")
    assert sums.by_model() == {"m": Tokens(7, 2, 4)}


def test_only_closed_tags_of_that_name_are_split_off():
    assert split_tagged('<task a="b"> x </task><tasks> <task>y', "task") == (["x"], "<tasks> <task>y")


def test_editor_folders_are_found_in_the_places_of_both_systems(home):
    folders = [home / ".config/Code/User", home / "Library/Application Support/Cursor/User"]
    for folder in folders:
        folder.mkdir(parents=True)
    assert sorted(locations.editor_user_folders()) == list(map(str, folders))
    assert locations.folders_in(str(home / "absent")) == []


def test_a_column_that_an_older_schema_lacks_reads_as_none(tmp_path):
    write_database(tmp_path / "a.db", {"t": [{"a": 1}, {"a": 2}]})
    with open_read_only(str(tmp_path / "a.db")) as database:
        assert table_names(database) == {"t"}
        assert list(select(database, "t", ("a", "b"), "WHERE a > ?", 1)) == [{"a": 2, "b": None}]


@pytest.mark.parametrize(
    ("tool", "arguments", "role"),
    [
        ("bash", {"command": "ls", "description": "why"}, "command"),
        ("run_in_terminal", {"command": "ls", "explanation": "why"}, "command"),
        ("replace", {"file_path": "a", "old_string": "1", "new_string": "2", "instruction": "why"}, "edit"),
    ],
)
def test_the_stated_purpose_of_a_command_or_an_edit_comes_before_it(tool, arguments, role):
    talk = Conversation()
    position = talk.call(tool, "a", arguments)
    talk.result("a", "done")
    purpose, call, result = talk.recorder.take()[0][1]
    assert (purpose[:2], call.role, result.answers, position) == (("thinking", "why"), role, 1, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        {"edits": '[{"oldText": "1", "newText": "2"}]'},
        {"edits": {"oldText": "1", "newText": "2"}},
        {"edits": [{"oldText": "1", "newText": "2"}], "oldText": "", "newText": ""},
    ],
)
def test_a_list_of_edits_is_read_in_each_form_that_an_agent_accepts(arguments):
    talk = Conversation(folder="/p")
    talk.call("edit", "a", {"path": "a"} | arguments)
    assert talk.recorder.take()[0][1][0][:2] == ("edit", "*** /p/a\n-1\n+2")


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("/Users/ann/shop", "/Users/ann/.zshrc"),
        ("/root", "/root/.zshrc"),
        ("C:\\Users\\ann\\shop", "C:\\Users\\ann\\.zshrc"),
        ("/srv/shop", "~/.zshrc"),
        (None, "~/.zshrc"),
    ],
)
def test_a_tilde_is_the_home_that_the_session_ran_in_and_never_a_folder_of_the_project(folder, expected):
    assert resolve("~/.zshrc", folder) == expected
