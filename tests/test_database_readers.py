"""What is particular to Crush, Goose, Hermes, Zed and Mistral Vibe, and where they and opencode look."""

import json
import sqlite3
from contextlib import closing

import pytest

from dejatui.model import FileEvent
from dejatui.sources.registry import readers
from tests import reading
from tests.history import found, indexed, texts
from tests.stores import SESSION_ID, START, crush, goose, hermes, opencode, script, vibe, write_database, zed

SECOND = START // 1000
WRITERS = {
    "opencode": opencode.write_1,
    "crush": crush.write,
    "goose": goose.write,
    "hermes": hermes.write,
    "zed": zed.write,
    "vibe": vibe.write,
}
WITH_DATABASES = [harness for harness in WRITERS if harness != "vibe"]


def read(harness, home, tables):
    write_database(home / "store.db", tables)
    return reading.read_all(readers()[harness], home / "store.db")


@pytest.mark.parametrize(
    ("harness", "variable", "value"),
    [
        ("opencode", "XDG_DATA_HOME", ".local/share"),
        ("opencode", "OPENCODE_DB", ".local/share/opencode/opencode.db"),
        ("opencode", "DEJA_OPENCODE_DB", ".local/share/opencode/opencode.db"),
        ("crush", "CRUSH_GLOBAL_DATA", ".local/share/crush"),
        ("goose", "DEJA_GOOSE_ROOT", ".local/share/goose"),
        ("goose", "DEJA_GOOSE_DB", ".local/share/goose/sessions/sessions.db"),
        ("goose", "GOOSE_PATH_ROOT", "."),
        ("hermes", "HERMES_HOME", ".hermes"),
        ("hermes", "DEJA_HERMES_HOME", ".hermes"),
        ("hermes", "DEJA_HERMES_PROFILES_ROOT", "."),
        ("hermes", "DEJA_HERMES_DB", ".hermes/state.db"),
        ("zed", "FLATPAK_XDG_DATA_HOME", ".local/share"),
        ("zed", "DEJA_ZED_ROOT", ".local/share/zed"),
        ("zed", "DEJA_ZED_DB", zed.DATABASE),
        ("vibe", "VIBE_HOME", ".vibe"),
    ],
)
def test_a_variable_moves_the_store(home, tmp_path, monkeypatch, harness, variable, value):
    elsewhere = tmp_path / "elsewhere"
    WRITERS[harness](elsewhere, script(home, 1))
    if variable == "GOOSE_PATH_ROOT":
        (elsewhere / ".local/share/goose").rename(elsewhere / "data")
    monkeypatch.setenv(variable, str(elsewhere / value))
    assert len(found("café")) == 1


@pytest.mark.parametrize("harness", WITH_DATABASES)
def test_an_unknown_or_locked_database_is_an_error(home, harness):
    with pytest.raises(OSError, match="not ones that this version knows"):
        read(harness, home, {name: [{"id": "a"}] for name in ("session", "sessions", "messages", "threads")})
    with closing(sqlite3.connect(home / "store.db")) as writer:
        writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        with pytest.raises(OSError, match="locked"):
            readers()[harness].members(str(home / "store.db"))


@pytest.mark.parametrize(
    ("older", "newer"),
    [(goose.write_file, goose.write), (hermes.write_log, hermes.write), (vibe.write_older, vibe.write)],
    ids=["goose", "hermes", "vibe"],
)
def test_a_session_in_two_generations_is_listed_once_from_the_newer(home, older, newer):
    turns = script(home, 2)
    older(home, turns[:1])
    newer(home, turns)
    library = indexed()
    [session] = found("café", library=library)
    assert texts(library, session)[-1] == turns[1].reply


def test_crush_sees_a_reply_grow_within_one_second(home):
    turns = script(home, 1)
    crush.write(home, turns)
    indexed()
    crush.write(home, [turns[0]._replace(reply="A longer reply than there was before.")])
    assert texts(indexed(), SESSION_ID)[-1] == "A longer reply than there was before."


def test_crush_leaves_out_title_requests_and_marks_subagents(home):
    tables = crush.tables(script(home, 1))
    tables["sessions"][0]["summary_message_id"] = tables["messages"][-1]["id"]
    tables["sessions"] += [{"id": key, "parent_session_id": SESSION_ID} for key in ("title-1", "call_1")]
    main, child = read("crush", home, tables)
    assert main.messages[-1].role == "system"
    assert (child.facts.session_id, child.facts.subagent, child.facts.parent_id) == (
        "call_1",
        True,
        SESSION_ID,
    )


def test_goose_files_hidden_rows_as_injected(home):
    rows = [
        {"session_id": "s", "role": "user", "content_json": [{"type": "text", "text": text}]}
        | {"metadata_json": {"userVisible": visible}}
        for text, visible in (("typed", True), ("summary", False), ("typed", False))
    ]
    session = {"id": "s", "name": "CLI Session", "session_type": "sub_agent"}
    [result] = read("goose", home, {"sessions": [session], "messages": rows})
    assert result.said == [("user", "typed"), ("system", "summary")]
    assert result.facts.title is None and result.facts.subagent


def hermes_row(text, second=0, active=1, compacted=0, session="s"):
    row = {"session_id": session, "role": "user", "content": text, "timestamp": SECOND + second}
    return row | {"active": active, "compacted": compacted}


def test_hermes_shows_compacted_rows_once_and_withdraws_undone_ones(home):
    rows = [
        hermes_row("first", 0, active=0, compacted=1),
        hermes_row("kept", 1, active=0),
        hermes_row("[CONTEXT COMPACTION] so far", 2),
        hermes_row("kept", 1),
        hermes_row("regret", 3, active=0),
        hermes_row("kept", 4),
    ]
    write_database(home / ".hermes/state.db", {"messages": rows})
    library = indexed()
    assert texts(library, "s") == ["first", "kept", "[CONTEXT COMPACTION] so far", "kept"]
    assert texts(library, "s", withdrawn=True) == ["regret"]


def test_hermes_shows_once_what_a_compaction_dated_anew(home):
    retired = [hermes_row(text, second, active=0, compacted=1) for second, text in enumerate("abc")]
    written = [hermes_row(text, 5) for text in ("a", "[CONTEXT COMPACTION] so far", "c")]
    later = [hermes_row("c", 6), hermes_row("[ASYNC DELEGATION COMPLETE] done", 7)]
    [session] = read("hermes", home, {"messages": retired + written + later})
    assert [(role, text[:1]) for role, text in session.said] == [
        *(("user", "a"), ("user", "b"), ("user", "c")),
        *(("system", "["), ("user", "c"), ("system", "[")),
    ]


def test_a_hermes_subagent_works_in_its_parents_folder(home):
    sessions = [{"id": "main", "cwd": "/p"}, {"id": "s", "parent_session_id": "main", "source": "subagent"}]
    [task] = read("hermes", home, {"sessions": sessions, "messages": [hermes_row("go", 0)]})
    assert task.facts.cwd == "/p"


def test_hermes_tells_a_subagent_from_a_continuation(home):
    sessions = [
        {"id": "full", "end_reason": "compression"},
        {"id": "next", "parent_session_id": "full", "started_at": SECOND + 5},
        {"id": "task", "parent_session_id": "next", "started_at": SECOND + 5},
    ]
    rows = [hermes_row("go", second, session=key) for key in ("next", "task") for second in (0, 6)]
    following, task = read("hermes", home, {"sessions": sessions, "messages": rows})
    assert (following.facts.subagent, [one.replayed for one in following.messages]) == (False, [True, False])
    assert (task.facts.subagent, task.facts.parent_id) == (True, "next")


SKILL = '[IMPORTANT: The user has invoked the "plan" skill.]\n\nPlan well.\n\n'
ALONGSIDE = "The user has provided the following instruction alongside the skill invocation: "
CRON = "[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] or report.]\n\n"


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        (SKILL, "/plan"),
        (f"{SKILL}{ALONGSIDE}a shed\n\n[Runtime note: quick]", "/plan a shed"),
        (f"{SKILL}User instruction: a shed\n\n[Loaded as part of it.]", "/plan a shed"),
        (f"{CRON}check the mail", "check the mail"),
        (f"[IMPORTANT: A skill was skipped.]\n\n{ALONGSIDE}{CRON}check the mail", "check the mail"),
        ('\0json:[{"type": "text", "text": "see this"}, {"type": "image_url"}]', "see this"),
    ],
)
def test_hermes_finds_what_was_typed(home, stored, typed):
    [result] = read("hermes", home, {"messages": [hermes_row(stored)]})
    assert [text for role, text in result.said if role == "user"] == [typed]


def test_hermes_resumes_in_the_profile_that_has_the_session(home):
    hermes.write(home, script(home, 1), ".hermes/profiles/work")
    session = indexed().catalog.find(hermes.ID)
    assert readers()["hermes"].resume("s", session.path) == ["hermes", "-p", "work", "--resume", "s"]


def read_thread(home, *messages):
    row = {"id": "t", "folder_paths": "/a/shop\n/b/lib", "data_type": "json", "data": {"messages": messages}}
    return read("zed", home, {"threads": [row]})[0]


def test_zed_keeps_a_prompt_whole_around_a_mention(home):
    mention = {"Mention": {"uri": {"File": {"abs_path": "/a/shop/app.py"}}, "content": "import os"}}
    result = read_thread(home, {"User": {"content": [{"Text": "tidy "}, mention, {"Text": " now"}]}})
    assert result.said == [("user", "tidy @app.py now"), ("system", "import os")]


def test_zed_takes_a_described_edit_from_its_result_and_its_root_from_its_path(home):
    use = {"id": "c", "name": "edit_file", "raw_input": json.dumps({"path": "lib/x.py", "mode": "edit"})}
    answer = {"content": [{"Text": "Edited"}], "output": {"diff": "@@ -1 +1 @@\n-old\n+new\n"}}
    result = read_thread(home, {"Agent": {"content": [{"ToolUse": use}], "tool_results": {"c": answer}}})
    assert reading.successful_edits(result.messages) == [FileEvent("edit", "/b/lib/x.py", 1, 1)]
    assert result.messages[1].text.count("+new") == 1


def test_a_zed_thread_of_an_unknown_form_is_an_error(home):
    with pytest.raises(OSError, match="does not know"):
        read_thread(home, {"Human": "hello"})


def test_vibe_marks_a_fork_and_a_subagent(home):
    turns, fork = script(home, 2), ".vibe/logs/session/session_20260310_130000_fork"
    child = f"{vibe.SESSION}/agents/explore_20260310_120100_child"
    vibe.write(home, turns[:1])
    vibe.write(home, turns, fork, session_id="fork", parent_session_id=SESSION_ID)
    vibe.write(home, turns[:1], child, session_id="child", title="raise the café…", title_source="auto")
    stored = {one.session_id: (one, said) for one, said in reading.stored_sessions(indexed(), "vibe")}
    assert [one.replayed for one in stored["fork"][1]] == [True] * 11 + [False] * 11
    assert (stored["child"][0].subagent, stored["child"][0].title) == (True, turns[0].prompt)


def test_vibe_3_replays_its_journal_over_the_snapshot(home):
    [turn] = script(home, 1)
    said = {"type": "message", "role": "assistant", "content": "copy"}
    steps = (
        {
            "op": "set_history_entries",
            "entries": [said | {"id": key} for key in ("imported-0", "a", "b", "c")],
        },
        {"op": "replace_entry", "id": "a", "entry": said | {"content": "new"}},
        {"op": "remove_entry", "id": "b"},
        {"op": "replace_entry", "id": "c", "entry": said | {"outcome": {"type": "discarded"}}},
    )
    vibe.write_unified(home, [turn], *steps, import_provenance={"source": {"session_id": "first"}})
    [path] = reading.transcripts_under(readers()["vibe"], home)
    facts, messages, _ = reading.read(readers()["vibe"], path)
    assert [(one.text, one.replayed) for one in messages] == [("copy", True), ("new", False)]
    assert (facts.parent_id, facts.subagent) == ("first", False)
    path.write_text(path.read_text().replace("/v1", "/v2"))
    with pytest.raises(OSError, match="format is unknown"):
        reading.read(readers()["vibe"], path)


@pytest.mark.parametrize("root, model", [("root", vibe.MODEL), ("deleted", "unknown")])
def test_a_vibe_3_subagent_counts_under_its_sessions_model(home, root, model):
    store = home / ".vibe/logs/session/unified"
    vibe.write_unified(home, script(home, 1))
    (store / SESSION_ID).rename(store / "root")
    child = {"identity": {"kind": "subagent"}, "session_metadata": {"root_session_id": root}}
    vibe.write_unified(home, script(home, 1), **child)
    assert list(reading.read(readers()["vibe"], store / SESSION_ID / "CURRENT").facts.usage) == [model]


def test_what_opens_a_vibe_3_fork_after_a_compaction_is_no_prompt(home):
    opening = "You are continuing a trajectory after a context compaction."
    said = [{"type": "message", "role": "user", "content": text} for text in (opening, "go")]
    vibe.write_unified(home, script(home, 1), {"op": "set_history_entries", "entries": said})
    [path] = reading.transcripts_under(readers()["vibe"], home)
    assert reading.read(readers()["vibe"], path).said == [("system", opening), ("user", "go")]


def test_vibe_follows_its_own_setting(home):
    vibe.write(home, script(home, 1), "kept/chat_20260310_120000_01990000")
    (home / ".vibe").mkdir()
    (home / ".vibe/config.toml").write_text('[session_logging]\nsave_dir = "~/kept" # moved\n')
    assert found("café") == [SESSION_ID]
