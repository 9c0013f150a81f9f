"""Matching imported sessions to the checkouts on this machine."""

import json
import shutil

import pytest

from dejatui.blame.timeline import diffs_of, file_at
from dejatui.index.exchange.remotes import remotes_of
from tests.history import append, claude, codex, found, indexed
from tests.machines import SECRET, batches_in, checkout, edit, everything, folder, machines

__all__ = ["folder", "machines"]


def assert_found_from(ours, theirs):
    library = indexed()
    session = library.catalog.find("theirs")
    assert (session.project_path, session.cwd) == (ours, theirs)
    assert "theirs" in found(f"project:{ours}")
    assert diffs_of(library, file_at(library, f"{ours}/src/a.py").events) == ["-old\n+new"]


@pytest.mark.parametrize("cloned", ["before", "after"])
def test_projects_are_matched_by_their_git_remote(machines, folder, cloned):
    laptop, server, _ = machines
    theirs = checkout(laptop.home / "shop", f"https://me:{SECRET}@example.com/Acme/shop.git")
    claude("theirs", "fix it", edit(f"{theirs}/src/a.py"), cwd=f"{theirs}/src")
    laptop.export(folder)
    assert "example.com" not in batches_in(folder)[0].read_text()
    if cloned == "after":
        server.take(folder)
    server()
    ours = checkout(server.home / "code/store", "git@example.com:acme/shop")
    claude("ours", "hello", cwd=ours)
    claude("namesake", "hello", cwd=checkout(server.home / "shop", "git@example.com:other/shop"))
    if cloned == "before":
        server.take(folder)
    assert_found_from(ours, f"{theirs}/src")


def test_another_repository_at_the_same_path_is_another_project(machines, folder, tmp_path):
    laptop, server, _ = machines
    workspace = checkout(tmp_path / "workspace", "example.com:acme/shop")
    claude("theirs", "fix it", edit(f"{workspace}/a.py"), cwd=workspace)
    laptop.export(folder)
    shutil.rmtree(workspace)
    checkout(tmp_path / "workspace", "example.com:acme/blog")
    server.take(folder)
    assert (found(f"project:{workspace}"), file_at(indexed(), f"{workspace}/a.py").events) == ([], [])
    assert found("project:imported:workspace") == ["theirs"]


def test_projects_follow_the_table_in_the_settings_whenever_it_changes(machines, folder, tmp_path):
    laptop, server, desktop = machines
    claude("theirs", "fix it", edit("C:\\code\\shop\\src\\a.py"), cwd="C:\\code\\shop")
    laptop.export(folder)
    server.take(folder)
    for ours in ("first", "second"):
        (server.ours / "config.toml").write_text(f"[sync.projects]\n'C:\\code' = '~/{ours}'\n")
        assert_found_from(str(server.home / ours / "shop"), "C:\\code\\shop")
    server.export(tmp_path / "onward")
    desktop.take(tmp_path / "onward")
    assert everything(desktop.library) == everything(laptop.library)


def test_each_file_of_an_imported_patch_has_its_own_diff(machines, folder):
    laptop, server, _ = machines
    patch = "*** Begin Patch\n*** Update File: a.py\n-old\n+new\n*** Update File: b.py\n-x\n+y\n*** End Patch"
    path = codex("one", "fix it", cwd="/Users/a/shop")
    for payload in (
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": patch},
        {
            "type": "custom_tool_call_output",
            "call_id": "c",
            "output": "Success. Updated the following files:",
        },
    ):
        append(path, json.dumps({"type": "response_item", "payload": payload}) + "\n")
    laptop.export(folder)
    (server.ours / "config.toml").write_text("[sync.projects]\n'/Users/a' = '/home/b'\n")
    server.take(folder)
    assert diffs_of(indexed(), file_at(indexed(), "/home/b/shop/b.py").events) == ["-x\n+y"]


def test_one_remote_has_one_hash_however_it_is_spelt(tmp_path):
    same = (
        "ssh://git@host.io:22/a/b.git",
        "host.io:a/b/",
        "https://u:p@HOST.io/a/b",
        '"git@host.io:/a/b.git"',
    )
    hashes = [
        remotes_of(checkout(tmp_path / str(at), one)) for at, one in enumerate((*same, "host.io:a/c", "../b"))
    ]
    assert hashes[:4] == [hashes[0]] * 4
    assert (len(hashes[0]), hashes[4] == hashes[0], hashes[5]) == (1, False, [])
