import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dejatui.sources.codex import READER
from tests.reading import encode

SCHEMA = "CREATE TABLE threads(id, name); INSERT INTO threads VALUES ('a', 'Stored'), ('b', NULL);"
WAL = "PRAGMA journal_mode=WAL;"


@pytest.fixture
def store(home):
    (home / ".codex").mkdir()
    return home / ".codex"


def create(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_missing_store_has_no_titles_and_is_not_created(home):
    assert (READER.titles(), READER.side_files()) == ({}, [f"{home}/.codex/session_index.jsonl"])
    assert os.listdir(home) == []


def test_the_newest_database_outranks_the_last_logged_name(store):
    create(store / "state_9.sqlite", SCHEMA.replace("Stored", "Outdated"))
    create(store / "state_10.sqlite", SCHEMA)
    logged = [("a", "Logged"), ("b", "First"), ("b", "Last"), (None, 5)]
    (store / "session_index.jsonl").write_bytes(encode({"id": i, "thread_name": name} for i, name in logged))
    assert READER.titles() == {"a": "Stored", "b": "Last"}
    names = ("state_10.sqlite", "state_10.sqlite-wal", "session_index.jsonl")
    assert READER.side_files() == [str(store / name) for name in names]


@pytest.mark.parametrize("mode", ["", WAL])
def test_a_closed_database_is_left_as_it_was(store, mode):
    create(store / "state_5.sqlite", mode + SCHEMA)
    before = contents(store)
    assert (READER.titles(), contents(store)) == ({"a": "Stored"}, before)


def test_a_running_agents_log_is_read_and_left_as_it_was(store):
    script = "import sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.executescript(sys.argv[2]); input('.')"
    command = [sys.executable, "-c", script, store / "state_5.sqlite", WAL + SCHEMA]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        agent.stdout.read(1)
        before = contents(store)
        assert (READER.titles(), contents(store)) == ({"a": "Stored"}, before)
        agent.communicate(b"\n")


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")], ids=["backup", "crash"])
def test_an_abandoned_log_is_read_and_left_as_it_was(store, tmp_path, suffixes):
    with closing(sqlite3.connect(tmp_path / "live")) as database:
        database.executescript(WAL + SCHEMA)
        for suffix in suffixes:
            shutil.copy(tmp_path / f"live{suffix}", store / f"state_5.sqlite{suffix}")
    before = contents(store)
    assert (READER.titles(), contents(store)) == ({"a": "Stored"}, before)


def test_a_database_from_before_threads_had_names_has_none(store):
    create(store / "state_1.sqlite", "CREATE TABLE threads(id, title)")
    assert READER.titles() == {}


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: create(path, "CREATE TABLE other(id)"), "no such table: threads"),
        (lambda path: path.write_text("words " * 100), "not a database"),
        (os.mkfifo, "Not a regular file"),
    ],
)
def test_an_unreadable_database_is_an_error_with_its_reason(store, make, reason):
    make(store / "state_5.sqlite")
    with pytest.raises(OSError, match=reason):
        READER.titles()
