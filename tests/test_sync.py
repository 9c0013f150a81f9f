"""Sync through a folder: what arrives, what does not, and what becomes of it."""

import os
import shutil

import pytest

from benchmarks.indexing import secrets_kept
from dejatui.forget import selectors
from dejatui.forget.undo import forgotten_sessions, plan_unforget
from dejatui.index.writing import marks
from dejatui.leaks.listing import leaks
from dejatui.resume import plan_resume
from dejatui.search.completion import completion_of
from dejatui.sync.machine import usable_name
from tests import history
from tests.history import agent, append, claude, codex, found, indexed, lines, ran, texts
from tests.machines import SECRET, batches_in, edit, everything, folder, machines, records_in

__all__ = ["folder", "machines"]


def rich_history():
    usage = {"usage": {"input_tokens": 7, "output_tokens": 3}, "model": "opus", "id": "m1"}
    reply = agent("the queue is slow")
    reply["message"] |= usage
    claude("boss", f"use {SECRET}", reply, ran("make", "boom", failed=True), edit("/work/api/a.py"))
    claude("agent-1", history.user("look around") | {"isSidechain": True}, folder="project/boss/subagents")
    rewound = codex("rewound", "kept", "dropped")
    append(rewound, history.codex_event("thread_rolled_back", num_turns=1) + history.codex_prompts("instead"))


def test_an_import_keeps_everything_through_a_relay_and_a_rebuild(machines, folder, tmp_path):
    laptop, server, desktop = machines
    rich_history()
    original = everything(laptop.library)
    laptop.export(folder)
    server.take(folder)
    server.export(tmp_path / "onward")
    desktop.take(tmp_path / "onward")
    library = indexed(rebuild=True)
    assert everything(library) == original
    boss = library.catalog.find("boss")
    assert (boss.machine, boss.project, boss.cwd) == ("laptop", "imported:api", "/work/api")
    assert library.catalog.tokens(boss)["opus"].input == 7
    assert len(library.catalog.subagents(boss)) == 1
    assert (found("dropped", "exact"), found("dropped is:withdrawn")) == ([], ["rewound"])
    assert [(leak.context.before, len(leak.places)) for leak in leaks(library)] == [("use ", 1)]
    assert plan_resume(library, boss).launch is None
    ours = (folder, *folder.iterdir(), *(desktop.ours / "data").iterdir(), *(laptop.ours / "data").iterdir())
    assert {oct(path.stat().st_mode)[-3:] for path in ours} == {"700", "600"}


def test_what_the_agents_themselves_wrote_arrives_unchanged(machines, folder, samples):
    laptop, server, _ = machines
    for store in (".codex", ".gemini"):
        shutil.copytree(samples / "home" / store, laptop.home / store)
    laptop.export(folder)
    assert not server.take(folder).refused
    assert everything(server.library) == everything(laptop.library)


def test_absurd_values_in_one_transcript_do_not_spoil_its_batch(machines, folder):
    laptop, server, _ = machines
    reply = agent("hello")
    reply["message"] |= {"usage": {"input_tokens": 2**62 + 1}, "model": "m" * 50_000, "id": "m1"}
    claude("odd", "hi", reply, cwd="/" + "d" * 50_000)
    laptop.export(folder)
    assert server.take(folder).refused == []
    assert everything(server.library) == everything(laptop.library)


def test_an_import_that_steps_aside_for_another_writer_goes_on_afterwards(machines, folder, monkeypatch):
    laptop, server, _ = machines
    rich_history()
    laptop.export(folder)
    monkeypatch.setattr("dejatui.index.writing.writer.SHORTEST_TURN_SECONDS", -1)
    monkeypatch.setattr("dejatui.index.lock.WriterLock.is_awaited", lambda _: True)
    assert server.take(folder).sessions == 3
    assert everything(server.library) == everything(laptop.library)


def test_only_what_is_new_is_written_and_nothing_returns_to_its_origin(machines, folder):
    laptop, server, _ = machines
    path = claude("one", "first", agent("second"))
    assert laptop.export(folder) == (1, 2, 0)
    indexed(rebuild=True)
    assert laptop.export(folder) == (0, 0, 0)
    append(path, lines("third", day=-30))
    assert laptop.export(folder) == (1, 1, 0)
    assert [one["text"] for one in records_in(batches_in(folder)[-1]) if "text" in one] == ["third"]
    assert (server.take(folder).messages, server.take(folder).messages) == (3, 0)
    assert server.export(folder) == (0, 0, 0)
    server.export(folder, full=True)
    assert laptop.take(folder).sessions == 0
    assert laptop.held() == {"one": (None, ["first", "second", "third"])}


def test_a_deleted_batch_is_waited_for_and_then_written_again(machines, folder):
    laptop, server, _ = machines
    path = claude("one", "first")
    laptop.export(folder)
    append(path, lines("second"))
    laptop.export(folder)
    batches_in(folder)[0].unlink()
    assert (server.take(folder).waiting, server.held()) == (1, {})
    laptop.export(folder)
    assert (server.take(folder).waiting, server.held()) == (0, {"one": ("laptop", ["first", "second"])})


def test_from_and_project_filters_tell_imports_from_our_own(machines, folder):
    laptop, server, _ = machines
    claude("theirs", "needle")
    laptop.export(folder)
    server.take(folder)
    claude("ours", "needle")
    expected = {
        "from:LAPTOP": ["theirs"],
        "from:local": ["ours"],
        "!from:laptop": ["ours"],
        "from:local from:laptop": ["ours", "theirs"],
        "project:api": ["ours", "theirs"],
        "project:imported:api": ["theirs"],
        "project:port": [],
    }
    assert {query: sorted(found(f"needle {query}")) for query in expected} == expected
    assert completion_of(indexed(), "from:la").text == "from:laptop"
    assert [one.session.session_id for one in selectors.by_project(indexed(), "imported:api").entries] == [
        "theirs"
    ]


@pytest.mark.parametrize(
    "given, name", [("Al's \x1b[1mMac", "Al-s-1mMac"), ("LOCAL", "LOCAL-host"), ("..", "unnamed")]
)
def test_a_machines_name_is_plain_and_never_local(given, name):
    assert usable_name(given) == name


@pytest.mark.parametrize("config", ["redact = false\n", "[redaction.patterns]\nbadge = 'acme-[0-9]+'\n"])
def test_batches_are_masked_whatever_the_store_holds(machines, folder, config):
    laptop, *_ = machines
    (laptop.ours / "config.toml").write_text(config * config.startswith("redact "))
    claude("one", f"{SECRET} acme-123", {"type": "ai-title", "aiTitle": f"{SECRET} acme-123"})
    indexed()
    (laptop.ours / "config.toml").write_text(config)
    laptop.export(folder)
    written = batches_in(folder)[0].read_text()
    assert SECRET not in written
    assert ("acme-123" in written) == ("badge" not in config)


def test_forgotten_and_excluded_sessions_are_neither_sent_nor_taken_in(machines, folder):
    laptop, server, _ = machines
    for name in ("alpha", "beta", "gamma", "delta"):
        claude(name, f"{name}word", cwd=f"/work/{name}")
    laptop.forget("alpha")
    (laptop.ours / "exclude").write_text("beta\n")
    assert laptop.export(folder).sessions == 2
    (server.ours / "exclude").write_text("gamma\nport\n")
    assert (server.take(folder).withheld, list(server.held())) == (1, ["delta"])
    (server.ours / "exclude").write_text("imported:del*\n")
    server.take(folder)
    assert list(server.held()) == ["gamma"]


def test_a_forget_stays_on_its_machine_and_says_where_copies_remain(machines, folder):
    laptop, server, _ = machines
    claude("one", "zqhidden", cwd="/work/zqproject")
    laptop.export(folder)
    server.take(folder)
    assert f"A forget does not travel. Copies remain at: {folder}" in laptop.forget("one").notes
    laptop.export(folder, full=True)
    server.take(folder)
    assert list(server.held()) == ["one"]

    [entry] = server.forget("one").entries
    assert (entry.only_copy, entry.copies) == (False, (str(folder), "its origin laptop"))
    assert (server.take(folder).withheld, server.held()) == (1, {})
    assert not secrets_kept(server.ours, ["zqhidden", "zqproject"])
    assert plan_unforget(indexed(), forgotten_sessions(indexed()))[0].awaits_import
    server.unforget("one")
    server.take(folder)
    assert server.held() == {"one": ("laptop", ["zqhidden"])}


@pytest.mark.parametrize("transcripts", ["still there", "already indexed", "come back"])
def test_a_full_export_restores_pins_titles_and_tombstones(machines, folder, transcripts):
    laptop, restored, _ = machines
    rich_history()
    claude("gone", "regret")
    laptop.export(folder)
    library = laptop.library
    marks.pin(library, library.catalog.find("boss"), True)
    marks.rename(library, library.catalog.find("boss"), "My name")
    laptop.forget("gone")
    laptop.export(folder, full=True)
    original = {key: kept[:4] for key, kept in everything(laptop.library).items()}

    if transcripts != "come back":
        shutil.copytree(laptop.home, restored.home, dirs_exist_ok=True)
    if transcripts == "already indexed":
        next(restored.home.rglob("gone.jsonl")).unlink()
        restored.held()
    assert restored.take(folder).tombstones == 1
    assert {key: kept[:4] for key, kept in everything(restored.library).items()} == original
    shutil.copytree(laptop.home, restored.home, dirs_exist_ok=True)
    assert {key: kept[:4] for key, kept in everything(restored.library).items()} == original
    assert {(one.machine, one.project) for one in indexed().catalog.stored()} == {
        (None, "api"),
        (None, "web"),
    }
    assert found("name", "exact") == ["boss"]

    restored.unforget("gone")
    restored.take(folder)
    assert restored.held()["gone"] == (None, ["regret"])


def test_an_unforget_on_the_origin_lifts_its_restored_tombstone(machines, folder):
    laptop, server, _ = machines
    claude("one", "back again")
    laptop.forget("one")
    laptop.export(folder, full=True)
    assert server.take(folder).tombstones == 1
    laptop.unforget("one")
    laptop.export(folder)
    server.take(folder)
    assert server.held() == {"one": ("laptop", ["back again"])}


def test_the_later_pin_or_name_wins_but_never_on_the_origin(machines, folder):
    laptop, server, desktop = machines
    claude("one", "hello")
    laptop.export(folder)
    server.take(folder)
    marks.rename(library := server.library, library.catalog.find("one"), "Theirs")
    assert server.export(folder) == (1, 0, 0)
    marks.pin(library := laptop.library, library.catalog.find("one"), True)
    laptop.export(folder)
    for machine, title in ((laptop, "hello"), (server, "Theirs"), (desktop, "Theirs")):
        machine.take(folder)
        session = machine.library.catalog.find("one")
        assert (session.title, session.pinned) == (title, True)


def test_a_transcript_on_two_machines_is_held_once_in_its_longer_form(machines, folder):
    laptop, server, desktop = machines
    claude("one", "same", "more")
    laptop.export(folder)
    server()
    path = claude("one", "same")
    server.export(folder)
    assert server.take(folder).local == 1
    desktop.take(folder)
    assert desktop.held() == {"one": ("laptop", ["same", "more"])}
    append(path, lines("more", "most"))
    server.export(folder)
    assert (desktop.take(folder).sessions, desktop.take(folder).sessions) == (1, 0)
    assert desktop.held() == {"one": ("server", ["same", "more", "most"])}


def test_different_sessions_that_share_an_id_stay_apart(machines, folder):
    laptop, server, _ = machines
    claude("20260310_1", "on the laptop")
    claude("20260310_1", "its namesake", folder="other", day=2)
    laptop.export(folder)
    server.take(folder)
    claude("20260310_1", "on the server", day=1)
    server.take(folder)
    library = server.library
    assert sorted((one.machine or "", *texts(library, one.id)) for one in library.catalog.stored()) == [
        ("", "on the server"),
        ("laptop", "its namesake"),
        ("laptop", "on the laptop"),
    ]


def test_an_aider_history_at_another_path_is_the_same_sessions(machines, folder):
    laptop, server, _ = machines
    launch = "# aider chat started at 2026-03-10 12:00:00\n\n#### hello\n\nhi\n"
    history.write(".aider.chat.history.md", launch)
    laptop.export(folder)
    server.take(folder)
    history.write(".aider.chat.history.md", launch)
    [(name, (machine, _))] = server.held().items()
    assert (machine, server.take(folder).local) == (None, 1)
    server.forget(name)
    assert (server.take(folder).withheld, server.held()) == (1, {})


def test_a_large_import_is_prepared_by_workers_to_the_same_result(machines, folder, monkeypatch):
    laptop, server, _ = machines
    rich_history()
    laptop.export(folder)
    monkeypatch.setattr("dejatui.index.writing.writer.BULK_BYTES", 0)
    monkeypatch.setattr("dejatui.sync.folder._BULK_BYTES", 0)
    monkeypatch.setattr("dejatui.index.writing.writer.spare_workers", lambda: 1)
    monkeypatch.setattr("dejatui.index.writing.read_ahead._OWN_START_BYTES", 0)
    server.take(folder)
    assert everything(server.library) == everything(laptop.library)


def test_the_commands_print_json_and_the_machine(machines, folder):
    laptop, server, _ = machines
    claude("one", "hello")
    exported = history.dejatui_json("sync", "export", "--full", str(folder))
    assert exported == {"sessions": 1, "messages": 1, "notes": 0, "batches": os.listdir(folder)}
    (folder / "dejatui-late.jsonl").touch()
    (folder / "dejatui-odd.jsonl").write_text("{}\n")
    server()
    done = history.dejatui("sync", "import", str(folder))
    assert (done.returncode, done.stdout) == (1, "Imported 1 session, 1 message.\n")
    assert (
        "dejatui-late.jsonl is incomplete" in done.stderr and "dejatui-odd.jsonl was refused" in done.stderr
    )
    (folder / "dejatui-odd.jsonl").unlink()
    assert history.dejatui_json("sync", "import", str(folder))["cut_short"] == ["dejatui-late.jsonl"]
    assert history.dejatui_json("show", "one")["session"]["machine"] == laptop.name


def test_aider_launches_of_the_same_second_stay_apart(machines, folder):
    laptop, server, _ = machines
    start = "# aider chat started at 2026-03-10 12:00:00\n\n> Aider v1\n\n"
    history.write(".aider.chat.history.md", start + "#### quince\n")
    laptop.export(folder)
    server()
    history.write(".aider.chat.history.md", start + "#### medlar\n")
    server.take(folder)
    assert len(server.held()) == 2


def test_a_launch_that_was_exported_before_its_first_prompt_does_not_come_back(machines, folder):
    path = history.write(".aider.chat.history.md", "# aider chat started at 2026-03-10 12:00:00\n\n> v1\n")
    machines[0].export(folder)
    append(path, "\n#### quince\n")
    assert machines[0].take(folder).sessions == 0


def test_an_exported_copy_does_not_come_back_when_its_original_is_deleted(machines, folder):
    original = claude("one", "a")
    claude("one", "a", "b", folder="moved")
    machines[0].export(folder)
    original.unlink()
    machines[0].export(folder)
    assert machines[0].take(folder).sessions == 0


def test_a_pin_travels_after_its_session_has_passed_to_a_copy(machines, folder):
    laptop, server, _ = machines
    original = claude("one", "a")
    library = laptop.library
    marks.pin(library, library.catalog.find("one"), True)
    claude("one", "a", "b", folder="moved")
    indexed()
    original.unlink()
    laptop.export(folder)
    server.take(folder)
    assert [one.pinned for one in server.library.catalog.stored()] == [True]


def test_a_subagent_that_worked_elsewhere_is_withheld_with_its_excluded_parent(machines, folder):
    laptop, server, _ = machines
    claude("boss", "plan", cwd="/work/client")
    record = {"isSidechain": True, "agentId": "helper", "sessionId": "boss", **history.user("look")}
    claude("agent-helper", record, folder="project/boss/subagents", cwd="/tmp", day=1)
    laptop.export(folder)
    (server.ours / "exclude").write_text("/work/client\n")
    assert (server.take(folder).withheld, server.held()) == (2, {})


def test_a_session_that_two_machines_offer_is_skipped_once(machines, folder):
    for machine in machines:
        machine()
        claude("forgotten", "hello")
        claude("kept", "hello there")
        machine.export(folder)
    machines[0].forget("forgotten")
    received = machines[0].take(folder)
    assert (received.withheld, received.local) == (1, 1)
