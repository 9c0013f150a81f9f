"""A value that is recognised in one message is masked in those around it."""

import random
from pathlib import Path

import pytest

from benchmarks.indexing import secrets_kept
from dejatui.index.clean import REACH, Cleaner
from dejatui.model import Message
from dejatui.sources import jsonl
from dejatui.text.masking import Masking
from tests.history import agent, append, call, claude, indexed, lines, ran, result, texts

OLD, NEW = "tulip4217", "q7Zk" + "4mXw9" * 3
MARKER = "[redacted:password]"


def value_edit(old, new):
    hunk = {"oldStart": 1, "lines": [f"-DB_PASSWORD={old}", f"+DB_PASSWORD={new}"]}
    applied = {"toolUseResult": {"filePath": "/work/api/.env", "structuredPatch": [hunk]}}
    edit = call("e", "Edit", file_path="/work/api/.env", old_string=old, new_string=new)
    return [edit, result("e", "ok") | applied]


def kept(library):
    return secrets_kept(Path(library.folders.data).parent, [OLD, NEW])


def cleaned(*said, masking=None):
    messages, _ = Cleaner(masking or Masking()).messages([Message("user", text) for text in said])
    return [message.text for message in messages]


@pytest.mark.parametrize("values", [(OLD, NEW), ("tulip", "rose")])
def test_an_edit_of_the_value_alone_is_masked_by_its_patch(values):
    claude("one", value_edit(*values))
    library = indexed()
    assert (texts(library, "one")[0], kept(library)) == (f"*** /work/api/.env\n-{MARKER}\n+{MARKER}", set())


def test_markers_stay_on_record_where_a_repeat_moves_them():
    claude("one", f"é {OLD} is in DB_PASSWORD={OLD} and {OLD}")
    library = indexed()
    [text] = texts(library, "one")
    rows = library.db.execute("SELECT start, fingerprint FROM secrets").fetchall()
    assert [text[start : start + len(MARKER)] for start, _ in rows] == [MARKER] * 3
    assert len({fingerprint for _, fingerprint in rows}) == 1


def test_a_value_reaches_as_far_back_as_forward():
    said = cleaned(*[OLD] * (REACH + 1), f"DB_PASSWORD={OLD}", *[OLD] * (REACH + 1))
    assert said == [OLD, *[MARKER] * REACH, f"DB_PASSWORD={MARKER}", *[MARKER] * REACH, OLD]


def test_words_names_and_paths_that_equal_a_password_are_kept():
    said = ["start postgres", f"cd /srv/{OLD}/a", f"{OLD}_test and {OLD}.py"]
    assert cleaned(f"A_PASSWORD=postgres B_PASSWORD={OLD}", *said)[1:] == said


def test_a_users_pattern_masks_only_what_it_matches():
    masking = Masking(patterns=(("own", r"badge (\w+)"),))
    assert cleaned(f"badge {OLD}", OLD, masking=masking) == ["badge [redacted:own]", OLD]


def test_a_result_that_arrives_later_is_masked_by_its_call():
    command, output = ran(f"mysql -p{OLD}", f"{OLD} was not accepted")
    path = claude("one", "go", command)
    indexed()
    append(path, lines(output))
    library = indexed()
    assert (texts(library, "one")[-1], kept(library)) == (f"{MARKER} was not accepted", set())


def test_a_call_that_was_stored_first_is_masked_when_its_result_arrives():
    edit, applied = value_edit(OLD, NEW)
    path = claude("one", "go", edit)
    indexed()
    append(path, lines(applied))
    library = indexed()
    assert texts(library, "one")[1] == f"*** /work/api/.env\n-{MARKER}\n+{MARKER}"
    assert (texts(library, "one", withdrawn=True), kept(indexed())) == ([], set())


@pytest.mark.parametrize("seed", range(3))
def test_the_text_is_the_same_wherever_readings_and_batches_end(seed, monkeypatch):
    chance = random.Random(seed)
    said = [f"{'DB_PASSWORD=' * (chance.random() < 0.03)}tulip42{chance.randrange(3)}" for _ in range(240)]
    monkeypatch.setattr(jsonl, "BLOCK_BYTES", 700)
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 700)
    path, done = claude("one", "go"), 0
    for stop in [*sorted(chance.sample(range(1, 240), 6)), 240]:
        append(path, lines(*map(agent, said[done:stop])))
        done = stop
        assert texts(indexed(), "one") == cleaned("go", *said[:stop])
    assert texts(indexed(), "one", withdrawn=True) == []


def test_a_rewrite_that_moves_a_bare_value_keeps_no_copy_of_it():
    claude("one", "drop", "go", f"try {OLD} or {OLD}")
    indexed()
    claude("one", "go", f"try {OLD} or {OLD}", f"DB_PASSWORD={OLD}")
    assert (texts(indexed(), "one", withdrawn=True), kept(indexed())) == (["drop"], set())


def test_a_message_that_a_secret_replaces_is_kept_as_withdrawn():
    claude("one", "go", "my plan for the day")
    indexed()
    claude("one", "go", "ghp_" + "a1B2c3D4e5" * 4)
    assert texts(indexed(), "one", withdrawn=True) == ["my plan for the day"]
