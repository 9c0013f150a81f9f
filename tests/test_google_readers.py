"""What is particular to Gemini CLI, Qwen Code, Cursor, Antigravity and Amp."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from dejatui.sources.protobuf import Fields
from dejatui.sources.registry import readers
from tests import reading
from tests.history import indexed
from tests.stores import (
    SESSION_ID,
    START,
    TITLE,
    amp,
    antigravity,
    cursor,
    gemini,
    qwen,
    script,
    write_database,
    write_json,
    write_jsonl,
)
from tests.stores._protobuf import packed

GEMINI_LOG = ".gemini/tmp/shop/chats/session-1.jsonl"
QWEN_LOG = ".qwen/projects/-shop/chats/s1.jsonl"
STEPS = f"{antigravity.ROOT}/{antigravity.LOGS}/transcript.jsonl"


def read_lines(harness, path, *records):
    write_jsonl(path, list(records))
    return reading.read(readers()[harness], path)


def stored(harness):
    return reading.stored_sessions(indexed(), harness)


def said(key, text, kind="user", **rest):
    return {"id": key, "type": kind, "content": text, **rest}


def chained(uuid, parent, text, kind="user", **rest):
    return {"uuid": uuid, "parentUuid": parent, "type": kind, "message": {"parts": [{"text": text}]}, **rest}


def step(index, kind, **rest):
    return {"step_index": index, "source": "MODEL", "type": kind, "status": "DONE", **rest}


def editor_chats(home, rows):
    cursor.write_state(home / cursor.USER_FOLDER / "globalStorage", rows, {})
    return home / cursor.USER_FOLDER / "globalStorage/state.vscdb"


@pytest.mark.parametrize(
    ("harness", "write", "folder", "variable", "target"),
    [
        ("gemini", gemini.write_log, ".gemini", "GEMINI_CLI_HOME", ".gemini"),
        ("gemini", gemini.write_log, ".gemini", "DEJA_GEMINI_ROOT", ""),
        *(
            ("qwen", qwen.write, ".qwen", name, "")
            for name in ("QWEN_HOME", "QWEN_RUNTIME_DIR", "DEJA_QWEN_ROOT")
        ),
        ("cursor", cursor.write_editor, cursor.USER_FOLDER, "DEJA_CURSOR_ROOT", ""),
        ("cursor", cursor.write_chat, ".cursor", "CURSOR_CONFIG_DIR", ""),
        ("cursor", cursor.write_chat, ".cursor", "XDG_CONFIG_HOME", "cursor"),
        ("cursor", cursor.write_transcript, ".cursor", "DEJA_CURSOR_CLI_ROOT", ""),
        ("antigravity", antigravity.write_transcript, antigravity.ROOT, "DEJA_ANTIGRAVITY_ROOT", ""),
        ("amp", amp.write, ".local/share", "XDG_DATA_HOME", ""),
    ],
)
def test_a_variable_moves_the_store(home, monkeypatch, harness, write, folder, variable, target):
    write(home, script(home, 1))
    shutil.move(home / folder, home / "moved" / target)
    monkeypatch.setenv(variable, str(home / "moved"))
    assert len(stored(harness)) == 1


@pytest.mark.parametrize(
    ("harness", "writes", "winner"),
    [
        ("gemini", (gemini.write_document, gemini.write_log), ".jsonl"),
        ("cursor", (cursor.write_text, cursor.write_transcript), ".jsonl"),
        ("cursor", (cursor.write_transcript, cursor.write_chat), "store.db"),
        ("cursor", (cursor.write_transcript, cursor.write_editor), "state.vscdb"),
        ("antigravity", (antigravity.write_trajectory, antigravity.write_both), ".jsonl"),
    ],
)
def test_a_session_in_two_stores_is_listed_once_from_the_richer(home, harness, writes, winner):
    for write in writes:
        write(home, script(home, 1))
        [(session, _)] = stored(harness)
    assert session.path.endswith(winner)


@pytest.mark.parametrize(
    ("harness", "name"),
    [
        ("gemini", ".gemini/tmp/shop/chats/session-1.json"),
        ("amp", "T-1.json"),
        ("cursor", "state.vscdb"),
        ("cursor", "store.db"),
        ("antigravity", "conversations/1.db"),
    ],
)
def test_an_unknown_schema_is_an_error_and_not_an_empty_store(home, harness, name):
    (write_json if name.endswith(".json") else write_database)(home / name, {"turns": [{"text": "hello"}]})
    with pytest.raises(OSError):
        reading.read_all(readers()[harness], home / name)


def test_gemini_withdraws_rewound_turns_but_keeps_those_that_only_left_the_context(home):
    result = read_lines(
        "gemini",
        home / GEMINI_LOG,
        *(said("a", "one"), said("b", "two", "gemini"), said("c", "mistake"), {"$rewindTo": "c"}),
        {"$patch": {"removeIds": ["a"], "updates": [{"id": "b", "content": [{"text": "two, amended"}]}]}},
        {"$set": {"messages": [said("s", "<state_snapshot>x</state_snapshot>"), said("copy", "one")]}},
    )
    assert result.said == [
        ("user", "one"),
        ("assistant", "two, amended"),
        ("system", "<state_snapshot>x</state_snapshot>"),
    ]


def test_gemini_does_not_repeat_the_turns_that_a_compression_writes_again(home):
    talk = [said("a", "one"), said("b", "two", "gemini"), said("c", "three"), said("d", "four", "gemini")]
    thanks = said("t", "Got it. Thanks for the additional context!", "gemini")
    compression = [said("s", "So far"), thanks, said("c2", "three"), said("d2", "four", "gemini")]
    records = [*talk, *compression, {"$patch": {"removeIds": [*"abcd"]}}, said("e", "three")]
    assert read_lines("gemini", home / GEMINI_LOG, *records).said == [
        *(("user", "one"), ("assistant", "two"), ("user", "three"), ("assistant", "four")),
        *(("system", "So far"), ("user", "three")),
    ]
    rewound = read_lines("gemini", home / GEMINI_LOG, *records, {"$rewindTo": "c2"})
    assert rewound.said == [("user", "one"), ("assistant", "two")]


def test_what_gemini_tells_a_subagent_after_its_task_is_no_prompt(home):
    records = {"sessionId": "c1", "kind": "subagent"}, said("a", "look"), said("b", "Finish now.")
    result = read_lines("gemini", home / GEMINI_LOG, *records)
    assert result.said == [("user", "look"), ("system", "Finish now.")]


def test_gemini_keeps_context_attachments_and_commands_out_of_prompts_and_titles(home):
    attached = "fix @a.py\n--- Content from referenced files ---\nx = 1\n--- End of content ---"
    result = read_lines(
        "gemini",
        home / GEMINI_LOG,
        said("a", "<session_context>tree</session_context>"),
        said("b", "Review with care.", displayContent="/review all"),
        said("c", attached.replace("@a", "@src/a"), displayContent="fix @a.py"),
    )
    assert result.said == [
        ("user", "/review all"),
        ("system", "Review with care."),
        ("user", "fix @a.py"),
        ("system", "x = 1"),
    ]
    assert result.facts.title == "fix @a.py"


def test_gemini_keeps_an_output_that_was_later_masked(home):
    call = gemini.calls(script(home, 1)[0])[0]
    masked = {"id": call["id"], "result": [{"text": "<tool_output_masked>...</tool_output_masked>"}]}
    patch = {"$patch": {"id": "a", "toolCalls": [masked]}}
    result = read_lines("gemini", home / GEMINI_LOG, said("a", "", "gemini", toolCalls=[call]), patch)
    assert result.said[-1] == ("output", "contents of file 0")


@pytest.mark.parametrize("project", ["shop", "tmp", "chats"])
def test_a_gemini_subagent_names_its_parent_in_a_project_of_any_name(home, project):
    write_json(home / ".gemini/projects.json", {"projects": {"/srv/shop": project}})
    write_jsonl(home / f".gemini/tmp/{project}/chats/p1/c1.jsonl", [{"sessionId": "c1"}, said("a", "look")])
    [(session, _)] = stored("gemini")
    assert (session.subagent, session.cwd) == (True, "/srv/shop")
    assert reading.read(readers()["gemini"], session.path).facts.parent_id == "p1"


def test_qwen_withdraws_rewound_turns_however_the_file_grows(home):
    records = [
        *(chained("a", None, "one"), chained("b", "a", "two", "assistant"), chained("c", "b", "mistake")),
        {"uuid": "r", "parentUuid": "b", "type": "system", "subtype": "rewind"},
        chained("d", "r", "three"),
    ]
    result = read_lines("qwen", home / QWEN_LOG, *records)
    assert [text for _, text in result.said] == ["one", "two", "three"]
    records += qwen.records(script(home, 1)[0])
    reading.assert_resumable(readers()["qwen"], home / QWEN_LOG, reading.encode(records), seed=1, cuts=40)


def test_a_qwen_branch_marks_its_copies_and_does_not_count_their_tokens(home):
    copy = chained("a", None, "old", "assistant", usageMetadata=qwen.USAGE, forkedFrom={"sessionId": "p1"})
    result = read_lines("qwen", home / QWEN_LOG, copy, chained("b", "a", "new"))
    assert [message.replayed for message in result.messages] == [True, False]
    assert (result.facts.parent_id, result.facts.usage, result.facts.subagent) == ("p1", {}, False)


def test_qwen_prompts_that_nobody_typed_are_not_the_users(home):
    result = read_lines(
        "qwen",
        home / QWEN_LOG,
        chained("a", None, "tick", subtype="cron"),
        chained("b", "a", "go on", provenance="goal_runtime"),
        chained("c", "b", "hello\nfrom a hook", systemPayload={"displayText": "hello"}),
    )
    assert result.said == [
        ("system", "tick"),
        ("system", "go on"),
        ("user", "hello"),
        ("system", "from a hook"),
    ]


@pytest.mark.parametrize(
    ("harness", "name", "record"),
    [
        ("qwen", ".qwen/projects/-shop/subagents/p1/agent-c1.jsonl", chained("a", None, "look")),
        (
            "cursor",
            ".cursor/projects/shop/agent-transcripts/p1/subagents/c1.jsonl",
            {"role": "user", "content": "look"},
        ),
    ],
)
def test_a_subagents_folder_names_its_parent(home, harness, name, record):
    assert read_lines(harness, home / name, record).facts.parent_id == "p1"
    assert [(session.session_id, session.subagent) for session, _ in stored(harness)] == [("c1", True)]


def test_a_qwen_subagent_counts_under_the_model_that_it_was_launched_with(home):
    path = home / ".qwen/projects/-shop/subagents/p1/agent-c1.jsonl"
    path.parent.mkdir(parents=True)
    path.with_suffix(".meta.json").write_text('{"persistedCliFlags": {"model": "small"}}')
    facts = read_lines("qwen", path, chained("a", None, "done", "assistant", usageMetadata=qwen.USAGE)).facts
    assert (facts.model, list(facts.usage)) == ("small", ["small"])


def test_a_cursor_transcript_gets_its_folder_from_the_disk_and_its_time_from_the_prompt(home):
    folder = home / "my-shop.v2"
    folder.mkdir()
    slug = str(folder)[1:].replace("/", "-").replace(".", "-")
    text = "<timestamp>Tuesday, Mar 10, 2026, 5:30 PM (UTC+5:30)</timestamp><user_query>hi</user_query>"
    path = home / ".cursor/projects" / slug / "agent-transcripts/c1/c1.jsonl"
    result = read_lines("cursor", path, {"role": "user", "message": {"content": text}})
    assert (result.facts.cwd, result.messages[0].time) == (str(folder), START)


def test_a_cursor_cli_chat_includes_what_a_summary_replaced(home):
    turns = script(home, 2)
    cursor.write_chat(home, turns, summarised=8)
    [(_, messages)] = stored("cursor")
    assert [m.text for m in messages if m.role == "user"] == [turn.prompt for turn in turns]


def test_only_the_changed_cursor_chat_gets_a_new_stamp(home):
    prompt = [{"type": 1, "text": "hi"}]
    path = editor_chats(
        home, cursor.chat_rows("a", prompt) | cursor.chat_rows("b", prompt) | {"composerData:c": None}
    )
    for change in (
        """INSERT INTO cursorDiskKV VALUES ('bubbleId:a:0', '{"type": 1, "text": "ho"}')""",
        "UPDATE cursorDiskKV SET value = json_set(value, '$.name', 'Named') WHERE key = 'composerData:a'",
    ):
        before = set(readers()["cursor"].members(str(path)))
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(change)
        assert [member.key for member in set(readers()["cursor"].members(str(path))) - before] == ["a"]


def test_a_cursor_chat_that_another_lists_is_its_subagent(home):
    prompt = [{"type": 1, "text": "hi"}]
    path = editor_chats(
        home, cursor.chat_rows("a", prompt, subagentComposerIds=["b"]) | cursor.chat_rows("b", prompt)
    )
    facts = [result.facts for result in reading.read_all(readers()["cursor"], path)]
    assert [(one.session_id, one.subagent, one.parent_id) for one in facts] == [
        ("a", False, None),
        ("b", True, "a"),
    ]


def test_cursor_edits_get_diffs_from_stored_copies_or_chunks_and_count_unless_rejected(home):
    copies = {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    chunks = {
        "diff": {
            "chunks": [{"diffString": "- a\n+ b", "oldStart": 4, "oldLines": 1, "newStart": 4, "newLines": 1}]
        }
    }
    listed = [
        cursor.tool_bubble(
            "edit_file_v2", {}, copies, params=json.dumps({"relativeWorkspacePath": "/p/one"})
        ),
        cursor.tool_bubble("edit_file", {"target_file": "/p/two"}, chunks),
        cursor.tool_bubble("write", {"file_path": "/p/three", "contents": "x"}, {}, userDecision="rejected"),
    ]
    rows = cursor.chat_rows("a", listed) | {"composer.content.1": "x\ny\n", "composer.content.2": b"x\nz\n"}
    [result] = reading.read_all(readers()["cursor"], editor_chats(home, rows))
    assert [m.text for m in result.messages if m.role == "edit"][:2] == [
        "*** /p/one\n@@ -1,2 +1,2 @@\n x\n-y\n+z",
        "*** /p/two\n@@ -4,1 +4,1 @@\n-a\n+b",
    ]
    assert [event.path for event in reading.successful_edits(result.messages)] == ["/p/one", "/p/two"]


def test_antigravity_orders_steps_and_pairs_results_by_their_kind(home):
    calls = [
        {"name": "run_command", "args": {"CommandLine": '"make"'}},
        {"name": "write_to_file", "args": {"TargetFile": "/p/a.json", "CodeContent": '{"a": 1}'}},
    ]
    result = read_lines(
        "antigravity",
        home / STEPS,
        step(1, "CODE_ACTION", content="Created file"),
        step(0, "PLANNER_RESPONSE", tool_calls=calls),
        step(3, "RUN_COMMAND", status="RUNNING"),
        step(3, "RUN_COMMAND", content="The command exited with code 2.\nOutput:\ncompleted successfully"),
    )
    assert result.said[:2] == [("command", "make"), ("edit", '*** /p/a.json\n+{"a": 1}')]
    assert [(m.answers, m.ok, m.exit_code) for m in result.messages[2:]] == [(1, True, None), (0, False, 2)]


def test_an_antigravity_transcript_gets_its_title_from_the_database(home):
    antigravity.write_both(home, script(home, 1))
    assert [(session.session_id, session.title) for session, _ in stored("antigravity")] == [
        (SESSION_ID, TITLE)
    ]


def test_of_an_antigravity_conversation_in_several_roots_the_longest_is_listed(home):
    for root, turns in (("antigravity", 2), ("antigravity-backup", 2), ("antigravity-ide", 1)):
        antigravity.write_transcript(home, script(home, turns), f".gemini/{root}")
    [(session, _)] = stored("antigravity")
    assert "/antigravity/" in session.path


def test_protobuf_gives_nested_repeated_and_negative_fields_up_to_any_damage():
    encoded = packed({1: ["a", "b"], 300: {2: -1}, 4: "cut short"})
    fields = Fields(encoded[:-1])
    assert (fields.blobs(1), fields.number(300, 2), fields.text(4)) == ([b"a", b"b"], -1, "")
    assert fields.damaged and not Fields(encoded).damaged


def test_a_gemini_subagent_may_be_a_document(home):
    document = {"sessionId": "child", "kind": "subagent", "messages": [said("1", "look")]}
    write_json(home / ".gemini/tmp/shop/chats/parent/child.json", document)
    [(session, messages)] = stored("gemini")
    assert (session.session_id, session.subagent, messages[0].text) == ("child", True, "look")


RESPONSE = {"functionResponse": {"id": "c", "response": {"output": "read"}}}
STEERING = {"text": "User steering update:\n<user_input>\nonly tests\n</user_input>\nInternal instruction: x"}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([STEERING, RESPONSE, {"text": "file"}], [("user", "only tests")]),
        ([RESPONSE, {"text": "file"}, {"text": "a job ended"}], [("system", "a job ended")]),
        ([RESPONSE, {"text": "<hook_context>x</hook_context>"}], []),
    ],
)
def test_gemini_keeps_new_text_that_came_beside_a_result(home, parts, expected):
    calls = [{"id": "c", "name": "look", "result": [RESPONSE, {"text": "file"}]}]
    records = said("1", "", "gemini", toolCalls=calls), said("2", parts)
    assert read_lines("gemini", home / GEMINI_LOG, *records).said[1:] == [("output", "read\nfile"), *expected]


PREAMBLE = "<user_info>\nOS: linux\n</user_info>\n"
QUERY = "<user_query>\nfix <b>it</b>\n</user_query>"


@pytest.mark.parametrize("after", ["", "\n<system_reminder>Be brief</system_reminder>"])
@pytest.mark.parametrize(
    "before",
    [
        PREAMBLE,
        f"{PREAMBLE}Requests come in <user_query> tags.\n",
        f"{PREAMBLE}<rules>\nLike so:\n<user_query>example</user_query>\n</rules>\n",
    ],
)
def test_cursors_prompt_is_told_from_a_preamble_in_the_same_message(home, before, after):
    def read(text):
        path = home / ".cursor/projects/shop/agent-transcripts/a.jsonl"
        return read_lines("cursor", path, {"role": "user", "message": {"content": text}}).said

    assert read(before + QUERY + after) == [("user", "fix <b>it</b>")]
    assert read(before + after) == []
