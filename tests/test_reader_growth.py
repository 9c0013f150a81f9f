"""Shapes of a session that could cost a reader quadratic work, and what a lost line may cost it."""

import sqlite3

import pytest

from dejatui.sources import session_tables
from dejatui.sources.base import Member
from dejatui.sources.registry import readers
from tests.reading import encode, read_all, steps_to_read
from tests.stores import write_bytes

BLOCK = "src/{0}/a.py\n```\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n```\n"


def aider_edits(numbers):
    verdicts = "".join(f"> Applied edit to src/{n}/a.py  \n" for n in numbers)
    return f"#### go  \n\n{''.join(map(BLOCK.format, numbers))}\n{verdicts}".encode()


def aider_open_notices(numbers):
    return ("> start  \n" + "> notice\n\n> closed   \n" * len(numbers)).encode()


def vscode_chat(parts, calls=()):
    request = {
        "message": "go",
        "response": parts,
        "result": {"metadata": {"toolCallRounds": [{"toolCalls": calls}]}},
    }
    return encode([{"requests": [request]}])


def vscode_calls(numbers):
    shown = [{"kind": "toolInvocationSerialized", "toolCallId": f"x{n}", "toolId": "read"} for n in numbers]
    return vscode_chat(shown, [{"id": f"c{n}", "name": "read_file"} for n in numbers])


def gemini_prompt(name):
    return {"id": name, "type": "user", "content": f"say {name}"}


def gemini_rewinds(numbers):
    steps = ([gemini_prompt(f"a{n}"), gemini_prompt(f"b{n}"), {"$rewindTo": f"b{n}"}] for n in numbers)
    return encode([record for step in steps for record in step])


@pytest.mark.parametrize(
    ("harness", "name", "make"),
    [
        ("aider", "history.md", aider_edits),
        ("aider", "history.md", aider_open_notices),
        ("copilot-vscode", "chat.json", vscode_calls),
        ("gemini", "chats/s.jsonl", gemini_rewinds),
    ],
)
def test_four_times_the_input_is_four_times_the_work(tmp_path, harness, name, make):
    steps = []
    for count in (1, 100, 400):
        write_bytes(path := tmp_path / str(count) / name, make(range(count)))
        steps.append(steps_to_read(readers()[harness], path))
    assert steps[2] < 4.2 * steps[1]


def said(harness, path, content):
    write_bytes(path, content)
    return [message.text for message in read_all(readers()[harness], path)[0].messages]


def test_a_run_of_backticks_in_a_vscode_reply_is_only_text(tmp_path):
    reply = "`" * 200 + "x"
    assert said("copilot-vscode", tmp_path / "chat.json", vscode_chat([{"value": reply}])) == ["go", reply]


def test_a_gemini_rewind_to_a_lost_line_takes_nothing_back(tmp_path):
    records = [gemini_prompt("a"), {"$rewindTo": "lost"}, gemini_prompt("b")]
    assert said("gemini", tmp_path / "chats/s.jsonl", encode(records)) == ["say a", "say b"]


def test_a_gemini_rewind_finds_a_turn_that_compression_renamed(tmp_path):
    renamed = {"$set": {"messages": [gemini_prompt("b") | {"id": "new"}]}}
    records = [gemini_prompt("a"), gemini_prompt("b"), renamed, {"$rewindTo": "new"}]
    assert said("gemini", tmp_path / "chats/s.jsonl", encode(records)) == ["say a"]


def test_only_the_latest_sessions_of_a_large_database_are_compared_in_full(monkeypatch):
    monkeypatch.setattr(session_tables, "DIGESTED_BYTES", 25_000)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE messages (session_id, text)")
    database.executemany("INSERT INTO messages VALUES (?, 'a')", [(key,) for key in "012" * 10])
    members = [Member(key, (), int(key)) for key in "012"]

    def changed_by(statement):
        before = session_tables.with_digests(database, members, session_tables.rows_of("messages"))
        database.execute(statement)
        after = session_tables.with_digests(database, members, session_tables.rows_of("messages"))
        return [old.key for old, new in zip(before, after, strict=True) if old != new]

    assert changed_by("UPDATE messages SET text = 'b' WHERE rowid <= 3") == ["1", "2"]
    assert changed_by("INSERT INTO messages VALUES ('2', 'c')") == ["2"]
    database.close()
