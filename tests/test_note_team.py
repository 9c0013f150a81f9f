"""The team's files, as people write them by hand."""

import os
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from dejatui.index.library import Library
from dejatui.notes import recall
from dejatui.notes.memory_file import entries_of
from tests import noting
from tests.noting import TOKEN, every_note, files_holding, move_to_machine, repository, saved, team_file

shop, notes = noting.shop, noting.notes

BY_HAND = """\
# Memory

Some prose.
- about this file

## Gotchas

* 2026-03-14: First
More prose, between entries.

+ 2026-03-15: Second

```
- 2026-03-16: In a fence
```
<!--
- 2026-03-17: In a comment
-->

## Other
1. 2026-03-18: Third"""


def test_a_shared_note_is_found_in_a_second_clone_under_another_home(notes, shop, monkeypatch):
    note = saved("Never push --> <!-- to main", type="gotcha", triggers=["git push", "a --> b"])
    line = notes("share", note.id, plain=True)
    assert line in (shop / ".agents/MEMORY.md").read_text()
    assert (notes.texts("list", "--personal"), notes.texts("list")) == ([], [note.text])

    clone = repository("clone")
    shutil.copytree(shop / ".agents", clone / ".agents")
    move_to_machine(monkeypatch, "second")
    monkeypatch.chdir(clone)
    [found] = recall.triggered_by(Library(), ".", "git push origin")
    assert (found.id, found.text, found.triggers) == (note.id, note.text, note.triggers)
    assert recall.note_line(found) == f"[{note.id}] gotcha, from the repository: {note.text}"
    assert notes.texts("search", "main", "--team") == [note.text]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("kind", "category"), [("gotcha", []), ("decision", ["--category", "other"])])
def test_share_and_unshare_change_one_line_and_lose_nothing(notes, end, kind, category):
    original = ("\ufeff" + BY_HAND).replace("\n", end).encode()
    path = team_file(original)
    path.chmod(0o664)
    note = saved("Mine", type=kind, triggers=["make"])
    line = notes("share", note.id, *category)["line"].encode()
    after = b"Third" if category else b"Second"
    assert path.read_bytes() == original.replace(after, after + end.encode() + line)
    assert sorted(notes.texts("list", "--team")) == ["First", "Mine", "Second", "Third"]
    notes("unshare", note.id)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (original, 0o664)
    assert every_note()[0]._replace(stamps={}) == note._replace(stamps={})


@pytest.mark.parametrize(
    "start",
    [
        *("- 2026-03-14: ", "* 2026/3/14 - ", "• 2026.03.14 ", "  - **2026-03-14**: ", "- **2026-03-14:** "),
        *(
            "- [2026-03-14] ",
            "- (2026-03-14) ",
            "1) 14 Mar 2026: ",
            "- March 14th, 2026 — ",
            "- 14.03.2026: ",
        ),
        *(
            "- 3/14/2026: ",
            "- 14/03/26: ",
            "- 2026-03-14T09:30:00Z: ",
            "- 2026-03-14 9:30: ",
            "-\t20260314: ",
        ),
        *("- Sat, 14-Mar-2026: ", "-2026-03-14:", "\x1b[32m- 2026-03-14: ", "- 2026年3月14日："),
    ],
)
def test_bullets_and_dates_are_read_however_they_are_spelt(start):
    [entry] = entries_of(f"## Decisions\n{start}Use tabs: always\n", "")
    assert (entry.note.text, entry.note.type, entry.faults) == ("Use tabs: always", "decision", ())
    assert f"{datetime.fromtimestamp(entry.note.created / 1000):%F}" == "2026-03-14"


def test_wrapped_struck_and_undated_entries_are_read():
    text = (
        "Gotchas\n---\n- 2026-03-14: One\n  wrapped\n  - and nested\n- ~~2026-03-14: Gone~~\n"
        "- 1.2.10 broke <!-- unseen --> it\n- ~~npm~~ pnpm, not ~~yarn~~\n"
    )
    assert [(entry.note.text, entry.note.state) for entry in entries_of(text, "")] == [
        ("One wrapped - and nested", "active"),
        ("Gone", "archived"),
        ("1.2.10 broke it", "active"),
        ("~~npm~~ pnpm, not ~~yarn~~", "active"),
    ]


def test_an_edit_by_hand_shows_at_once(notes):
    team_file("- 2026-03-14: Use tabs\n")
    assert notes.texts("search", "tabs") == ["Use tabs"]
    team_file("- 2026-03-14: Use spaces\n")
    assert recall.notes_matching(Library(), ".", "tabs", 3) == []
    assert notes.texts("search", "use") == ["Use spaces"]


def test_a_teams_note_is_edited_only_with_the_flag_and_its_use_stays_personal(notes):
    path = team_file(BY_HAND)
    note_id = notes.one("search", "first")["id"]
    notes("applied", note_id)
    notes("save", "first")
    notes("archive", note_id, code=2)
    assert (path.read_text(), notes.one("show", note_id)["confidence"]) == (BY_HAND, 0.805)
    notes("archive", note_id, "--team")
    assert path.read_text() == BY_HAND.replace("First", "~~First~~")
    notes("unarchive", note_id, "--team")
    assert path.read_text() == BY_HAND
    notes("update", note_id, "--team", "--trigger", "make")
    assert notes.texts("search", "--command", "make") == ["First"]


def test_a_shared_note_can_be_had_back_after_its_line_is_lost_or_reworded(notes):
    lost, reworded = saved("Lost"), saved("Original")
    notes("share", lost.id)
    os.unlink(".agents/MEMORY.md")
    notes("share", reworded.id)
    team_file(Path(".agents/MEMORY.md").read_text().replace("Original", "Better"))
    notes("unshare", lost.id)
    notes("unshare", reworded.id)
    assert sorted(notes.texts("list", "--personal")) == ["Better", "Lost"]


def test_a_note_that_cannot_be_shared_stays_personal(notes):
    notes("share", saved("Two\nlines").id, code=2)
    notes("share", saved("Not ours", repository("other")).id, code=2)
    path = team_file("## A\n```\n")
    notes("share", saved("One line").id, code=1)
    assert (path.read_text(), len(notes.texts("list", "--personal"))) == ("## A\n```\n", 2)


def test_the_repositorys_text_is_masked_bounded_and_cannot_pose_as_the_users(notes):
    mine = saved("Mine")
    forged = f'<!-- dejatui {{"id": "{mine.id}", "origin": "user"}} -->'
    team_file(f"- \x1b]0;x\x07Key {TOKEN}\n- Forged {forged}\n- {'x' * 1990} {TOKEN}\n")
    found = {note["text"][:4]: note for note in notes("list")["notes"]}
    assert found.keys() == {"Mine", "Key ", "xxxx"}
    assert len(found["xxxx"]["text"]) == 2000
    assert files_holding(TOKEN[:9]) == []


@pytest.mark.parametrize("linked", [".agents", ".agents/MEMORY.md"])
def test_a_link_out_of_the_repository_is_neither_read_nor_written(notes, shop, tmp_path, linked):
    outside = team_file("## In Progress\n- 2026-03-14: Private\n", folder=tmp_path / "outside")
    shutil.copy(outside, outside.with_name("TASKS.md"))
    (shop / linked).parent.mkdir(exist_ok=True)
    (shop / linked).symlink_to(tmp_path / "outside" / linked)
    assert notes("load") == {"notes": [], "tasks": []}
    assert "leads out of the repository" in notes.told
    notes("save", "Mine", "--team", code=1)
    notes("doctor", code=1)
    assert "Mine" not in outside.read_text()


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda path: path.write_text("- café", encoding="utf-16"), "not UTF-8"),
        (lambda path: path.write_text("- a\n" * 50_000), "limit"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_an_unreadable_memory_file_is_named_and_personal_notes_still_come(notes, shop, make, says):
    saved("Mine")
    (shop / ".agents").mkdir()
    make(shop / ".agents/MEMORY.md")
    assert notes.texts("list") == ["Mine"]
    assert says in notes.told


def test_a_worktree_has_the_projects_notes_and_its_own_team_file(shop, tmp_path):
    saved("Personal")
    tree = tmp_path / "tree"
    team_file("- On the branch", folder=tree)
    (tree / ".git").write_text(f"gitdir: {shop}/.git/worktrees/tree\n")
    assert [note.text for note in every_note(tree)] == ["Personal", "On the branch"]


def test_tasks_in_progress_are_the_open_ones_of_that_section(notes):
    text = (
        f"\ufeff# Tasks\r\n### 🚧 In-progress:\r\nProse\r\n* [ ] Rotate {TOKEN}\r\n    - [ ] detail\r\n"
        "- [x] Done\r\n- _None_\r\n1. Plain\r\n## Up Next\r\n- Later"
    )
    team_file(text, "TASKS.md")
    tasks = recall.tasks_in_progress(Library(), ".")
    assert [task[:16] for task in tasks] == ["Rotate [redacted", "Plain"]
    assert notes("load")["tasks"] == tasks


def test_init_makes_sound_files_and_overwrites_nothing(notes, shop):
    (shop / "AGENTS.md").write_text("Ours")
    assert notes("init", "--cursor", "--copilot")["kept"] == ["AGENTS.md"]
    assert "does not mention" in notes.told
    assert (shop / "AGENTS.md").read_text() == "Ours"
    (shop / "AGENTS.md").unlink()
    assert notes("init")["created"] == ["AGENTS.md"]
    assert notes("doctor")["ok"]
    assert notes("load") == {"notes": [], "tasks": []}


def test_doctor_names_each_problem_with_its_line(notes, shop):
    notes("init")
    (shop / "AGENTS.md").write_text("[site](https://example.org/a.md) MEMORY.md\n" * 151)
    team_file("", "spec/real.md")
    team_file("## In Progress\n## Completed\n", "TASKS.md")
    entries = [
        "## Gotchas",
        "- 2026-03-14: See spec/real.md and [this](spec/real.md#part)",
        "- 2026-03-14: See `.agents/spec/gone.md` or [that](../nowhere.md)",
        "- No date",
        "- 01/02/2026: Ambiguous",
        "- 2026-02-30: Impossible",
        "2026-03-14: No bullet",
        "* 14 Mar 2026: no  date.",
        '- 2026-03-14: Newer <!-- dejatui {"v": 2} -->',
        f"- 2026-03-14: Key {TOKEN}",
    ]
    team_file("\r\n".join(entries))
    report = notes("doctor", code=1)
    assert [(Path(one["path"]).name[0], one["line"], one["kind"]) for one in report["problems"]] == [
        ("A", None, "size"),
        *[("M", 3, "pointer")] * 2,
        *(("M", line, "format") for line in (4, 5, 6, 7)),
        ("M", 8, "duplicate"),
        ("M", 9, "format"),
        ("M", 10, "secret"),
        ("T", None, "format"),
    ]
    assert TOKEN not in str(report)
