import os
import sys
from pathlib import Path

import pytest

from dejatui.config import folders
from dejatui.health import diagnose
from dejatui.index.archive import archive_path
from tests import history
from tests.history import append, claude, codex, dejatui, dejatui_json, lines


def states():
    report = dejatui_json("doctor")
    return {store["name"]: store["state"] for store in report["stores"]} | {"index": report["index"]["state"]}


def everything(folder):
    return {
        path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if "-shm" not in path.name
    }


def test_doctor_names_each_state_and_changes_nothing(home, tmp_path):
    path = claude("one", "hello")
    (home / ".codex/sessions").mkdir(parents=True)
    before = everything(tmp_path)
    assert (
        states().items()
        >= {"claude": "ok", "codex": "empty", "gemini": "missing", "index": "missing"}.items()
    )
    assert everything(tmp_path) == before
    dejatui("index")
    assert states()["index"] == "ok"
    append(path, lines("more"))
    history.write(".codex/sessions/rollout-new.jsonl", '{"a format": "of the future"}\n')
    before = everything(tmp_path)
    assert states().items() >= {"codex": "parsed-zero", "index": "stale"}.items()
    assert everything(tmp_path) == before
    assert "the agent's format may have changed" in dejatui("doctor").stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data/archive.db", b"junk" * 2000, "is damaged"),
        ("config.toml", b"\nredact = ", "line 2"),
        ("tombstones", b"?", "line 1"),
    ],
)
def test_doctor_reports_our_own_broken_files_and_still_exits_0(name, content, message):
    claude("one", "hello")
    os.makedirs(os.path.dirname(archive_path(folders())))
    Path(folders().settings, name).write_bytes(content)
    report = dejatui_json("doctor")
    assert (report["stores"][0]["state"], message in report["index"]["problems"][0]["problem"]) == (
        "ok",
        True,
    )


def test_sources_counts_sessions_skipped_lines_and_redactions():
    path = claude("one", "DB_PASSWORD=" + "tulip42")
    append(path, "{broken\n" + lines("after"))
    codex("two", "hello")
    store = next(one for one in dejatui_json("sources")["stores"] if one["name"] == "claude")
    figures = {key: store[key] for key in ("files", "bytes", "sessions", "skipped", "redactions")}
    assert figures == {"files": 1, "bytes": path.stat().st_size, "sessions": 1, "skipped": 1, "redactions": 1}
    assert "~/.claude/projects" in dejatui("sources").stdout
    assert "1 line could not be read" in dejatui("doctor").stdout


def test_more_roots_can_be_listed_in_the_config(home):
    history.write("backup/p/old.jsonl", lines("hello"))
    config = Path(folders().settings, "config.toml")
    config.parent.mkdir()
    config.write_text('[roots]\nclaude = ["~/backup"]')
    assert [one["session_id"] for one in dejatui_json("last")["sessions"]] == ["old"]
    config.write_text('[roots]\ncluade = ["~/backup"]')
    assert "line 2: no agent is called cluade" in dejatui("last").stderr


_PLUGIN = """
from dejatui.config import home_path
from dejatui.sources.claude import READER as CLAUDE

READER = CLAUDE._replace(harness="acme", label="Acme", roots=lambda: [home_path(".acme")])
CRASHING = CLAUDE._replace(harness="crashing", label="Crashing", roots=lambda: 1 / 0)
"""


def test_another_package_can_add_a_reader_and_a_broken_one_stops_nothing(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "acme-1.dist-info").mkdir(parents=True)
    (site / "acme_history.py").write_text(_PLUGIN)
    points = "[dejatui.readers]\nacme = acme_history:READER\nb = nowhere:READER\nc = acme_history:CRASHING\n"
    (site / "acme-1.dist-info/entry_points.txt").write_text(points + "\n[console_scripts]\nx = y:z\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), *sys.path]))
    history.write(".acme/one.jsonl", lines("hello"))
    assert [one["harness"] for one in dejatui_json("search", "hello agent:acme")["hits"]] == ["acme"]
    assert dejatui("last").stderr.splitlines() == [
        "Could not read nowhere:READER: loading this reader failed with ModuleNotFoundError.",
        "Could not read Crashing: its reader failed with ZeroDivisionError.",
    ]
    assert states()["crashing"] == "unreadable"

    monkeypatch.delenv("PYTHONPATH")
    assert [one["archived"] for one in dejatui_json("last")["sessions"]] == [False]
    (Path.home() / ".acme/one.jsonl").unlink()
    assert [one["archived"] for one in dejatui_json("last")["sessions"]] == [True]


@pytest.mark.parametrize("pattern", ["*.pos", "vocabulary"])
def test_doctor_finds_damage_inside_the_term_index_and_its_remedy_works(pattern):
    claude("one", "some precious words " * 50)
    history.indexed()
    [path] = Path(folders().cache).glob(f"terms-1/{pattern}")
    content = bytearray(path.read_bytes())
    content[-5 if pattern == "vocabulary" else 0] = 0
    path.write_bytes(content)
    assert diagnose(folders())[1].findings[0].remedy == "Run `dejatui index --rebuild`."
    history.indexed(rebuild=True)
    assert diagnose(folders())[1].state == "ok"


def test_each_host_on_a_network_home_has_its_own_archive_and_doctor_says_so(monkeypatch):
    monkeypatch.setattr("dejatui.config._is_on_network", lambda _: True)
    claude("one", "hello")
    history.indexed()
    health = diagnose(folders())[1]
    assert health.path.endswith(f"/hosts/{os.uname().nodename}/archive.db")
    assert "each host keeps an archive" in health.findings[0].problem
