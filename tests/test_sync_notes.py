"""Personal notes, travelling with sync."""

import os

import pytest

from dejatui.index.library import Library
from dejatui.notes.lifecycle import record_applied, set_state, update_note
from dejatui.notes.notebook import Notebook, Selection
from dejatui.notes.refreshing import current_notebook, is_behind
from dejatui.sync import batches
from tests import history
from tests.history import claude
from tests.machines import SECRET, batches_in, checkout, folder, machines, rewrite
from tests.noting import every_note, files_holding, made_from, saved, setting, team_file
from tests.test_sync_ssh import ssh, sync

__all__ = ["folder", "machines", "ssh"]


def notes_of(machine):
    machine()
    return Notebook(Library(), None).notes(Selection(None, retired=True))


def test_only_new_notes_are_written_and_edits_on_two_machines_both_hold(machines, folder):
    laptop, server, _ = machines
    note = saved("Drain the queue", "/work/api", triggers=["restart"])
    assert [laptop.export(folder).notes for _ in range(2)] == [1, 0]
    assert [server.take(folder).notes for _ in range(2)] == [1, 0]
    assert (notes_of(server), server.export(folder).notes) == ([note], 0)
    record_applied(Library(), "/work/api", note.id, "success")
    laptop()
    update_note(Library(), "/work/api", note.id, type="gotcha")
    assert [one.export(folder).notes for one in (laptop, server)] == [1, 1]
    assert [one.take(folder).notes for one in (laptop, server)] == [1, 1]
    [ours] = notes_of(laptop)
    assert (ours.type, len(ours.uses), notes_of(server)) == ("gotcha", 1, [ours])
    assert [one.export(folder).notes for one in (laptop, server)] == [0, 0]


def test_notes_go_both_ways_over_ssh_and_only_once(machines, ssh):
    laptop, server, _ = machines
    near = saved("Near", everywhere=True)
    server()
    saved("Far", everywhere=True)
    laptop()
    done = history.dejatui("sync", "ssh", "devbox", "--both")
    assert done.stdout == "Sent 1 note to devbox.\nReceived 1 note from devbox.\n"
    set_state(Library(), ".", near.id, "invalidated")
    assert [received.notes for received in sync()] == [1, 0]
    assert notes_of(server) == notes_of(laptop)


@pytest.mark.parametrize("cloned", ["before", "after"])
def test_a_note_finds_its_checkout_by_remote_even_through_a_machine_that_has_none(machines, tmp_path, cloned):
    laptop, server, desktop = machines
    theirs = checkout(laptop.home / "shop", "https://example.com/acme/shop.git")
    saved("Drain the queue", theirs)
    laptop.export(tmp_path / "first")
    os.rename(theirs, theirs + "-out-of-reach")
    server.take(tmp_path / "first")
    server.export(tmp_path / "second")
    if cloned == "after":
        desktop.take(tmp_path / "second")
    desktop()
    ours = checkout(desktop.home / "code/store", "git@example.com:acme/shop")
    claude("ours", "hello", cwd=ours)
    desktop.take(tmp_path / "second")
    assert [(note.text, note.project) for note in every_note(ours)] == [("Drain the queue", ours)]
    assert desktop.export(tmp_path / "second").notes == 0


def test_a_note_finds_a_later_clone_without_another_import(machines, folder):
    laptop, server, _ = machines
    theirs = checkout(laptop.home / "shop", "https://example.com/acme/shop.git")
    saved("Drain the queue", theirs)
    laptop.export(folder)
    os.rename(theirs, theirs + "-out-of-reach")
    server.take(folder)
    other = checkout(server.home / "shop", "git@example.com:acme/other")
    ours = checkout(server.home / "store", "git@example.com:acme/shop")
    for place, projects in ((other, []), (ours, [ours])):
        notebook = current_notebook(Library(), place)
        assert [note.project for note in notebook.notes(notebook.here)] == projects
    assert not is_behind(notebook)
    assert server.export(folder).notes == 0


def test_the_table_of_projects_applies_to_notes(machines, folder):
    laptop, server, _ = machines
    saved("Drain the queue", "/Users/sam/code/shop")
    laptop.export(folder)
    server()
    setting("config.toml", '[sync.projects]\n"/Users/sam/code" = "/srv"')
    server.take(folder)
    assert [note.project for note in notes_of(server)] == ["/srv/shop"]


def test_excluded_projects_secrets_and_the_teams_file_do_not_travel(machines, folder):
    laptop, server, _ = machines
    setting("config.toml", "redact = false")
    team_file("## Gotchas\n- 2026-01-01: Teamword", folder=checkout(laptop.home / "shop", "example.com:a/b"))
    for text, project in (
        ("Unsent", "/work/private"),
        ("Untaken", "/work/api"),
        (SECRET, laptop.home / "shop"),
    ):
        saved(text, project)
    setting("exclude", "/work/private\n")
    assert laptop.export(folder, full=True).notes == 2
    assert [one for one in ("Unsent", "Teamword", SECRET) if one in batches_in(folder)[0].read_text()] == []
    server()
    setting("exclude", "/work/api\n")
    received = server.take(folder)
    assert (received.notes, received.notes_withheld, files_holding("Untaken")) == (1, 1, [])


def test_a_deleted_note_stays_away_from_its_machine_and_its_backup_but_is_not_deleted_elsewhere(
    machines, folder, monkeypatch
):
    monkeypatch.setattr(batches, "BATCH_BYTES", 200)
    laptop, server, restored = machines
    claude("one", "hello")
    gone, kept = made_from("one", "Goneword"), saved("Kept", everywhere=True)
    laptop.export(folder)
    server.take(folder)
    laptop.forget("one")
    laptop.unforget("one")
    laptop.export(folder, full=True)
    for machine in machines:
        machine.take(folder)
    assert notes_of(laptop) == notes_of(restored) == [kept]
    assert set(map(repr, notes_of(server))) == {repr(gone), repr(kept)}


@pytest.mark.parametrize("change", [{"v": 2}, {"text": 7}, {"remote": ["x"]}, {"id": "../x"}])
def test_a_batch_with_a_wrong_note_is_refused_whole(machines, folder, change):
    laptop, server, _ = machines
    saved("One", everywhere=True)
    saved("Two", everywhere=True)
    laptop.export(folder)
    rewrite(batches_in(folder)[0], lambda records: records[-1].update(change))
    assert (len(server.take(folder).refused), notes_of(server)) == (1, [])
