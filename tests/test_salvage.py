import os
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.health import diagnose
from dejatui.index import archive
from dejatui.index.exclusions import add_exclusion
from dejatui.index.library import Library
from dejatui.index.repair.remains import Remains, opened_pages
from dejatui.index.repair.salvage import conclude, salvage
from dejatui.index.repair.soundness import check_archive
from dejatui.index.tombstones import Tombstone, write_tombstones
from dejatui.index.writing import marks
from dejatui.index.writing.store import GAP
from tests.history import agent, claude, dejatui, dejatui_json, found, indexed, ran, texts
from tests.machines import SECRET, edit, everything, folder, machines  # noqa: F401
from tests.noting import every_note, files_holding, saved

PAGE = 4096


def long_talk(seed):
    """Each of these fills a block, and several pages."""
    return [
        f"part{number} {random.Random(seed + number).randbytes(15_000).hex(' ', 4)}" for number in range(3)
    ]


@pytest.fixture
def path(machines, folder):  # noqa: F811
    """An archive with one of everything, and its log emptied."""
    laptop, server, _ = machines
    server()
    claude("imported", *long_talk(10), edit("/work/api/far.py"))
    server.export(folder)
    laptop()
    gone = claude("gone", f"zqonly {SECRET}", *long_talk(20), ran("make", "done"), edit("/work/api/a.py"))
    claude("living", *long_talk(30), agent("dropped later"))
    indexed()
    claude("living", *long_talk(30))
    gone.unlink()
    laptop.take(folder)
    library = indexed()
    marks.pin(library, library.catalog.find("living"), True)
    marks.rename(library, library.catalog.find("gone"), "my name for it")
    [[fingerprint]] = library.db.execute("SELECT fingerprint FROM secrets")
    marks.set_leak_state(library, fingerprint, "rotated")
    saved("Drain the queue first", triggers=["systemctl restart"])
    indexed()
    return checkpointed()


def checkpointed():
    with closing(archive.open_for_writing(folders())) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Path(archive.archive_path(folders()))


def holdings():
    library = indexed()
    kept = "SELECT * FROM meta WHERE key IN ('archive_id', 'fingerprint_key') UNION SELECT * FROM leak_states"
    return everything(library), every_note(), library.db.execute(kept).fetchall()


def put(path, content, log=None):
    """As new files, which no connection of this process has open."""
    for file in path.parent.glob("archive.db*"):
        file.unlink()
    path.write_bytes(content)
    path.chmod(0o600)
    if log:
        Path(f"{path}-wal").write_bytes(log)


def zeroed(content, start, length=PAGE):
    return content[:start] + bytes(length) + content[start + length :]


def without_block(content, name, position):
    library = Library()
    place = (library.catalog.find(name).number, position)
    held = "SELECT data FROM blocks WHERE session = ? AND first <= ? ORDER BY first DESC"
    [block] = library.db.execute(held, place).fetchone()
    return zeroed(content, content.index(block[-40:]), 8)


def without_roots(content, condition):
    for [page] in Library().db.execute(f"SELECT rootpage FROM sqlite_master WHERE rootpage AND {condition}"):
        content = zeroed(content, (page - 1) * PAGE)
    return content


def salvaged():
    report = salvage(folders(), lambda _: None)
    library = indexed()
    incomplete = conclude(library, report) if report else []
    check_archive(folders())
    return report, sorted(one.session_id for one in incomplete)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: zeroed(content, 0, 100),
        lambda content: zeroed(content, 0),
        lambda content: zeroed(content, 60, 4),
        lambda content: without_roots(content, "(type = 'index' OR name IN ('blocks', 'sources', 'files'))"),
        lambda content: without_block(without_block(content, "living", 0), "living", 2),
    ],
)
def test_nothing_is_lost_that_the_damage_did_not_touch_or_a_transcript_holds(path, damage):
    before, damaged = holdings(), damage(path.read_bytes())
    put(path, damaged)
    assert "index --salvage" in diagnose(folders())[1].findings[0].remedy
    report, incomplete = salvaged()
    assert (holdings(), incomplete, found("zqonl")) == (before, [], ["gone"])
    assert Path(report.kept, "archive.db").read_bytes() == damaged


def test_part_of_a_session_is_kept_and_says_so_and_an_import_makes_it_whole(path, machines, folder):  # noqa: F811
    before = texts(Library(), "gone"), texts(Library(), "imported")
    put(path, without_block(without_block(path.read_bytes(), "gone", 2), "imported", 1))
    done = dejatui("index", "--salvage")
    assert ("Messages are lost from 2 sessions" in done.stderr, "my name for it" in done.stderr) == (
        True,
        True,
    )
    library = Library()
    assert texts(library, "gone") == [*before[0][:2], GAP.text, *before[0][3:]]
    assert library.db.execute("SELECT text, ok FROM commands").fetchall() == [("make", 1)]
    machines[0].take(folder)
    assert texts(indexed(), "imported") == before[1]


def test_part_of_our_own_session_never_replaces_the_whole_elsewhere(path, machines, folder):  # noqa: F811
    laptop, server, _ = machines
    laptop.export(folder)
    whole = laptop.held()["gone"][1]
    put(path, without_block(checkpointed().read_bytes(), "gone", 2))
    salvaged()
    laptop.export(folder)
    server.take(folder)
    laptop.take(folder)
    assert laptop.held()["gone"][1] == server.held()["gone"][1] == whole


def test_a_session_whose_row_is_lost_is_named_by_the_indexes(path):
    def described():
        library = Library()
        return {
            (one.id, one.project, one.pinned, one.machine, *texts(library, one.id))
            for one in library.catalog.stored()
        }

    before = described()
    put(path, without_roots(path.read_bytes(), "name = 'sessions'"))
    assert (salvaged()[1], described()) == ([], before)


@pytest.mark.parametrize("excluded", [False, True])
def test_messages_with_no_name_are_kept_once_unless_the_gate_might_hide_them(path, excluded):
    sessions = [f"salvaged-{Library().catalog.find('gone').number}"] * (not excluded)
    put(path, without_roots(path.read_bytes(), "tbl_name = 'sessions'"))
    if excluded:
        add_exclusion(folders(), "/work/client")
    assert salvaged()[0].withheld == 3 * excluded
    assert (found("zqonly"), "living" in found("part1")) == (sessions, True)


def test_an_empty_archive_is_not_taken_for_a_new_one(path):
    put(path, b"", log=b"a log")
    for words in (["search", "part1"], ["index"], ["remember", "anything"]):
        done = dejatui(*words)
        assert (done.returncode, "index --salvage" in done.stderr) == (1, True)
    assert (path.read_bytes(), Path(f"{path}-wal").read_bytes()) == (b"", b"a log")
    report = dejatui_json("index", "--salvage")
    assert (report["sessions"], report["salvage"]["kept_machine_id"]) == (1, False)


def log_after(change, path):
    reader = sqlite3.connect(path)
    reader.executescript("BEGIN; SELECT * FROM meta")
    change()
    log = Path(f"{path}-wal").read_bytes()
    reader.close()
    return log


def rename(name, title):
    library = Library()
    marks.rename(library, library.catalog.find(name), title)


def test_what_is_only_in_the_log_is_salvaged(path):
    content = path.read_bytes()
    log = log_after(lambda: rename("gone", "a later name"), path)
    put(path, without_roots(content, "name = 'commands'"), log)
    salvaged()
    assert Library().catalog.find("gone").title == "a later name"


@pytest.mark.parametrize("whose", ["stale", "foreign"])
def test_a_log_that_does_not_belong_is_noticed_and_left_out(path, machines, whose):  # noqa: F811
    if whose == "foreign":
        machines[1]()
    log = log_after(lambda: rename("imported", "an old name"), checkpointed())
    machines[0]()
    rename("imported", "a new name")
    before = holdings()
    put(path, checkpointed().read_bytes(), log)
    assert "-wal file" in diagnose(folders())[1].findings[0].problem
    assert "index --salvage" in dejatui("index").stderr
    assert (salvaged()[1], holdings()) == ([], before)


def test_a_log_that_a_kill_left_half_copied_in_is_no_damage(path):
    def vacuum():
        with closing(archive.open_for_writing(folders())) as db:
            db.executescript("INSERT INTO changes VALUES (NULL, 0, 0, 0, 0); VACUUM")

    before, old = holdings(), path.read_bytes()
    [[count]] = Library().db.execute("SELECT count(*) FROM blocks")
    log, new = log_after(vacuum, path), checkpointed().read_bytes()
    for copied in range(PAGE, len(new), PAGE * 5):
        put(path, new[:copied] + old[copied:], log)
        assert salvage(folders(), print) is None
        with opened_pages(str(path)) as pages:
            assert len(Remains(pages).rows["blocks"]) == count
    assert holdings() == before


def test_a_forget_deletes_the_kept_file_and_one_that_was_under_way_is_finished(path):
    content = zeroed(path.read_bytes(), 0, 100)
    put(path, content)
    salvaged()
    assert "keeps a damaged archive" in diagnose(folders())[1].findings[0].problem
    assert [one for one in path.parent.rglob("*") if one.stat().st_mode & 0o077] == []
    write_tombstones(folders(), [Tombstone("claude:gone")])
    indexed()
    assert files_holding("zqonly") == []
    put(path, content)
    salvaged()
    assert (files_holding("zqonly"), found("zqonly")) == ([], [])


def test_damage_to_the_notes_that_wait_is_salvaged_too(path):
    with closing(archive.open_for_writing(folders())) as db, archive.transaction(db):
        saved("Written during an index run")
    before, waiting = every_note(), path.with_name("notes-waiting.db")
    waiting.write_bytes(zeroed(waiting.read_bytes(), 0, 100))
    salvaged()
    assert (len(before), sorted(every_note())) == (2, sorted(before))


def test_a_sound_or_newer_archive_is_left_alone(path):
    content = path.read_bytes()
    assert salvage(folders(), print) is None
    put(path, newer := content[:60] + (2).to_bytes(4) + content[64:])
    with pytest.raises(DejatuiError, match="newer dejatui"):
        salvage(folders(), print)
    assert (path.read_bytes(), os.path.exists(archive.damaged_folder(folders()))) == (newer, False)


def damaged_at_random(content, rng):
    kind, damaged = rng.choice(["flip", "zero", "noise", "cut"]), bytearray(content)
    if kind == "cut":
        return content[: rng.randrange(len(content))]
    used = [place for place in range(0, len(content), 7) if content[place]]
    for _ in range(rng.choice([1, 3, 20])):
        start = rng.randrange(len(content) // PAGE) * PAGE
        if kind == "flip":
            damaged[rng.choice(used)] ^= 1 << rng.randrange(8)
        else:
            damaged[start : start + PAGE] = bytes(PAGE) if kind == "zero" else rng.randbytes(PAGE)
    return bytes(damaged)


def test_any_damage_leaves_a_sound_archive_with_no_invented_message(path):
    def every_text():
        library = indexed()
        sessions = library.catalog.stored()
        return {message.text for one in sessions for _, message in library.transcript(one.number).between()}

    content, before, living = path.read_bytes(), every_text(), texts(Library(), "living")
    for seed in range(int(os.environ.get("FAULT_SEEDS", 4))):
        print("seed", seed)
        put(path, damaged_at_random(content, random.Random(seed)))
        shutil.rmtree(folders().cache)
        salvaged()
        assert set(living) <= every_text() <= {*before, GAP.text}
        with suppress(FileNotFoundError):
            shutil.rmtree(archive.damaged_folder(folders()))
