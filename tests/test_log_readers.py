"""What is particular to pi, omp, OpenClaw, Grok Build, Kimi Code, DeepSeek Harness and Droid."""

import json

import pytest
import zstandard

from dejatui.sources import jsonl
from dejatui.sources.base import StartOver
from dejatui.sources.pi.diffs import applied_diff
from dejatui.sources.registry import readers
from dejatui.sources.scan import scan
from tests import reading
from tests.history import indexed
from tests.stores import (
    SESSION_ID,
    START,
    _pi_family,
    deepseek,
    grok,
    kimi,
    openclaw,
    script,
    write_bytes,
    write_database,
    write_json,
    write_jsonl,
)

HEADER = {"type": "session", "version": 3, "id": "s1", "timestamp": START, "cwd": "/shop"}


def read(harness, path, records):
    write_jsonl(path, records)
    return reading.read(readers()[harness], path)


def found_files(harness):
    reader = readers()[harness]
    return sorted(scan(reader, reader.roots(), []))


def stored(harness):
    return reading.stored_sessions(indexed(), harness)


def entry(name, parent, role="user", time=START, **fields):
    message = {"role": role, "content": name} | fields
    return {"type": "message", "id": name, "parentId": parent, "timestamp": time, "message": message}


def spent(output):
    return {"model": "m", "usage": {"output": output}}


BRANCHING = [
    HEADER,
    entry("a", None),
    entry("b", "a", "assistant", **spent(1)),
    {"type": "label", "id": "mark", "parentId": "b"},
    entry("c", "mark"),
    entry("d", "c", "assistant", **spent(10)),
    entry("e", "mark"),
    {"type": "custom", "id": "aside", "parentId": "a"},
    entry("f", "d"),
    entry("g", None),
]


@pytest.mark.parametrize(("lines", "live"), [(6, "abcd"), (7, "abe"), (8, "abe"), (9, "abcdf"), (10, "g")])
def test_pi_shows_the_branch_that_was_last_spoken_on(tmp_path, lines, live):
    result = read("pi", tmp_path / "s.jsonl", BRANCHING[:lines])
    assert "".join(message.text for message in result.messages) == live
    assert result.facts.usage["m"].output == 11


def test_pi_follows_branches_however_the_file_arrives(tmp_path):
    reading.assert_resumable(readers()["pi"], tmp_path / "s.jsonl", reading.encode(BRANCHING[:9]), 1)


@pytest.mark.parametrize("harness", ["pi", "omp", "openclaw"])
def test_a_straight_conversation_is_never_read_twice(harness, home):
    content = reading.encode(_pi_family.entries(script(home, 3)))
    assert reading.assert_resumable(readers()[harness], home / "s.jsonl", content, 1) == 0


def test_pi_marks_what_a_fork_copied_and_does_not_count_its_tokens(tmp_path):
    header = HEADER | {"parentSession": "C:\\pi\\2026-01-01T00-00-00-000Z_origin.jsonl"}
    copy = entry("a", None, "assistant", START - 1, **spent(5))
    result = read("pi", tmp_path / "s.jsonl", [header, copy, entry("b", "a", "assistant", **spent(2))])
    assert [message.replayed for message in result.messages] == [True, False]
    assert (result.facts.parent_id, result.facts.usage["m"].output) == ("origin", 2)


def test_pi_tells_typed_text_from_skills_summaries_and_direct_commands(tmp_path):
    records = [
        entry("a", None, content='<skill name="ship" location="/s.md">\nsteps\n</skill>\n\nto staging'),
        entry("b", "a", "bashExecution", command="make", output="broken", exitCode=2),
        {"type": "compaction", "id": "c", "parentId": "b", "summary": "so far"},
        entry("d", "c", "hookMessage"),
    ]
    result = read("pi", tmp_path / "s.jsonl", [HEADER, *records])
    assert result.said == [
        *(("user", "/skill:ship to staging"), ("system", "steps"), ("command", "make")),
        *(("output", "broken"), ("system", "so far"), ("system", "d")),
    ]
    assert (result.messages[3].ok, result.messages[3].exit_code) == (False, 2)


def test_a_newer_format_is_refused_only_if_it_gives_nothing(tmp_path):
    header = HEADER | {"version": 9}
    assert read("pi", tmp_path / "s.jsonl", [header, entry("a", None)]).said == [("user", "a")]
    with pytest.raises(OSError, match="newer"):
        read("pi", tmp_path / "s.jsonl", [header, {"type": "utterance", "words": "a"}])


@pytest.mark.parametrize("gap", [" ", "|"])
def test_a_display_diff_becomes_numbered_hunks(gap):
    rows = ["    ...", "  8_a", "- 9_b", "+ 9_c", "+10_d", " 10_e", "    ...", "-20_f", "+21_g"]
    diff = applied_diff({"diff": "\n".join(rows).replace("_", gap)})
    assert diff == "@@ -8,3 +8,4 @@\n a\n-b\n+c\n+d\n e\n@@ -20,1 +21,1 @@\n-f\n+g"


def test_omp_sees_a_rename_that_leaves_the_size_alone(home):
    path = home / ".omp/profiles/work/agent/sessions/-shop/s.jsonl"
    for title in ("one", "two"):
        write_jsonl(path, [{"type": "title", "title": title}, HEADER | {"title": "old"}, entry("a", None)])
        assert [session.title for session, _ in stored("omp")] == [title]
    assert readers()["omp"].resume("s1", str(path)) == ["omp", "--profile", "work", "--resume", str(path)]


def test_omp_reads_a_subagents_anchored_patch(tmp_path):
    patch = "*** Begin Patch\n[a.py#1A2B]\nPUT 1.=1:\n+x\nMV b.py\n[c.py#00FF]\nREM\n*** End Patch"
    call = {"type": "toolCall", "id": "k", "name": "edit", "arguments": {"input": patch}}
    path = tmp_path / "2026-01-01T00-00-00-000Z_boss/Scout.jsonl"
    result = read("omp", path, [HEADER, entry("a", None, "assistant", content=[call])])
    events = (("edit", "/shop/a.py", 1, 0, "/shop/b.py"), ("delete", "/shop/c.py", 0, 0, None))
    assert result.messages[0].files == events
    assert (result.facts.subagent, result.facts.parent_id) == (True, "boss")


def test_omps_devices_and_internal_addresses_are_no_files(tmp_path):
    calls = [
        {"type": "toolCall", "id": name, "name": name, "arguments": arguments}
        for name, arguments in (
            ("write", {"path": "xd://mcp__wiki_find", "content": '{"query": "tax"}'}),
            ("read", {"path": "skill://plan"}),
        )
    ]
    result = read("omp", tmp_path / "s.jsonl", [HEADER, entry("a", None, "assistant", content=calls)])
    assert result.said == [("tool", "mcp__wiki_find query: tax"), ("tool", "read path: skill://plan")]
    assert not any(message.files for message in result.messages)


def test_a_subagent_that_an_omp_fork_copied_is_one_session(home):
    folders = [home / f".omp/agent/sessions/-shop/2026-01-01T00-00-00-000Z_{name}" for name in ("a", "b")]
    for folder in folders:
        header = HEADER | {"parentSession": f"{folders[0]}.jsonl"}
        write_jsonl(folder / "Scout.jsonl", [header, entry("look", None)])
    assert [session.path for session, _ in stored("omp")] == [f"{folders[0]}/Scout.jsonl"]


def test_openclaw_finds_archives_and_passes_over_side_files(home):
    kept = ["a.jsonl", "b.jsonl.reset.2026-01-01T00-00-00.000Z", "c.jsonl.deleted.1.zst", "d.jsonl.full.bak"]
    others = ["a.checkpoint.1.jsonl", "a.trajectory.jsonl", "a.jsonl.full.bak", "a.jsonl.lock"]
    for name in (*kept, *others, "../agent/codex-home/sessions/x.jsonl"):
        write_bytes(home / openclaw.SESSIONS / name, b"")
    assert found_files("openclaw") == [str(home / openclaw.SESSIONS / name) for name in kept]


def test_openclaw_takes_the_channels_wrapping_off_a_prompt(tmp_path):
    context = "Sender (untrusted metadata):\n```json\n{}\n```"
    typed = f"{context}\n\n[Tue 2026-09-01 08:00 GMT+2] water the plants\n[message_id: 7]"
    result = read("openclaw", tmp_path / "s.jsonl", [HEADER, entry("a", None, content=typed)])
    assert result.said == [("system", context), ("user", "water the plants")]


def test_openclaw_keeps_one_session_through_a_reset_and_a_migration(home):
    openclaw.write_files(home, script(home, 1))
    indexed()
    openclaw.write_files(home, script(home, 2))
    live = home / openclaw.SESSIONS / f"{SESSION_ID}.jsonl"
    live.rename(f"{live}.reset.1")
    assert [(session.archived, session.messages) for session, _ in stored("openclaw")] == [(False, 22)]
    openclaw.write_tables(home, script(home, 3))
    assert [session.messages for session, _ in stored("openclaw")] == [33]


@pytest.mark.parametrize("table", ["session_transcript_archives", "session_transcript_cold_archives"])
def test_openclaw_reads_transcripts_that_its_database_packed_away(home, table):
    turns = script(home, 1)
    tables, blob = openclaw.tables(turns), zstandard.compress(reading.encode(_pi_family.entries(turns)))
    for name in ("transcript_events",) if "cold" in table else ("transcript_events", "session_windows"):
        tables[name] = [tables[name][0] | {"session_id": "other"}]
    row = {"session_id": SESSION_ID, "generation": "g", "created_at": START, "encoding": "zstd"}
    write_database(home / openclaw.DATABASE, tables | {table: [row | {"archive_blob": blob}]})
    assert [(session.session_id, session.messages) for session, _ in stored("openclaw")] == [(SESSION_ID, 11)]


@pytest.mark.parametrize(("harness", "path"), [("openclaw", openclaw.DATABASE), ("grok", ".grok/grok.db")])
def test_an_unknown_schema_is_not_an_empty_store(home, harness, path):
    write_database(home / path, {"other": [{"x": 1}]})
    with pytest.raises(OSError, match="know"):
        readers()[harness].members(str(home / path))


def grok_prompt(text, time=START, **meta):
    return grok.update("user_message_chunk", time, content=grok.text(text), _meta=meta)


def test_grok_withdraws_from_the_rewound_prompt_and_files_host_turns_as_injected(tmp_path):
    records = [
        *(grok_prompt("fir", promptIndex=0), grok_prompt("st", promptIndex=0)),
        *(grok_prompt("wake up", hostTurn=True), grok_prompt("second", promptIndex=1)),
        grok.update("rewind_marker", START, target_prompt_index=1),
        grok_prompt("again", promptIndex=1),
    ]
    result = read("grok", tmp_path / "%2Fmy%20shop/s1/updates.jsonl", records)
    assert result.said == [("user", "first"), ("system", "wake up"), ("user", "again")]
    assert result.facts[:2] == ("s1", "/my shop")


def test_grok_marks_what_a_forked_subagent_inherited(tmp_path):
    summary = {"parent_session_id": "boss", "session_kind": "subagent_fork", "forked_at": START}
    write_json(tmp_path / "hash/s1/summary.json", summary)
    write_bytes(tmp_path / "hash/.cwd", b"/long/path\n")
    records = [grok_prompt("old", START - 1, promptIndex=0), grok_prompt("new", promptIndex=1)]
    facts, messages, _ = read("grok", tmp_path / "hash/s1/updates.jsonl", records)
    assert [message.replayed for message in messages] == [True, False]
    assert (facts.subagent, facts.parent_id, facts.cwd) == (True, "boss", "/long/path")


def test_grok_reads_matches_that_are_stored_as_bytes(tmp_path):
    fields = {"title": "grep", "status": "completed", "rawOutput": {"stdout": list("a.py:café".encode())}}
    result = read(
        "grok", tmp_path / "updates.jsonl", [grok.update("tool_call", START, toolCallId="k", **fields)]
    )
    assert result.said == [("tool", "grep"), ("output", "a.py:café")]


@pytest.mark.parametrize(("harness", "records"), [("grok", grok.updates), ("kimi", kimi.records)])
def test_chunks_are_joined_wherever_a_read_or_a_batch_ends(home, monkeypatch, harness, records):
    path, content = (
        home / "log.jsonl",
        reading.encode([one for turn in script(home, 2) for one in records(turn)]),
    )
    reading.assert_resumable(readers()[harness], path, content, 1, cuts=60)
    whole = reading.read(readers()[harness], path)
    monkeypatch.setattr(jsonl, "BLOCK_BYTES", 16)
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 16)
    assert reading.read(readers()[harness], path) == whole


def test_kimi_undoes_typed_turns_and_keeps_injections_out_of_prompts(home):
    records = [
        kimi.message(
            "body", kind="skill_activation", trigger="user-slash", skillName="ship", skillArgs="now"
        ),
        *(kimi.message("mistake"), kimi.message("note", kind="injection")),
        {"type": "context.undo", "count": 1},
    ]
    result = read("kimi", home / kimi.FOLDER / "agents/main/wire.jsonl", records)
    assert result.said == [("user", "/ship now"), ("system", "body")]


def test_a_kimi_subagent_has_its_own_id_and_the_folder_from_the_index(home):
    write_jsonl(home / ".kimi-code/session_index.jsonl", [{"sessionId": kimi.SESSION, "workDir": "/shop"}])
    task = kimi.message("<git-context>main</git-context>\ncount", kind="system_trigger", name="subagent")
    result = read("kimi", home / kimi.FOLDER / "agents/agent-0/wire.jsonl", [task])
    assert result.said == [("system", "main"), ("user", "count")]
    assert result.facts[:2] == (f"{kimi.SESSION}:agent-0", "/shop")
    assert (result.facts.subagent, result.facts.parent_id) == (True, kimi.SESSION)


def test_deepseek_keeps_an_interrupted_reply_and_what_precedes_a_torn_frame(home):
    [turn] = script(home, 1)
    *before, reply, _ = deepseek.records([turn])
    torn = zstandard.compress(reading.encode([reply]))[:-9]
    write_bytes(
        home / deepseek.FOLDER / "session.jsonl.zstd", zstandard.compress(reading.encode(before)) + torn
    )
    [(_, messages)] = stored("deepseek")
    assert [message.text for message in messages if message.role == "assistant"] == [turn.reply]


def test_deepseek_reads_only_the_newest_format_and_marks_a_seed(home):
    header, *events = deepseek.records(script(home, 1))
    write_jsonl(home / deepseek.FOLDER / "session.jsonl", [header])
    path = home / deepseek.FOLDER / "session.v3.jsonl"
    result = read("deepseek", path, [header | {"parentSession": "p", "seedLength": 1}, *events[:2]])
    assert found_files("deepseek") == [str(path)]
    assert [message.replayed for message in result.messages] == [True, False]
    assert (result.facts.subagent, result.facts.parent_id) == (False, "p")


def test_droids_account_of_an_edit_reads_as_a_diff(tmp_path):
    lines = [{"type": kind, "content": kind} for kind in ("unchanged", "removed", "added")]
    call = {"type": "tool_use", "id": "k", "name": "Edit", "input": {"file_path": "/a", "new_str": "added"}}
    answer = {"type": "tool_result", "tool_use_id": "k", "content": json.dumps({"diffLines": lines})}
    records = [entry("a", None, "assistant", content=[call]), entry("b", "a", content=[answer])]
    assert read("droid", tmp_path / "s.jsonl", records).said[1] == ("output", " unchanged\n-removed\n+added")


def test_droid_separates_mentions_and_reminders_from_the_prompt(tmp_path):
    texts = [
        "<system-reminder>be brief</system-reminder>",
        "fix @a.py",
        "Contents of /a.py (lines 1-1 of 1):\nx",
    ]
    start = {"type": "session_start", "id": "d", "sessionTitle": "New Session", "callingSessionId": "boss"}
    message = {"role": "user", "content": [grok.text(text) for text in texts]}
    result = read("droid", tmp_path / "d.jsonl", [start, {"type": "message", "message": message}])
    assert result.said == [("system", "be brief"), ("user", texts[1]), ("system", texts[2])]
    assert (result.facts.title, result.facts.subagent, result.facts.parent_id) == (None, True, "boss")


@pytest.mark.parametrize(
    ("harness", "variable", "inside"),
    [
        ("pi", "PI_CODING_AGENT_DIR", "sessions/--a--/s.jsonl"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", "s.jsonl"),
        ("pi", "DEJA_PI_ROOT", "--a--/s.jsonl"),
        ("omp", "XDG_DATA_HOME", "omp/profiles/work/sessions/-a/s.jsonl"),
        ("omp", "DEJA_OMP_ROOT", "-a/s.jsonl"),
        ("openclaw", "OPENCLAW_STATE_DIR", "agents/main/sessions/s.jsonl"),
        ("openclaw", "DEJA_OPENCLAW_ROOT", "main/agent/openclaw-agent.sqlite"),
        ("grok", "GROK_HOME", "sessions/%2Fa/s/updates.jsonl"),
        ("grok", "DEJA_GROK_ROOT", "grok.db"),
        ("grok", "DEJA_GROK_DB", ""),
        ("kimi", "KIMI_CODE_HOME", "sessions/wd_a/s/agents/main/wire.jsonl"),
        ("kimi", "DEJA_KIMI_ROOT", "sessions/wd_a/s/agents/main/wire.jsonl"),
        ("deepseek", "DSH_HOME", "sessions/_no-cwd/s/session.jsonl"),
        ("deepseek", "DEJA_DEEPSEEK_ROOT", "--a--/s/session.jsonl.zstd"),
    ],
)
def test_a_variable_moves_the_store(tmp_path, monkeypatch, harness, variable, inside):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    write_bytes(tmp_path / "moved" / inside, b"")
    assert found_files(harness) == [str(tmp_path / "moved" / inside)]


def test_pi_returns_to_a_branch_that_began_after_the_cursor(tmp_path):
    path, opening = tmp_path / "s.jsonl", [HEADER, entry("a", None), entry("b", "a")]
    earlier = read("pi", path, opening)
    whole = read("pi", path, [*opening, entry("c", "b"), entry("d", "b"), entry("e", "c")])
    assert [m.text for m in whole.messages] == ["a", "b", "c", "e"]
    with pytest.raises(StartOver):
        reading.read(readers()["pi"], path, earlier)


def test_two_pi_processes_on_one_session_lose_nothing_and_cost_linear_work(tmp_path):
    path, steps = tmp_path / "s.jsonl", []
    for count in (200, 800):
        entries = [entry(str(n), str(max(n - 2, 0)) if n else None) for n in range(count)]
        said = [m.text for m in read("pi", path, [HEADER, *entries]).messages]
        assert said[-100:] == [str(n) for n in range(count - 100, count)]
        steps.append(reading.steps_to_read(readers()["pi"], path))
    assert steps[1] < 4 * steps[0]


def test_a_packed_openclaw_row_that_is_damaged_costs_only_itself(home):
    rows = [{"event_json": HEADER}, {"event_zstd": b"not a frame"}, {"event_json": entry("kept", None)}]
    events = [{"session_id": "s1", "seq": seq} | row for seq, row in enumerate(rows)]
    write_database(
        home / openclaw.DATABASE, {"sessions": [{"session_id": "s1"}], "transcript_events": events}
    )
    [result] = reading.read_all(readers()["openclaw"], home / openclaw.DATABASE)
    assert (result.said, result.cursor.skipped) == ([("user", "kept")], 1)
