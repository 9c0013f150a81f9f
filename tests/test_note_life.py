"""Confidence, sweeps, exports and the merge that sync relies on."""

import json
import stat
from functools import reduce
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.index.notes.note import CHANGEABLE, STATES, TYPES, Note, Use, merged
from dejatui.index.tombstones import Tombstone, write_tombstones
from dejatui.notes.duplicates import near_duplicates
from dejatui.notes.forgetting import delete_notes, notes_made_from
from dejatui.notes.records import checked_records, merge_records, note_records
from tests import noting
from tests.history import claude, indexed
from tests.noting import TOKEN, every_note, files_holding, move_to_machine, saved, team_file

shop, notes, days_pass = noting.shop, noting.notes, noting.days_pass


def unstamped():
    return [note._replace(stamps={}) for note in every_note()]


def test_confidence_follows_the_outcome(notes):
    note = saved("Fact")
    assert notes.one("applied", note.id)["confidence"] == 0.74
    assert notes.one("applied", note.id, "--outcome", "failed", "--remark", "no")["confidence"] == 0.444
    assert notes("stats")["applied"] == {"success": 1, "partial": 0, "failure": 1}


def test_preferences_decay_five_times_more_slowly_and_a_second_sweep_does_nothing(notes, days_pass):
    saved("Fact")
    saved("Liking", type="preference")
    days_pass(90)
    notes("reflect")
    assert {note.text: note.confidence for note in every_note()} == {
        "Fact": pytest.approx(0.3, abs=0.001),
        "Liking": pytest.approx(0.6 * 0.5**0.2, abs=0.001),
    }
    assert notes("reflect")["changes"] == []


def test_a_sweep_does_all_four_things_and_undo_restores_every_note(notes, days_pass):
    saved("Nobody used this")
    days_pass(300)
    proven = saved("This one helps")
    notes("applied", proven.id)
    notes("applied", proven.id)
    saved("Always run the migrations before deploying", triggers=["deploy"])
    saved("Run migrations before deploying", triggers=["migrate"])
    days_pass(3)
    before = unstamped()

    planned = notes("reflect", "--dry-run")
    assert (unstamped(), notes("reflect", "--log")["sweeps"]) == (before, [])
    done = notes("reflect")
    assert [one["action"] for one in done["changes"]] == [one["action"] for one in planned["changes"]]
    assert {note.text[:6]: (note.state, note.triggers) for note in every_note()} == {
        "Nobody": ("archived", ()),
        "This o": ("promoted", ()),
        "Always": ("active", ("deploy", "migrate")),
        "Run mi": ("archived", ("migrate",)),
    }
    notes("reflect")
    notes("reflect", "--undo")
    assert unstamped() == before
    assert [bool(sweep["undone"]) for sweep in notes("reflect", "--log")["sweeps"]] == [False, True]
    notes("reflect", "--undo", code=1)


def test_undo_keeps_what_was_done_after_the_sweep(notes, days_pass):
    note = saved("Fact")
    days_pass(90)
    notes("reflect")
    applied = notes.one("applied", note.id)
    assert notes("reflect", "--undo")["changed_since"] == 1
    assert notes.one("show", note.id)["confidence"] == applied["confidence"]


def test_an_unarchived_note_outlasts_the_next_sweep(notes, days_pass):
    note = saved("Fact")
    days_pass(400)
    notes("reflect")
    notes("unarchive", note.id)
    notes("reflect")
    assert notes.texts("list") == ["Fact"]


def test_a_sweep_edits_the_teams_file_only_with_apply_and_undo_gives_its_bytes_back(notes):
    text = "\ufeff## A\r\n* 2020-01-05: Old news\r\nProse.\r\n- Use the cache\r\n- use the cache."
    path = team_file(text)
    assert len(notes("reflect")["suggested"]) == len(notes("report")["suggested"]) == 2
    assert path.read_bytes() == text.encode()
    notes("reflect", "--apply")
    assert path.read_text().count("~~") == 4
    assert len(notes.texts("list")) == 1
    notes("reflect", "--undo")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Run the migrations before deploying", "Run migrations before you deploy", True),
        ("Restart the worker after a config change", "Restart the worker after a confgi change", True),
        ("Tests need the docker daemon running locally", "Tests need the docker daemon running", True),
        ("Use pnpm in this repo", "Use pnpm for this repository", True),
        ("Nightly backups go to bucket A", "Nightly backups go to bucket B", False),
        ("Nightly backups run on workera", "Nightly backups run on workerb", False),
        ("Keep the queue's retries at three", "Keep the queue's retries at five", False),
        ("The gateway's timeout is 30 seconds", "The gateway's timeout is 60 seconds", False),
        ("Run the migrations before deploying", "Never run the migrations before deploying", False),
        ("Run the migrations before deploying", "Run the migrations after deploying", False),
        ("In this repository use pnpm, not npm", "In this repository use npm, not pnpm", False),
        ("The staging cache must be enabled", "The staging cache must be disabled", False),
        ("Remove stale branches with git branch -d", "Remove stale branches with git branch -D", False),
        ("The parser needs python >= 3", "The parser needs python <= 3", False),
    ],
)
def test_only_notes_that_say_the_same_are_near_duplicates(one, other, same):
    pair = [Note(digit * 12, text, "gotcha", "/a", "user", 1) for digit, text in (("1", one), ("2", other))]
    assert bool(list(near_duplicates(pair))) == same
    assert not list(near_duplicates([pair[0], pair[1]._replace(project="/b")]))


def test_export_then_restore_is_lossless_and_a_second_restore_adds_nothing(notes, tmp_path, monkeypatch):
    first = saved("Line one\nligne deux 三", everywhere=True, source=("claude:s", 4))
    second = saved("Second", type="gotcha", triggers=["a b", 'say "x"'], related=[first.id])
    notes("applied", second.id, "--outcome", "partial", "--remark", "half way")
    notes("invalidate", second.id)
    before, out = every_note(), tmp_path / "out.jsonl"
    notes("export", "--out", out)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    out.write_bytes(b"\xef\xbb\xbf" + out.read_bytes().replace(b"\n", b"\r\n").rstrip())

    move_to_machine(monkeypatch, "second")
    assert notes("restore", out)["added"] == 2
    assert notes("restore", out) == {"added": 0, "updated": 0, "unchanged": 2, "withheld": 0, "deleted": 0}
    assert every_note() == before


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda text: text[: text.rindex("\n{")], "cut short"),
        (lambda text: text.replace("Second", "Sekond"), "changed"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
        (lambda text: "[]", "not a file that"),
    ],
)
def test_a_spoilt_export_restores_nothing(notes, tmp_path, monkeypatch, spoil, says):
    saved("First")
    saved("Second")
    out = tmp_path / "out"
    notes("export", "--out", out)
    out.write_text(spoil(out.read_text()))
    move_to_machine(monkeypatch, "second")
    notes("restore", out, code=1)
    assert says in notes.told
    assert every_note() == []


def test_export_replaces_an_earlier_one_but_no_other_file(notes, tmp_path):
    notes("export", "--out", tmp_path / "out")
    notes("export", "--out", tmp_path / "out")
    (tmp_path / "thesis").write_text("years of work")
    notes("export", "--out", tmp_path / "thesis", code=2)
    assert (tmp_path / "thesis").read_text() == "years of work"


def test_incoming_records_are_checked_sanitised_and_masked():
    saved("Fact")
    [record] = json.loads(json.dumps(note_records(Library())))
    for name in record.keys() - {"outlives_session"}:
        with pytest.raises(DejatuiError):
            checked_records([record | {name: [{}]}])
    merge_records(Library(), checked_records([record | {"id": "a" * 12, "text": f"\x1b[2J{TOKEN}"}]))
    assert sorted(note.text[:4] for note in every_note()) == ["Fact", "[red"]


copies = st.builds(
    Note("a" * 12, "Fact", "gotcha", "/a", "user", 1)._replace,
    type=st.sampled_from(TYPES),
    state=st.sampled_from(STATES),
    confidence=st.sampled_from([0.2, 0.9]),
    weighed=st.integers(1, 2),
    uses=st.sets(st.builds(Use, st.integers(1, 3), st.just("success"), st.just(""))).map(sorted).map(tuple),
    stamps=st.dictionaries(st.sampled_from(CHANGEABLE), st.integers(1, 2)),
)


@settings(max_examples=40)
@given(st.lists(copies, min_size=3, max_size=3))
def test_copies_merge_to_the_same_note_in_any_order_and_again(three):
    first, *others = (reduce(merged, order) for order in permutations(three))
    assert all(other == first for other in others)
    assert reduce(merged, three, first) == first


def test_a_later_sweep_elsewhere_does_not_undo_an_invalidation(notes, monkeypatch, days_pass):
    note = saved("Fact")
    shared = checked_records(note_records(Library()))
    notes("invalidate", note.id)
    invalidated = checked_records(note_records(Library()))
    move_to_machine(monkeypatch, "second")
    merge_records(Library(), shared)
    days_pass(90)
    notes("reflect")
    merge_records(Library(), invalidated)
    assert [(one.state, round(one.confidence, 2)) for one in every_note()] == [("invalidated", 0.3)]


@pytest.mark.parametrize("days, undone", [(0, False), (0, True), (900, False)])
def test_what_a_sweep_elsewhere_does_to_a_note_yields_to_a_person(
    notes, monkeypatch, days_pass, days, undone
):
    note = saved("Fact")
    for _ in range(2):
        notes("applied", note.id)
    shared = checked_records(note_records(Library()))
    notes("applied", note.id, "--outcome", "failure")
    judged = notes.one("invalidate", note.id)
    records = checked_records(note_records(Library()))
    move_to_machine(monkeypatch, "second")
    merge_records(Library(), shared)
    days_pass(days)
    notes("reflect")
    assert every_note()[0].state == ("archived" if days else "promoted")
    if undone:
        notes("reflect", "--undo")
    merge_records(Library(), records)
    assert notes.one("list", "--archived") == judged


def test_a_note_that_was_merged_into_a_deleted_one_stands_again(notes):
    shorter = saved("Drain the queue before restart")
    fuller = saved("Drain the queue before a full restart")
    notes("reflect")
    delete_notes(Library(), [fuller.id])
    assert [(one.id, one.state, one.merged_into) for one in every_note()] == [(shorter.id, "active", "")]


def test_a_deleted_note_leaves_every_file_and_never_comes_back(notes, days_pass, monkeypatch):
    claude("one", "hello")
    doomed = saved("The zebrafinch plan", triggers=["zebrafinch"], source=("claude:one", 0))
    saved("Unrelated")
    days_pass(400)
    notes("reflect")
    library = indexed()
    old = checked_records(note_records(library))
    assert [note.id for note in notes_made_from(library, [library.catalog.find("one")])] == [doomed.id]
    assert delete_notes(library, [doomed.id]) == 1
    indexed()
    assert files_holding("zebrafinch") == []
    assert merge_records(library, old).withheld == 1
    notes("reflect", "--undo")
    assert notes.texts("list", "--all") == ["Unrelated"]

    deletion = checked_records(note_records(library))
    move_to_machine(monkeypatch, "peer")
    merge_records(Library(), old)
    assert merge_records(Library(), deletion).deleted == 1
    indexed()
    assert files_holding("zebrafinch") == []


def test_a_forgotten_sessions_note_arrives_only_if_it_was_kept_on_purpose(monkeypatch):
    saved("Fact", source=("claude:one", 0))
    earlier = checked_records(note_records(Library()))
    write_tombstones(Library().folders, [Tombstone("claude:one")])
    kept = checked_records(note_records(Library()))
    move_to_machine(monkeypatch, "second")
    write_tombstones(Library().folders, [Tombstone("claude:one")])
    assert merge_records(Library(), earlier).withheld == 1
    assert merge_records(Library(), kept).added == 1
