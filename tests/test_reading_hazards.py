"""Hazards of reading, searching and masking that only show from end to end."""

import os
import socket
import sqlite3
from contextlib import closing

import pytest

from dejatui.sources import scan
from dejatui.sources.registry import readers
from tests.history import append, claude, dejatui, dejatui_json, found, hits, indexed, lines, texts, write
from tests.stores import every_store, script

BODY = "q7Zk" + "4mXw9" * 7
TOKEN = "gh" + "p_" + BODY


def test_odd_json_values_are_stored_and_printed():
    path = claude("one", "first")
    odd = '{"type":"user","uuid":%s,"n":NaN,"message":{"content":"half \\ud83d\u2028pair"}}\n' % ("9" * 30)
    append(path, odd + '{"deep":%s,"type":"user","message":{"content":"last"}}\n' % ("[" * 900 + "]" * 900))
    shown = [message["text"] for message in dejatui_json("show", "one")["messages"]]
    assert shown == ["first", "half \ufffd\npair", "last"]


def test_a_socket_and_a_file_that_vanishes_cost_the_others_nothing(monkeypatch):
    kept, gone = claude("kept", "deploy"), claude("gone", "deploy")
    monkeypatch.chdir(kept.parent)
    take = scan._Walk.take

    def take_and_lose(walk, path):
        take(walk, path)
        gone.unlink(missing_ok=True)

    monkeypatch.setattr(scan._Walk, "take", take_and_lose)
    with socket.socket(socket.AF_UNIX) as unused:
        unused.bind("socket.jsonl")
        assert found("deploy") == ["kept"]


def test_the_recorded_folder_is_not_replaced_by_the_name_of_the_projects_folder(home):
    (home / "my/app").mkdir(parents=True)
    claude("one", "deploy", folder=f"{home}/my/app".replace("/", "-"), cwd=f"{home}/my-app")
    assert hits("deploy")[0].session.cwd == f"{home}/my-app"


def test_a_database_is_read_while_its_agent_is_midway_through_a_write(home):
    store = next(one for one in every_store() if one.harness == "crush")
    store.write(home, script(home, 1))
    with closing(sqlite3.connect(*readers()["crush"].roots(), isolation_level=None)) as agent:
        agent.execute("UPDATE messages SET parts = replace(parts, 'round 0', 'committed')")
        agent.execute("BEGIN IMMEDIATE")
        agent.execute("UPDATE messages SET parts = replace(parts, 'committed', 'pending')")
        assert (found("committed", "exact"), found("pending", "exact")) == ([store.session_id], [])
        agent.execute("COMMIT")
        assert found("pending", "exact") == [store.session_id]


def test_messages_keep_their_order_whatever_their_times():
    write(".claude/projects/p/one.jsonl", lines("first", day=5) + lines("second", day=1))
    assert texts(indexed(), "one") == ["first", "second"]


def test_times_are_shown_in_the_local_zone():
    claude("one", "deploy")
    assert "2026-03-10 21:00" in dejatui("show", "one", TZ="JST-9").stdout


def test_a_secret_that_arrives_in_two_chunks_and_two_reads_is_masked_whole():
    def chunk(text):
        update = '{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"%s"}}}\n'
        return update % text

    path = write(".grok/sessions/%2Fp/one/updates.jsonl", chunk(f"use {TOKEN[:8]}"))
    indexed()
    append(path, chunk(f"{TOKEN[8:]} now"))
    assert texts(indexed(), "one") == ["use [redacted:github-token] now"]


@pytest.mark.parametrize("command", [["show", "one"], ["ctx", "one"], ["search", "deploy"]])
def test_a_command_shows_the_masked_copy_while_the_original_is_there(command):
    path = claude("one", f"deploy with {TOKEN}")
    shown = dejatui(*command).stdout
    assert "[redacted:github-token]" in shown and BODY not in shown and os.path.exists(path)


def test_no_results_name_an_unreadable_store_and_what_was_left_out():
    claude("one", "deploy")
    claude("two", "zebra")
    write(".local/share/opencode/opencode.db", "this is not a database")
    os.makedirs(os.environ["DEJATUI_HOME"])
    write(os.environ["DEJATUI_HOME"] + "/tombstones", "claude:two\n")
    told = dejatui("search", "zebra").stderr
    assert "opencode.db: file is not a database" in told and "Not searched: 1 forgotten session" in told


def test_a_long_hash_and_a_name_are_found_whole_and_by_part():
    commit = "3f9c1b7e" * 8
    claude("one", f"rotateKeyCache in src/auth/keys.py broke at {commit}")
    claude("other", "nothing of the sort")
    library = indexed()
    for typed in (commit, commit[:7], "rotateKeyCache", "KeyCache", "src/auth/keys.py", "keys.py"):
        assert found(typed, "exact", library) == ["one"], typed


def test_equal_hits_come_in_the_same_order_however_they_were_indexed(tmp_path, monkeypatch):
    for name in "cadb":
        claude(name, "deploy")
        piecemeal = found("deploy")
    monkeypatch.setenv("DEJATUI_HOME", str(tmp_path / "fresh"))
    assert found("deploy") == piecemeal
