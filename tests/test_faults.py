import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.index.archive import archive_path
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.term_schema import terms_folder
from dejatui.index.updates.freshen import BUSY_NOTE, freshen
from dejatui.index.writing import writer
from dejatui.index.writing.workers import WorkerPool
from tests.history import append, claude, dejatui, dejatui_json, found, hits, indexed, lines, texts

_KILLED_RUN = """
import os, signal, sys
from dejatui.index.writing import term_writer
from dejatui.index.writing import store
from dejatui.index import vocabulary
from dejatui.index.writing import writer
from dejatui.index.updates.freshen import freshen
from dejatui.index.library import Library

owner, name, calls = eval(sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
real = getattr(owner, name)

def fatal(*arguments, **options):
    calls[0] -= 1
    if calls[0] == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments, **options)

setattr(owner, name, fatal)
writer.FIRST_COMMIT_SECONDS = 0
freshen(Library(), wait=True, rebuild=sys.argv[4] == "True")
"""


@pytest.mark.parametrize("rebuild", [False, True])
@pytest.mark.parametrize(
    ("owner", "name", "call"),
    [
        ("store.SessionWriter", "finish", 2),
        ("term_writer.TermWriter", "_add", 2),
        ("term_writer.TermWriter", "commit", 1),
        ("term_writer.TermWriter", "finish", 1),
    ],
)
def test_after_a_kill_the_last_commit_answers_and_the_next_run_catches_up(owner, name, call, rebuild):
    grown = claude("grown", "steady")
    claude("rewritten", "before")
    indexed()
    append(grown, lines("appended"))
    claude("rewritten", "afterwards")
    claude("new", "arrival")
    killed = subprocess.run([sys.executable, "-c", _KILLED_RUN, owner, name, str(call), str(rebuild)])
    assert killed.returncode == -signal.SIGKILL
    assert found("steady", library=Library()) == ["grown"]
    assert [found(part) for part in ("ppende", "fterward", "rriva", "before")] == [
        ["grown"],
        ["rewritten"],
        ["new"],
        [],
    ]
    assert [hit.matches for typed in ("steady", "appended") for hit in hits(typed)] == [1, 1]


@pytest.mark.parametrize("pattern", ["*.idx", "*.term", "*.pos", "*.fast", "meta.json", "vocabulary"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, path.stat().st_size // 2)])
def test_damaged_cache_files_are_made_again(pattern, damage):
    path = claude("one", "precious words")
    indexed()
    path.unlink()
    indexed()
    for file in Path(terms_folder(folders())).glob(pattern):
        damage(file)
    assert found("reciou", "exact") == ["one"]


def test_an_archive_restored_from_a_backup_gets_its_own_terms_again(tmp_path):
    first = claude("first", "alpha")
    indexed()
    shutil.copy(archive_path(folders()), tmp_path / "backup")
    second = claude("second", "beta")
    indexed()
    second.unlink()
    shutil.rmtree(folders().data)
    os.mkdir(folders().data)
    shutil.copy(tmp_path / "backup", archive_path(folders()))
    append(first, lines("gamma"))
    assert (found("alpha gamma"), found("beta")) == (["first"], [])


def test_a_newer_archive_is_refused_and_left_alone():
    claude("one", "hello")
    dejatui("index")
    path = Path(archive_path(folders()))
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    done = dejatui("index", "--rebuild")
    assert (done.returncode, "newer dejatui" in done.stderr, path.read_bytes()) == (1, True, before)


def test_a_damaged_archive_is_named_and_kept():
    path = Path(archive_path(folders()))
    path.parent.mkdir(parents=True)
    path.write_bytes(b"not a database" * 500)
    done = dejatui("search", "hello")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"{path} is damaged" in done.stderr
    assert path.read_bytes() == b"not a database" * 500


def test_a_search_does_not_wait_for_a_writer_and_says_it_is_stale():
    claude("old", "hello")
    indexed()
    claude("new", "hello")
    with closing(WriterLock(folders())) as lock:
        assert lock.try_acquire()
        answer = dejatui_json("search", "hello")
        assert (answer["stale"], [hit["session_id"] for hit in answer["hits"]]) == (True, ["old"])
        assert freshen(Library()).notes == (BUSY_NOTE,)
    assert dejatui_json("search", "hello")["stale"] is False


def test_a_long_run_lends_the_lock_to_a_writer_that_waits(monkeypatch):
    for number in range(5):
        claude(f"s{number}", "hello")
    monkeypatch.setattr(writer, "SHORTEST_TURN_SECONDS", 0)
    seen = []

    def wait_for_a_turn():
        with closing(WriterLock(folders())) as lock:
            lock.acquire(lambda: None)
            seen.append(Library().catalog.totals()[0])

    waiter = threading.Thread(target=wait_for_a_turn)

    def on_progress(_):
        if waiter.ident is None:
            waiter.start()
            with closing(WriterLock(folders())) as probe:
                while not probe.is_awaited():
                    os.sched_yield()

    library = Library()
    freshen(library, on_progress, wait=True)
    waiter.join()
    assert (seen, library.catalog.totals()[0]) == ([1], 5)


def test_writers_started_together_index_each_message_once():
    for number in range(20):
        claude(f"s{number}", "hello")
    command = [sys.executable, "-m", "dejatui"]
    runs = [
        subprocess.Popen([*command, *words], stdout=subprocess.DEVNULL)
        for words in (["index"], ["last"], ["index"], ["hello"])
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert [hit.matches for hit in hits("hello")] == [1] * 20


def test_a_full_disk_leaves_the_last_commit_answering(monkeypatch):
    path = claude("one", "precious")
    library, real = indexed(), writer.archive.open_for_writing

    def nearly_full(location):
        db = real(location)
        db.execute("PRAGMA max_page_count = 1")
        return db

    append(path, lines(os.urandom(100_000).hex(" ", 8), "late"))
    with monkeypatch.context() as patch:
        patch.setattr(writer.archive, "open_for_writing", nearly_full)
        update = freshen(library)
    assert update.stale
    assert "disk is full" in update.notes[0]
    assert texts(library, "one") == ["precious"]
    assert found("late") == ["one"]


def as_ordinary_user(*arguments):
    """Permissions do not bind root, unless it gives up the right to override them."""
    wrapper = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("setpriv is needed to make permissions bind root")
        wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    return subprocess.run(
        [*wrapper, sys.executable, "-m", "dejatui", *arguments], capture_output=True, text=True
    )


def test_an_unreadable_store_costs_nothing_already_indexed():
    folder = claude("one", "precious").parent
    dejatui("index")
    folder.chmod(0)
    done = as_ordinary_user("precious", "!is:archived")
    folder.chmod(0o700)
    assert "precious" in done.stdout
    assert done.stderr == f"Could not read {folder}: Permission denied.\n"


def test_read_only_folders_are_served_and_said_to_be_so():
    path = claude("one", "precious")
    dejatui("index")
    append(path, lines("later"))
    ours = os.environ["DEJATUI_HOME"]
    subprocess.run(["chmod", "-R", "a-w", ours], check=True)
    searched, written = as_ordinary_user("reciou"), as_ordinary_user("index")
    subprocess.run(["chmod", "-R", "u+w", ours], check=True)
    assert (searched.returncode, "precious" in searched.stdout, "read-only" in searched.stderr) == (
        0,
        True,
        True,
    )
    assert (written.returncode, "read-only" in written.stderr) == (1, True)


def test_our_folder_may_have_any_name(monkeypatch, tmp_path):
    monkeypatch.setenv("DEJATUI_HOME", str(tmp_path / "50% #1? é"))
    claude("one", "hello")
    assert found("hello") == ["one"]


def test_our_files_are_private():
    claude("one", "hello")
    dejatui("hello")
    ours = Path(os.environ["DEJATUI_HOME"])
    assert [path for path in (ours, *ours.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_task_whose_worker_is_killed_is_done_by_the_caller_and_the_next_gets_a_new_one():
    with WorkerPool(1) as pool:
        first = pool.submit(os.getpid).result()
        os.kill(first, signal.SIGKILL)
        assert pool.submit(os.getpid).result() == os.getpid()
        second = pool.submit(os.getpid).result()
    assert len({first, second, os.getpid()}) == 3
    assert not os.path.exists(f"/proc/{second}")


def test_workers_do_not_run_the_callers_script(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import os\nfrom dejatui.index.writing.workers import WorkerPool\n"
        "with WorkerPool(1) as pool:\n    print(pool.submit(os.getppid).result() == os.getpid())\n"
    )
    assert subprocess.check_output([sys.executable, script], timeout=60) == b"True\n"
