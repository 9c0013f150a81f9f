"""MEMORY.md in a merge or as people really write it, and notes in odd places."""

import json
import os
import sqlite3
from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.notes.note import Note
from dejatui.index.notes.store import notes_lock
from dejatui.index.notes.waiting import writing_waiting_notes
from dejatui.notes import backup, recall
from dejatui.notes.forgetting import delete_notes
from dejatui.notes.memory_file import entries_of
from dejatui.recall.everyday import says_little
from tests import noting
from tests.noting import TOKEN, every_note, files_holding, repository, saved, setting, team_file

shop, notes = noting.shop, noting.notes

IN_CONFLICT = """\
## Decisions
<<<<<<< HEAD
=======
- 2026-03-14: Theirs
>>>>>>> main
- Undated, and after it
"""


def read(text):
    return [(entry.note.text, entry.note.type) for entry in entries_of(text, "")]


def test_a_merge_conflict_is_read_past_reported_and_not_written_into(notes):
    path = team_file(IN_CONFLICT)
    assert read(IN_CONFLICT) == [("Theirs", "decision"), ("Undated, and after it", "decision")]
    assert ".agents/MEMORY.md:2: a merge conflict" in notes("doctor", code=1, plain=True)
    notes("save", "--team", "Ours", code=1)
    assert "merge conflict at line 2" in notes.told
    notes("archive", "--team", every_note()[0].id, code=1)
    assert path.read_text() == IN_CONFLICT


@pytest.mark.parametrize(
    "text, entries",
    [
        ("## Decisions\n### Database\n- 2026-03-14: A\n", [("A", "decision")]),
        ("## Decisions\n### Pitfalls\n- 2026-03-14: A\n", [("A", "gotcha")]),
        ("## Decisions\n#backend\n- 2026-03-14: A\n", [("A", "decision")]),
        ("##Decisions\n- [x] 2026-03-14: A\n", [("A", "decision")]),
        ("## Contents\n- [Gotchas](#gotchas)\n## Gotchas\n- (none yet)\n- _TBD_\n", []),
        ("- 2026-03-14: A\nprose under it\n", [("A", "pattern")]),
    ],
)
def test_what_people_write_around_entries(text, entries):
    assert read(text) == entries


def test_an_entry_that_an_editor_wrapped_keeps_its_end():
    start = "Run the migrations against the production database by hand"
    assert read(f"- 2026-03-14: {start}\nonly after a backup\n")[0][0] == f"{start} only after a backup"
    assert read(f"- 2026-03-14: {start}\nProse under it.\n")[0][0] == start


def test_sharing_into_a_plain_list_hides_none_of_it(notes):
    path = team_file("# Memory\n\n- Use pnpm\n\nThe end.\n")
    notes("share", saved("Drain first").id, "--category", "Queues", code=1)
    notes("save", "--team", "--type", "Gotcha", "Mind the cache")
    assert read(path.read_text()) == [("Use pnpm", "pattern"), ("Mind the cache", "gotcha")]


def test_an_entry_that_cannot_be_struck_out_is_not_said_to_be_archived(notes):
    path = team_file("- 2026-03-14: a~~b\n")
    notes("archive", "--team", every_note()[0].id, code=1)
    assert path.read_text() == "- 2026-03-14: a~~b\n"


def test_an_entry_too_long_for_a_note_is_not_cut_by_unsharing(notes):
    text = f"- 2026-03-14: {'word ' * 500}end\n"
    path = team_file(text)
    notes("unshare", every_note()[0].id, code=2)
    assert path.read_text() == text


@pytest.mark.parametrize("redact", ["true", "false"])
def test_a_secret_in_the_repositorys_path_is_not_stored_and_hides_no_note(notes, monkeypatch, redact):
    setting("config.toml", f"redact = {redact}\n")
    monkeypatch.chdir(repository(f"work-{TOKEN}"))
    notes("save", "Mine")
    team_file("- 2026-03-14: Ours\n")
    for _ in ("from the file", "from its copy"):
        assert sorted(note.text for note in every_note()) == ["Mine", "Ours"]
        notes("list")
    notes("export", "--out", "notes.jsonl")
    assert TOKEN not in Path("notes.jsonl").read_text()
    assert files_holding(TOKEN) == []


def test_words_that_say_little_make_no_match_alone():
    def matching(prompt):
        return [note.text for note in recall.notes_matching(Library(), ".", prompt, 3, says_little)]

    saved("Run the tests before you commit")
    saved("Run the kafka tests alone")
    assert matching("run the tests and commit") == matching("commit") == []
    assert matching("run the kafka tests") == ["Run the kafka tests alone"]
    saved("迁移失败后不要继续部署")
    assert matching("继续") == []
    assert matching("迁移失败") == ["迁移失败后不要继续部署"]


def test_the_question_after_a_long_paste_finds_its_note():
    note = saved("Kafka consumers rebalance slowly")
    paste = " ".join(f"frame{number}" for number in range(2000))
    assert recall.notes_matching(Library(), ".", f"{paste} why do kafka consumers rebalance?", 3) == [note]


def test_a_huge_or_too_deep_heading_is_prose():
    text = f"## Decisions\n## {'x' * 2000}\n####### Gotchas\n- 2026-03-14: A\n"
    assert read(text) == [("A", "decision")]


def test_dejas_file_is_given_up_on_if_it_is_junk(notes, monkeypatch):
    Path("deja.jsonl").write_text("x\n" * 20_000)
    monkeypatch.setenv("DEJA_NOTES_FILE", os.path.abspath("deja.jsonl"))
    assert notes.texts("list") == []
    assert "over 10,000 lines that are not notes" in notes.told


def test_dejas_note_keeps_its_id_however_an_editor_spells_accents_and_spaces(monkeypatch):
    monkeypatch.setenv("DEJA_NOTES_FILE", os.path.abspath("deja.jsonl"))
    ids = set()
    for text in ("caf\u00e9 rules", "cafe\u0301\u00a0rules"):
        Path("deja.jsonl").write_text(json.dumps({"ts": "2026-03-14T08:00:00Z", "text": text}))
        ids.add(every_note()[0].id)
    assert len(ids) == 1


def test_an_export_with_junk_in_it_is_read_no_further(notes, monkeypatch):
    notes("export", "--out", "notes.jsonl")
    with open("notes.jsonl", "a") as file:
        file.write("{}\n" * 1000)
    parsed = []
    monkeypatch.setattr(backup, "embedded_record", lambda line: parsed.append(line) or json.loads(line))
    notes("restore", "notes.jsonl", code=1)
    assert len(parsed) == 2


def test_an_export_is_private_whatever_it_replaces(notes):
    Path("notes.jsonl").touch(0o644)
    notes("export", "--out", "notes.jsonl")
    assert os.stat("notes.jsonl").st_mode & 0o777 == 0o600


def test_notes_are_recalled_in_a_project_that_was_opened_through_a_link(shop):
    note = saved("Kafka consumers rebalance slowly")
    (link := shop.with_name("link")).symlink_to(shop)
    assert recall.opening_notes(Library(), str(link), 3) == [note]


def test_waiting_notes_are_read_while_the_archive_has_no_room_for_them(notes, monkeypatch):
    def full(_):
        raise sqlite3.OperationalError("database or disk is full")

    with notes_lock(folders()), writing_waiting_notes(folders()) as table:
        table.add([Note("0" * 12, "Kafka is slow", "gotcha", "", "user", 1)])
    monkeypatch.setattr(archive, "open_for_writing", full)
    assert notes.texts("search", "kafka") == ["Kafka is slow"]


def test_a_month_that_matches_only_when_folded_is_read():
    [entry] = entries_of("- 3 \u017fep 2025: Kafka is slow\n", "")
    assert (entry.note.text, entry.faults) == ("Kafka is slow", ())


def test_the_common_ancestor_in_a_conflict_is_neither_side():
    text = IN_CONFLICT.replace("=======", "- 2026-03-14: Ours\n||||||| base\n- 2026-03-01: Old\n=======")
    assert [words for words, _ in read(text)] == ["Ours", "Theirs", "Undated, and after it"]


def test_a_note_unshared_in_another_clone_belongs_to_that_clone(notes, monkeypatch):
    note = saved("Drain the queue", team=True)
    clone = repository("clone")
    team_file(Path(".agents/MEMORY.md").read_text(), folder=clone)
    monkeypatch.chdir(clone)
    notes("unshare", note.id)
    assert notes.texts("list", "--personal") == ["Drain the queue"]


def test_an_entry_whose_personal_record_was_deleted_survives_unsharing(notes):
    note = saved("Drain the queue", team=True, triggers=["restart"])
    delete_notes(Library(), [note.id])
    notes("applied", note.id, code=2)
    back = notes.one("unshare", note.id)
    assert notes("list", "--personal")["notes"] == [back]
    assert (back["text"], back["triggers"]) == ("Drain the queue", ["restart"])
