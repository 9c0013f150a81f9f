"""Faults met by an installation that has everything: only copies, imports, notes, vectors and ledgers.

`FAULT_SEEDS=100` tries more points.
"""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from dejatui.agents.server import History
from dejatui.cli import arguments, output
from dejatui.config import folders
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.repair.soundness import check_archive
from dejatui.index.tombstones import Tombstone, write_tombstones
from dejatui.index.updates import lookout
from dejatui.index.vectors.sidecar import count_vectors
from dejatui.notes.refreshing import current_notebook
from dejatui.recall.automatic import Occasion, Recall
from dejatui.recall.ledger import Ledger
from tests.embedding import embedded, marked, serving
from tests.history import agent, append, claude, found, hits, indexed, lines, ran, texts
from tests.machines import everything, folder, machines  # noqa: F401
from tests.noting import every_note, files_holding, repository, saved, team_file

SEEDS = range(int(os.environ.get("FAULT_SEEDS", 2)))
ROOT = Path(__file__).parents[1]


@pytest.fixture
def ours(machines, folder, monkeypatch):  # noqa: F811
    """Our folder, with new history waiting for it here and in `folder`."""
    # Commands run in this process, which has threads and so may not fork.
    monkeypatch.setattr(lookout, "Lookout", lambda: SimpleNamespace(survey=lambda: None, has_seen_work=bool))
    laptop, server, _ = machines
    server()
    claude("far", "a puppy from afar")
    server.export(folder)
    laptop()
    monkeypatch.chdir(repository("shop"))
    team_file("## Deploys\n- Warm the cache first\n")
    only_copy = claude("only", "the automobile is precious")
    claude("doomed", "zqdoomed money", ran("zqdoomed", "fine"), agent("Paid zqdoomed."))
    growing = claude("growing", "a slow start")
    indexed()
    only_copy.unlink()
    saved("Always run the migrations before deploying", triggers=["deploy"])
    saved("Run migrations before deploying")
    with serving() as model:
        current_notebook(embedded(model), ".")
        Ledger(folders(), "asker").add(["something"])
        append(growing, lines("a sluggish middle"))
        claude("new", "an arriving hound")
        yield laptop.ours


def run(*words):
    return output.guarded(lambda: arguments.run_command(arguments.parse(list(map(str, words)))))


def killed_at(point, words, **options):
    command = [sys.executable, "-m", "tests.killing", str(point), *map(str, words)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60, **options)


def answers():
    library = indexed()
    check_archive(folders())
    notes = sorted((note.text, note.state, note.triggers) for note in every_note())
    exact = [sorted(found(part, "exact")) for part in ("reciou", "luggis", "rrivin", "upp", "qdoome")]
    return everything(library), notes, exact


def litter(ours):
    files = ours.rglob("*")
    return [
        path.name for path in files if path.name.startswith((".tmp", "unfinished")) or path.suffix == ".new"
    ]


def restorer(ours):
    shutil.copytree(ours, copy := ours.with_name("copy"))

    def restore():
        shutil.rmtree(ours)
        shutil.copytree(copy, ours)

    return restore


WRITERS = {
    "first": ["index"],
    "index": ["index"],
    "rebuild": ["index", "--rebuild"],
    "forget": ["forget", "--session", "doomed", "--yes"],
    "import": ["sync", "import", "../../carried"],
    "reflect": ["notes", "reflect"],
    "embed": ["embed"],
    "salvage": ["index", "--salvage"],
}


def prepared_for(name, ours):
    if name == "first":
        for part in ("data", "cache"):
            shutil.rmtree(ours / part)
    if name == "salvage":
        with closing(archive.open_for_writing(folders())) as db:
            db.execute("PRAGMA user_version = 0")
    return WRITERS[name], restorer(ours)


def finish(name, ours, expected):
    """A forget that got as far as its tombstone has no session left to name."""
    assert run(*WRITERS[name]) in (0, 3 * (name == "forget"))
    assert (answers(), litter(ours)) == (expected, [])
    assert name != "forget" or files_holding("zqdoomed") == []
    assert name != "embed" or count_vectors(Library()) == 6


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_killed_at_any_point_and_run_again_leaves_what_one_whole_run_does(ours, name):
    words, restore = prepared_for(name, ours)
    restore()
    writes = int(killed_at(0, words).stderr.split()[-1])
    expected = answers()
    for point in random.Random(name).sample(range(1, writes), min(len(SEEDS), writes - 1)):
        print("point", point, "of", writes)
        restore()
        assert killed_at(point, words).returncode in (-signal.SIGKILL, 0)
        assert name in ("first", "salvage") or found("precious", library=Library()) == ["only"]
        finish(name, ours, expected)


@pytest.mark.parametrize("name", WRITERS if len(SEEDS) > 2 else ["forget"])
def test_a_writer_that_runs_out_of_room_says_so_and_loses_nothing(ours, name):
    words, restore = prepared_for(name, ours)
    restore()
    run(*words)
    expected = answers()
    for seed in SEEDS:
        size = int(2 ** random.Random(seed).uniform(5, 19))
        restore()
        done = killed_at(0, words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))  # noqa: B023
        print(size, done.stderr)
        assert done.returncode in (0, 1)
        assert not any(wrong in done.stderr for wrong in ("Internal", "damaged (", "Delete", "Traceback"))
        finish(name, ours, expected)


DAMAGES = {
    "cut": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "zeroed": lambda content: bytes(len(content)),
    "tail zeroed": lambda content: content[: len(content) // 2].ljust(len(content), b"\0"),
    "deleted": None,
}


@pytest.mark.parametrize("damage", DAMAGES if len(SEEDS) > 2 else ["tail zeroed"])
def test_each_cache_file_can_be_lost(ours, damage, capfd):
    def everything_asked():
        run("notes", "search", "--json", "igration")
        run("notes", "search", "--json", "arm the cach")
        notes = [
            [one["text"] for one in json.loads(line)["notes"]] for line in capfd.readouterr().out.splitlines()
        ]
        exact = [found(part, "exact") for part in ("reciou", "luggis", "rrivin", "qdoome", "tart")]
        assert run("embed") == 0
        capfd.readouterr()
        return notes, exact, marked("sedan"), "anything" in Ledger(folders(), "asker")

    expected, restore = everything_asked(), restorer(ours)
    files = {(path.parent, path.suffix or path.name): path for path in sorted((ours / "cache").rglob("*"))}
    wrong = []
    for path in filter(Path.is_file, list(files.values())):
        restore()
        if DAMAGES[damage]:
            path.write_bytes(DAMAGES[damage](path.read_bytes()))
        else:
            path.unlink()
        if everything_asked() != expected:
            wrong.append(path.relative_to(ours))
    assert wrong == []


def test_a_forget_purges_segments_that_the_term_index_has_lost_track_of(ours):
    (ours / "cache/terms-1/.managed.json").unlink()
    (ours / "cache/terms-1/.tmpKilled").touch()
    before = set(ours.glob("cache/terms-1/*.term"))
    assert run(*WRITERS["forget"]) == 0
    assert (before & set(ours.glob("cache/terms-1/*.term")), litter(ours)) == (set(), [])


EVERY_COMMAND = [
    *("search car", "last", "show only", "fix error", "how deploy", "resume growing --print", "blame a.py"),
    *("leaks", "leaks --apply --yes", "forget --session only --yes", "forget --list", "unforget only --yes"),
    *("ctx car", "share only", "handoff only --to codex", "remember fact", "stats", "embed", "sources"),
    *(
        "notes list",
        "notes search fact",
        "notes load",
        "notes stats",
        "notes reflect",
        "notes export --out x",
    ),
    *("sync export ../out", "sync import ../../carried", "index", "index --rebuild", "index --salvage"),
]


def test_a_newer_archive_is_refused_untouched_by_every_command_hook_and_tool(ours, capfd):
    def stored():
        files = (path for path in ours.rglob("*") if path.suffix != ".lock" and "-shm" not in path.name)
        return {path: content for path in files if path.is_file() and (content := path.read_bytes())}

    with closing(sqlite3.connect(archive.archive_path(folders()))) as db:
        db.executescript("PRAGMA user_version = 2; PRAGMA wal_checkpoint(TRUNCATE)")
    before = stored()
    for line in EVERY_COMMAND:
        assert (line, run(*line.split()), "newer dejatui" in capfd.readouterr().err) == (line, 1, True)
    assert (run("doctor"), "newer dejatui" in capfd.readouterr().out) == (0, True)
    calls = {"recall": "query", "context": "query", "blame": "path", "fix": "error", "remember": "text"}
    for tool, argument in calls.items():
        text, failed = History().call(tool, {argument: "automobile"}, {})
        assert (tool, failed, "newer dejatui" in text) == (tool, True, True)
    payload = json.dumps({"prompt": "automobile", "tool_name": "Bash", "tool_input": {"command": "deploy"}})
    for event in ("start", "prompt", "tool", "compact"):
        command = [sys.executable, "-m", "dejatui", "hook", event]
        done = subprocess.run(command, input=payload, capture_output=True, text=True)
        assert (event, done.returncode, done.stdout) == (event, 0, "")
    assert stored() == before


@pytest.mark.parametrize("first", ["remember fact", "sync import ../../carried"])
def test_all_that_any_command_makes_is_private_whichever_comes_first(ours, first, monkeypatch, home):
    monkeypatch.delenv("DEJATUI_HOME")
    (Path.home() / ".claude.json").write_text("{}")
    mask = os.umask(0)
    try:
        for line in (first, "search car", "notes list", "sync export ../out", "forget --session new --yes"):
            assert run(*line.split()) == 0
        Ledger(folders(), "asker").add(["something"])
    finally:
        os.umask(mask)
    roots = [ours / "data", ours / "cache", Path("../out"), *map(Path, folders())]
    assert [path for root in roots for path in (root, *root.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_running_server_and_the_hooks_stop_serving_a_forgotten_session_before_its_purge(ours):
    server, question = History(), {"query": "zqdoomed money", "all_projects": True}
    library = indexed()
    session = library.catalog.find("doomed")

    def recalled():
        recall = Recall(library, Occasion("/work/api", "", "", True))
        recall.add_digest()
        return session.id in server.call("recall", question, {})[0], "zqdoomed" in recall.deliver()

    assert recalled() == (True, True)
    with closing(WriterLock(folders())) as lock:
        lock.acquire(print)
        write_tombstones(folders(), [Tombstone("claude:doomed")])
        assert recalled() == (False, False)


def test_commands_hooks_and_the_server_at_once_give_what_a_clean_build_does(ours):
    def started(line, typed=""):
        command = [sys.executable, "-m", "dejatui", *line.split()]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
        with process.stdin:
            process.stdin.write(typed)
        append(Path.home() / ".claude/projects/project/growing.jsonl", lines(f"during {line}"))
        return process

    remember = {"name": "remember", "arguments": {"text": "From the server"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": remember})
    commands = ["index --rebuild", "forget --session doomed --yes", "search slow", "remember Typed"]
    processes = [*map(started, commands), started("mcp", request + "\n"), started("hook compact", "{}")]
    assert [process.wait(60) for process in processes] == [0] * 6
    library = indexed()
    clean = indexed(folders()._replace(data=str(ours.parent / "data"), cache=str(ours.parent / "cache")))
    assert texts(library, "growing") == texts(clean, "growing")
    assert [hit.matches for hit in hits("during", library)] == [6]
    assert {"Typed", "From the server"} <= {note.text for note in every_note()}
    assert files_holding("zqdoomed") == []
