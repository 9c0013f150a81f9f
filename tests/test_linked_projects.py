"""A project is one project, whether it was opened by its real path or through a link."""

from pathlib import Path

import pytest

from dejatui.blame.timeline import resolve
from dejatui.config import folders
from dejatui.index.exclusions import add_exclusion
from dejatui.index.library import Library
from dejatui.index.projects import project_path
from dejatui.notes.recall import opening_notes
from dejatui.notes.saving import remember_for_agent
from tests.history import call, claude, dejatui_json, indexed, result


@pytest.fixture(params=["repository", "plain folder"])
def paths(request, home):
    real = home / "disk/app"
    (real / (".git" if request.param == "repository" else "src")).mkdir(parents=True)
    (home / "code").symlink_to("disk")
    both = str(real), str(home / "code/app")
    for name, cwd in zip(("real", "linked"), both, strict=True):
        edit = call("e", "Edit", file_path=f"{cwd}/a.py", old_string="old", new_string=name)
        claude(name, "change it", edit, result("e", "ok"), cwd=cwd)
    return both


def test_sessions_and_edits_are_found_by_either_path(paths):
    library = indexed()
    for path in paths:
        assert len(dejatui_json("last", "--project", path)["sessions"]) == 2
        assert len(resolve(library, f"{path}/a.py").events) == 2
    assert len(resolve(library, "a.py").events) == 2


def test_a_note_saved_through_the_link_is_recalled_by_the_real_path(paths):
    note, _ = remember_for_agent(indexed(), paths[1], "Kafka consumers rebalance slowly")
    assert [one.id for one in opening_notes(Library(), paths[0], 3)] == [note.id]


@pytest.mark.parametrize("spelling", [0, 1])
def test_excluding_either_path_hides_the_whole_project(paths, spelling):
    indexed()
    add_exclusion(folders(), paths[spelling])
    assert dejatui_json("last")["sessions"] == []


def test_a_linked_home_that_is_a_repository_is_no_project(home, monkeypatch):
    (home / "disk/.git").mkdir(parents=True)
    (home / "disk/scratch").mkdir()
    (home / "me").symlink_to("disk")
    monkeypatch.setenv("HOME", str(home / "me"))
    assert Path(project_path(str(home / "me/scratch"))) == home / "disk/scratch"


def test_excluding_a_links_name_hides_a_session_in_a_folder_under_it(home):
    for inner in (".git", "src"):
        (home / "disk/x1" / inner).mkdir(parents=True)
    (home / "client").symlink_to("disk/x1")
    claude("one", "hello", cwd=str(home / "client/src"))
    add_exclusion(folders(), "client")
    assert indexed().catalog.stored() == []
