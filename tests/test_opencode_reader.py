"""What is particular to opencode: generations side by side, forks, undo, and updates in place."""

import os
import sqlite3
from contextlib import closing

import pytest

from dejatui.model import FileEvent, Tokens
from dejatui.sources.opencode import READER, tables
from tests import reading
from tests.history import found, indexed, texts
from tests.stores import MODEL, START, script, write_database, write_json
from tests.stores import opencode as store
from tests.stores.opencode import ID, session_row, tables_1, tables_2


@pytest.fixture
def database(home):
    return home / store.DATA / "opencode.db"


def message(key, role, *parts, time=START, **data):
    blocks = [{"type": "text", "text": part} if type(part) is str else part for part in parts]
    return key, {"role": role, "time": {"created": time}, **data}, blocks


def read(database, content):
    write_database(database, content)
    [result] = reading.read_all(READER, database)
    return result


def change(database, *statements):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(";".join(statements))


def test_a_session_in_three_generations_is_listed_once_from_the_newest(home, database):
    turns = script(home, 3)
    store.write_tree(home, turns[:1])
    indexed()
    older = tables_1(session_row("/w"), store.messages(turns[:2]))
    older["session"].append(session_row("/w", id="ses_left"))
    left = tables_1(session_row("/w", id="ses_left"), [message("left", "user", "never migrated")])
    for table in ("message", "part"):
        older[table] += left[table]
    write_database(database, older | tables_2(session_row("/w"), store.typed_messages(turns)))
    library = indexed()
    assert found("café", library=library) == [ID]
    assert texts(library, ID)[-1] == turns[2].reply and not texts(library, ID, withdrawn=True)
    assert texts(library, "ses_left") == ["never migrated"]


def test_injected_text_and_recaps_are_not_speech(database):
    made = [
        message("a", "user", {"type": "text", "text": "file body", "synthetic": True}, r'"say \"hi\" twice"'),
        message("b", "user", '"one" or "two"', summary={"diffs": []}),
        message("c", "assistant", "the recap", summary=True),
        message("d", "assistant", error={"name": "APIError", "data": {"message": "overloaded"}}),
    ]
    result = read(database, tables_1(session_row("/w", title="New session - 2026-03-10T12:00:00.000Z"), made))
    assert result.facts.title is None
    assert result.said == [
        ("system", "file body"),
        ("user", 'say "hi" twice'),
        ("user", '"one" or "two"'),
        ("system", "the recap"),
        ("system", "overloaded"),
    ]


@pytest.mark.parametrize(
    ("minted", "replayed"), [(START + 5000, True), (START, False)], ids=["fork", "import"]
)
def test_older_messages_are_replayed_only_if_their_ids_are_new(database, minted, replayed):
    spent = {"modelID": MODEL, "tokens": {"input": 1, "output": 9, "reasoning": 4, "total": 10}}
    made = [
        message(f"msg_{minted * 4096 % (1 << 48):012x}x", "assistant", "copied", **spent),
        message("msg_own", "assistant", "new", time=START + 9000, **spent),
    ]
    result = read(database, tables_1(session_row("/w", time_created=START + 5000), made))
    assert [one.replayed for one in result.messages] == [replayed, False]
    assert result.facts.usage == {MODEL: Tokens(1, 9) if replayed else Tokens(2, 18)}


def test_an_undone_prompt_is_withdrawn_once_before_and_after_its_rows_go(database):
    made = [message("a", "user", "keep"), message("b", "user", "regret")]
    write_database(database, tables_1(session_row("/w", revert={"messageID": "b"}), made))
    for statement in ("UPDATE session SET title = 'x'", "DELETE FROM message WHERE id = 'b'", ""):
        library = indexed()
        assert (texts(library, ID), texts(library, ID, withdrawn=True)) == (["keep"], ["regret"])
        change(database, statement)


def test_the_kinds_of_message_in_2x(database):
    time = {"time": {"created": START}}
    made = [
        ("synthetic", {"text": "reminder", **time}),
        ("shell", {"command": "make", "exit": 2, "output": {"output": "boom"}, **time}),
        ("compaction", {"summary": "so far", "recent": "a copy", **time}),
        ("assistant", {"content": [], **time}),
    ]
    moved = {"message_id": "m3", "session_id": ID, "ordinal": 0, "time_updated": START}
    content = tables_2(session_row("/w", fork_session_id="ses_first"), made)
    result = read(database, content | {"session_part": [moved | {"data": {"type": "text", "text": "apart"}}]})
    assert result.said == [
        ("system", "reminder"),
        ("command", "make"),
        ("output", "boom"),
        ("system", "so far"),
        ("assistant", "apart"),
    ]
    assert (result.messages[2].ok, result.messages[2].exit_code) == (False, 2)
    assert (result.facts.parent_id, result.facts.subagent) == ("ses_first", False)


def test_a_patch_is_reported_as_it_was_applied(database):
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n-x\n+y\n*** End Patch"
    file = {"filePath": "/w/a.py", "movePath": "/w/b.py", "type": "move", "patch": "@@ -4 +4 @@\n-x\n+y\n"}
    state = {"status": "completed", "input": {"patchText": patch}, "metadata": {"files": [file]}}
    made = [message("a", "assistant", {"type": "tool", "tool": "apply_patch", "callID": "c", "state": state})]
    messages = read(database, tables_1(session_row("/w"), made)).messages
    assert reading.successful_edits(messages) == [FileEvent("edit", "/w/a.py", 1, 1, "/w/b.py")]
    assert "@@ -4 +4 @@" in messages[1].patch


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE session SET title = 'renamed' WHERE id = 'ses_a'",
        "UPDATE part SET time_updated = time_updated + 1 WHERE session_id = 'ses_a'",
        "DELETE FROM part WHERE session_id = 'ses_a'",
        "UPDATE event_sequence SET seq = 2 WHERE aggregate_id = 'ses_a'",
    ],
)
def test_a_change_reads_that_session_alone(database, monkeypatch, statement):
    first, second = (
        tables_1(session_row("/w", id=key), [message(key, "user", key)]) for key in ("ses_a", "ses_b")
    )
    events = {"event_sequence": [{"aggregate_id": "ses_a", "seq": 1}]}
    write_database(database, {table: first[table] + second[table] for table in first} | events)
    indexed()
    keys, read_member = [], tables.read_member
    monkeypatch.setattr(tables, "read_member", lambda path, key: keys.append(key) or read_member(path, key))
    change(database, statement)
    indexed()
    assert keys == ["ses_a"]


@pytest.mark.parametrize("age", [0, 86_400])
def test_a_part_file_that_is_rewritten_in_place_is_read_again(home, age):
    store.write_tree(home, script(home, 1))
    indexed()
    storage = home / store.DATA / "storage"
    write_json(storage / "part/t000-m1/t000-m1-5.json", {"type": "text", "text": "finished at last"})
    if age:
        then = (storage / "message" / ID).stat().st_mtime - age
        os.utime(storage / "message" / ID, (then, then))
    assert texts(indexed(), ID)[-1] == "finished at last"


def test_tables_left_behind_by_an_unknown_upgrade_do_not_pass_for_the_store(database):
    content = tables_1(session_row("/w"), [message("a", "user", "old")])
    with pytest.raises(OSError, match="not ones that this version knows"):
        read(database, content | {"session_v3": [{"id": ID}]})
