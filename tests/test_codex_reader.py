import json

import pytest
import zstandard

from dejatui.model import FileEvent, Tokens
from dejatui.sources.base import StartOver
from dejatui.sources.codex import READER
from tests import reading
from tests.reading import encode, read


def uuid7(millisecond):
    return f"01940000-{millisecond:04x}-7000-8000-000000000000"


PARENT, THREAD = uuid7(1), uuid7(500)
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+private code\n*** End Patch"
EDIT = ("edit", "*** /p/a.py\n@@\n-old\n+private code")
APPLIED = "Success. Updated the following files:\nM a.py\n"
CHANGES = {"/p/a.py": {"type": "update", "unified_diff": "@@ -3 +3 @@\n-old\n+private code\n"}}


def record(kind, second=0, **payload):
    return {"timestamp": f"2025-01-01T12:00:{second:02}.000Z", "type": kind, "payload": payload}


def header(**fields):
    return record("session_meta", **{"id": THREAD, "cwd": "/p", "git": {"branch": "main"}} | fields)


def item(kind, **fields):
    return record("response_item", type=kind, **fields)


def event(kind, **fields):
    return record("event_msg", type=kind, **fields)


def message(role, *texts, **fields):
    return item("message", role=role, content=[{"type": "text", "text": text} for text in texts], **fields)


def prompt(text, **fields):
    return [message("user", text, **fields), event("user_message", message=text, **fields)]


def call(call_id, tool, **arguments):
    return item("function_call", call_id=call_id, name=tool, arguments=json.dumps(arguments))


def custom(call_id, tool, text):
    return item("custom_tool_call", call_id=call_id, name=tool, input=text)


def output(call_id, content):
    return item("function_call_output", call_id=call_id, output=content)


def shell_output(call_id, status, text):
    return output(call_id, f"Chunk ID: 1f\nWall time: 0.1 seconds\nProcess {status}\nOutput:\n{text}")


def tokens(total, last=0, **fields):
    def usage(n):
        return {"input_tokens": 10 * n, "cached_input_tokens": 4 * n, "output_tokens": n}

    return event(
        "token_count", info={"total_token_usage": usage(total), "last_token_usage": usage(last)}, **fields
    )


def outcomes(parsed):
    return [(m.answers, m.text, m.ok, m.exit_code) for m in parsed.messages if m.role == "output"]


READ = [{"type": "read", "path": "a.py"}]
CONVERSATION = [
    header(forked_from_id=PARENT, source={"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}),
    record("turn_context", turn_id=uuid7(2), model="gpt", cwd="/p"),
    *prompt("private copy"),
    tokens(5),
    event("task_started", turn_id=uuid7(501)),
    *prompt("private prompt"),
    item("reasoning", summary=[{"text": "private thought"}]),
    call("a", "exec_command", cmd="private command"),
    shell_output("a", "running with session ID 7", "private output"),
    call("b", "write_stdin", session_id=7),
    event("exec_command_end", call_id="a", exit_code=0, aggregated_output="private output", parsed_cmd=READ),
    shell_output("b", "exited with code 0", ""),
    custom("c", "exec", f"await tools.apply_patch({json.dumps(PATCH)})"),
    event("patch_apply_end", call_id="exec-1", success=True, changes=CHANGES, stdout=APPLIED),
    output("c", [{"text": "Script completed\nOutput:\n"}]),
    item("local_shell_call", call_id="d", action={"command": ["ls"]}),
    *prompt("private regret"),
    event("thread_rolled_back", num_turns=1),
    message("assistant", "private reply"),
    tokens(9),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / f"rollout-2025-01-01T12-00-00-{THREAD}_{uuid7(900)}.jsonl"


@pytest.fixture
def parse(path):
    def parse(*records):
        path.write_bytes(encode(records))
        return read(READER, path)

    return parse


def test_the_store_follows_its_variables(home, monkeypatch):
    assert READER.roots() == [f"{home}/.codex/sessions", f"{home}/.codex/archived_sessions"]
    monkeypatch.setenv("CODEX_HOME", "/moved")
    assert READER.roots()[0] == "/moved/sessions"
    monkeypatch.setenv("DEJA_CODEX_ROOT", "/named")
    assert READER.roots()[0] == "/named/sessions"


def test_a_plain_rollout_wins_over_its_compressed_twin():
    names = ["a.jsonl.zst", "a.jsonl", "b.jsonl.zst", "history.jsonl", "c.jsonl.tmp"]
    assert READER.transcripts("/s", names) == ["a.jsonl", "b.jsonl.zst"]


def test_a_compressed_rollout_reads_as_the_plain_one(parse, path):
    plain, packed = parse(*CONVERSATION), path.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(path.read_bytes()))
    assert read(READER, packed) == plain
    with pytest.raises(StartOver):
        read(READER, packed, plain)


def test_the_first_header_gives_identity_and_the_name_stands_in_for_it(parse):
    named = event("thread_name_updated", thread_name="Fix it")
    facts = parse(header(id="own"), *prompt("hi"), header(id="other", cwd="/q"), named).facts
    assert facts[:4] == ("own", "/p", "Fix it", "main")
    assert parse(*prompt("hi")).facts.session_id == THREAD


@pytest.mark.parametrize(
    "records",
    [
        prompt("yes"),
        prompt("yes")[::-1],
        prompt("yes")[:1],
        prompt("yes")[1:],
        [
            message("user", "yes"),
            event("item_completed", item={"type": "UserMessage", "content": [{"text": "yes"}]}),
        ],
        [message("user", "<image name=[Image #1]>", "</image>", "yes"), event("user_message", message="yes")],
    ],
)
def test_each_prompt_counts_once_in_whichever_forms_it_was_written(parse, records):
    assert parse(header(), *records, *records).said == [("user", "yes")] * 2


def test_boilerplate_and_copies_are_dropped_and_notices_are_system(parse):
    parsed = parse(
        message("developer", "rules"),
        message("user", "# AGENTS.md instructions for /p", "<environment_context>x</environment_context>"),
        message("user", "<turn_aborted>stop</turn_aborted>"),
        *prompt("# Files mentioned by the user\na.py\n## My request for Codex:\nfix it"),
        event("agent_reasoning", text="hm"),
        item("reasoning", summary=[{"text": "hm"}], encrypted_content="AAAA"),
        event("agent_message", message="done"),
        message("assistant", "done"),
        event("task_complete", last_agent_message="done"),
        item("agent_message", content=[{"text": "from a peer"}]),
        record("compacted", message="", replacement_history=[message("user", "fix it")["payload"]]),
    )
    assert parsed.said == [
        ("system", "<turn_aborted>stop</turn_aborted>"),
        ("system", "# Files mentioned by the user\na.py"),
        ("user", "fix it"),
        ("thinking", "hm"),
        ("assistant", "done"),
        ("system", "from a peer"),
        ("system", "Conversation compacted"),
    ]


@pytest.mark.parametrize("preface", ["", "Another language model started. Its summary:\n"])
def test_a_summary_that_was_a_reply_is_not_repeated(parse, preface):
    compacted = record("compacted", message=f"{preface}so\nfar")
    said = parse(message("assistant", "so\nfar"), tokens(1), compacted).said
    assert said == [("assistant", "so\nfar"), ("system", "Conversation compacted")]
    assert parse(message("assistant", "other"), compacted).said[1][1].endswith("so\nfar")


def test_reasoning_that_repeats_the_last_gives_only_what_is_new(parse):
    def thought(parts):
        return item("reasoning", summary=[{"text": part} for part in parts])

    said = parse(*map(thought, ["ab", "ab", "", "abc", "d"]), *prompt("again"), thought("d")).said
    assert [text for _, text in said] == ["a\n\nb", "c", "d", "again", "d"]


@pytest.mark.parametrize(
    "text",
    [
        "Warning: apply_patch was requested via shell. Use the apply_patch tool instead of exec_command.",
        "Warning: The maximum number of unified exec processes you can keep open is 60.",
        "Another language model started to solve this problem and produced a summary.",
    ],
)
def test_what_codex_tells_the_model_in_plain_words_is_no_prompt_and_no_turn(parse, text):
    records = [*prompt("go"), message("user", text)]
    assert parse(*records).said == [("user", "go"), ("system", text)]
    assert parse(*records, event("thread_rolled_back", num_turns=1)).said == []


@pytest.mark.parametrize(
    ("context", "heading"),
    [
        ("# Context from my IDE setup:\na.py", "## My request:"),
        ("<in-app-browser-context>x</in-app-browser-context>", "## My request for Codex:"),
        ("<system_instruction>x</system_instruction>", ""),
    ],
)
def test_an_apps_context_is_kept_out_of_the_prompt(parse, context, heading):
    assert parse(*prompt(f"{context}\n{heading}\ngo")).said == [("system", context), ("user", "go")]


def test_a_commands_justification_is_kept(parse):
    said = parse(call("a", "exec_command", cmd="npm i", justification="Needs the network")).said
    assert said == [("thinking", "Needs the network"), ("command", "npm i")]


def test_a_command_that_the_person_ran_is_shown_once(parse):
    ran = {"type": "CommandExecution", "id": "a", "command": ["bash", "-lc", "ls"], "source": "user_shell"}
    told = "<user_shell_command>ls: a.py</user_shell_command>"
    done = event("item_completed", item=ran | {"aggregated_output": "a.py", "exit_code": 0})
    assert parse(header(), done, message("user", told)).said == [("command", "ls"), ("output", "a.py")]
    assert parse(header(), message("user", told)).said == [("system", told)]


def ran_in_script(script, *results):
    printed = [json.dumps({"wall_time_seconds": 1, **result}) for result in results]
    parts = [{"text": text} for text in ("Script completed\nWall time 1 seconds\nOutput:\n", *printed)]
    return (
        item("custom_tool_call", call_id="a", name="exec", input=script),
        item("custom_tool_call_output", call_id="a", output=parts),
    )


@pytest.mark.parametrize(
    "script",
    [
        'const r = await tools.exec_command({cmd: "make"}); text(r);',
        'const r = await tools.exec_command({cmd: "make"}); text(JSON.stringify(r));',
        'text(await tools.exec_command({cmd: "make", yield_time_ms: 5}));',
        'text((await tools.exec_command({cmd: "make"})).output)',
    ],
)
@pytest.mark.parametrize("code", [0, 2])
def test_a_commands_result_that_a_script_printed_whole_gives_its_output_and_exit_code(parse, script, code):
    parsed = parse(*ran_in_script(script, {"exit_code": code, "output": "one\ntwo"}))
    assert parsed.said == [("command", "make"), ("output", "one\ntwo")]
    assert (parsed.messages[1].ok, parsed.messages[1].exit_code) == (code == 0, code)


def test_several_results_of_a_script_each_keep_their_status(parse):
    results = {"exit_code": 2, "output": "no\n"}, {"session_id": 7, "output": "slow\n"}
    output = parse(*ran_in_script("both()", *results)).messages[1]
    assert (output.text, output.ok) == ("no\nExit code 2\nslow\nProcess running with session ID 7", True)


def test_the_commands_of_a_longer_script_are_taken_from_their_events(parse):
    script, output = ran_in_script("both()")
    events = [
        event("exec_command_end", call_id=line, command=line, exit_code=code, aggregated_output="said")
        for line, code in (("ls", 0), ("make", 2))
    ]
    messages = parse(script, *events, output).messages
    assert [(messages[m.answers].text, m.text, m.exit_code) for m in messages if m.role == "output"] == [
        ("ls", "", 0),
        ("make", "said", 2),
        ("exec both()", "", None),
    ]


def test_a_command_that_outlasts_its_script_gets_its_own_outcome(parse):
    slow = ran_in_script('text(await tools.exec_command({cmd: "make"}))', {"session_id": 7, "output": ""})
    call, output = ran_in_script(
        'text(await tools.exec_command({cmd: "ls"}))', {"exit_code": 0, "output": "a"}
    )
    ended = event("exec_command_end", call_id="e", command="make", exit_code=4, aggregated_output="late")
    messages = parse(*slow, call, ended, output).messages
    outcomes = [(messages[m.answers].text, m.text, m.exit_code) for m in messages if m.ok is not None]
    assert outcomes == [("make", "late", 4), ("ls", "a", 0)]


def test_results_that_a_script_printed_in_a_list_keep_their_lines(parse):
    call, output = ran_in_script("both()")
    output["payload"]["output"].append({"text": json.dumps([{"wall_time_seconds": 1, "output": "a\nb"}])})
    assert parse(call, output).said[1] == ("output", "wall_time_seconds: 1\noutput: a\nb")


def test_a_subagent_whose_task_is_encrypted_goes_by_the_tasks_name(parse):
    task = item("agent_message", recipient="/root/count", content=[{"text": "Message Type: NEW_TASK"}])
    assert parse(header(thread_source="subagent"), task).facts.title == "/root/count"


def test_rollouts_without_an_envelope_are_read(parse):
    context = message("user", "<environment_context><cwd>/p</cwd></environment_context>")
    items = [context, message("user", "hi"), call("a", "shell", command=["apply_patch", PATCH])]
    opening = {"id": "old", "timestamp": "2025-01-01T12:00:00Z", "instructions": "rules"}
    parsed = parse(opening, {"record_type": "state"}, *(each["payload"] for each in items))
    assert (parsed.facts[:2], parsed.said) == (("old", "/p"), [("user", "hi"), EDIT])
    assert parsed.messages[0].time == 1_735_732_800_000


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        (call("a", "shell", command=["bash", "-lc", 'echo "hi"']), ("command", 'echo "hi"')),
        (call("a", "shell", command=["rg", "-c", "a b"]), ("command", "rg -c 'a b'")),
        (call("a", "shell_command", command="ls"), ("command", "ls")),
        (item("local_shell_call", call_id="a", action={"command": ["ls"]}), ("command", "ls")),
        (
            custom("a", "exec", 'const r = await tools.exec_command({cmd: "ls"});\ntext(r.output);'),
            ("command", "ls"),
        ),
        (custom("a", "exec", r'text("a\nb")'), ("tool", 'exec text("a\nb")')),
        (custom("a", "apply_patch", PATCH), EDIT),
        (call("a", "apply_patch", input=PATCH), EDIT),
        (call("a", "exec_command", cmd=f"cd p && apply_patch <<'EOF'\n{PATCH}\nEOF\n", workdir="/"), EDIT),
        (call("a", "update_plan", plan=[{"step": 'say "é"'}]), ("tool", 'update_plan plan:\nstep: say "é"')),
        (item("function_call", name="broken", arguments='{"a": '), ("tool", 'broken {"a": ')),
        (item("web_search_call", action={"query": "zstd"}), ("tool", "web_search query: zstd")),
    ],
)
def test_calls_become_the_shared_kinds(parse, request_, said):
    assert parse(header(), request_).said == [said]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Command: a\nb\nChunk ID: 1\nProcess exited with code 3\nOutput:\nOutput:\nx",
            ("Output:\nx", False, 3),
        ),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\n", ("", True, 0)),
        (json.dumps({"output": "a\nb", "metadata": {"exit_code": 1}}), ("a\nb", False, 1)),
        ([{"text": "a"}, {"image_url": "data:image/png;base64,AAAA"}, {"text": "b"}], ("a\nb", None, None)),
        (json.dumps({"status": "a\nb"}), ("status: a\nb", None, None)),
        ("Exit code: 5 is what it printed", ("Exit code: 5 is what it printed", None, None)),
    ],
)
def test_an_outputs_wrapping_becomes_its_outcome(parse, content, expected):
    assert outcomes(parse(call("a", "exec_command", cmd="x"), output("a", content))) == [(0, *expected)]


def test_polls_answer_the_command_that_they_continue(parse):
    parsed = parse(
        call("a", "exec_command", cmd="make"),
        shell_output("a", "running with session ID 7", "building"),
        call("b", "write_stdin", session_id=7, chars=""),
        shell_output("b", "running with session ID 7", "sure?"),
        call("c", "write_stdin", session_id=7, chars="y"),
        event("exec_command_end", call_id="a", exit_code=2, aggregated_output="buildingsure?boom"),
        shell_output("c", "exited with code 2", "boom"),
    )
    assert [said for said in parsed.said if said[0] != "output"] == [
        ("command", "make"),
        ("tool", "write_stdin y"),
    ]
    assert "".join(text for _, text, _, _ in outcomes(parsed)) == "buildingsure?boom"
    assert outcomes(parsed)[-1] == (0, "boom", False, 2)


def test_a_command_that_was_never_polled_ends_by_its_event(parse):
    parsed = parse(
        call("a", "exec_command", cmd="make"),
        shell_output("a", "running with session ID 7", "one "),
        event("exec_command_end", call_id="a", exit_code=0, aggregated_output="one two"),
    )
    assert outcomes(parsed) == [(0, "one ", None, None), (0, "two", True, 0)]


@pytest.mark.parametrize(
    ("in_event", "in_output"),
    [("whole", "whole"), ("w…3 chars truncated…e", "whole"), ("whole", "w…1 tokens truncated…e")],
)
def test_the_fuller_copy_of_an_output_is_kept_once(parse, in_event, in_output):
    parsed = parse(
        header(),
        call("a", "exec_command", cmd="cat a.py"),
        event("exec_command_end", call_id="a", exit_code=0, aggregated_output=in_event, parsed_cmd=READ),
        shell_output("a", "exited with code 0", in_output),
    )
    assert [text for _, text, _, _ in outcomes(parsed) if text] == ["whole"]
    assert parsed.messages[1].files == (FileEvent("read", "/p/a.py"),)


REPORTED = event("patch_apply_end", call_id="a", success=True, changes=CHANGES, stdout=APPLIED)
CHANGED = event(
    "item_completed", item={"type": "FileChange", "id": "x", "status": "completed", "changes": CHANGES}
)


@pytest.mark.parametrize(
    "records",
    [
        [custom("a", "apply_patch", PATCH), REPORTED, output("a", APPLIED)],
        [custom("a", "apply_patch", PATCH), output("a", APPLIED), REPORTED],
        [custom("a", "exec", f"tools.apply_patch({json.dumps(PATCH)})"), CHANGED, output("a", APPLIED)],
        [custom("a", "exec", "tools.apply_patch(build())"), CHANGED, output("a", APPLIED)],
    ],
    ids=["event first", "event last", "patch in a script", "patch built by a script"],
)
def test_an_edit_counts_once_and_takes_its_events_diff(parse, records):
    messages = parse(header(), *records).messages
    assert reading.successful_edits(messages) == [FileEvent("edit", "/p/a.py", 1, 1)]
    assert [m.patch for m in messages if m.patch] == ["*** /p/a.py\n@@ -3 +3 @@\n-old\n+private code"]
    text = "".join(m.text for m in messages)
    assert (text.count("private code"), text.count("Success")) == (1, 1)


def test_without_an_event_the_output_says_whether_a_patch_applied(parse):
    messages = parse(
        header(),
        custom("a", "apply_patch", PATCH),
        output("a", "apply_patch verification failed: no such line"),
        record("turn_context", cwd="/q"),
        custom("b", "apply_patch", PATCH),
        output("b", APPLIED),
    ).messages
    assert messages[1].ok is False
    assert reading.successful_edits(messages) == [FileEvent("edit", "/q/a.py", 1, 1)]


def test_usage_shares_the_running_total_among_models(parse):
    first, second = (record("turn_context", model=model) for model in ("a", "b"))
    facts = parse(
        first, tokens(1), tokens(3), tokens(3), event("token_count", info=None), second, tokens(4)
    ).facts
    assert (facts.model, facts.usage) == ("b", {"a": Tokens(18, 3, 12), "b": Tokens(6, 1, 4)})


def test_usage_survives_totals_that_restart(parse):
    assert parse(tokens(5), tokens(2)).facts.usage == {"unknown": Tokens(42, 7, 28)}


@pytest.mark.parametrize(
    ("old_turn", "new_turn", "copy_time", "own_time"),
    [(uuid7(2), uuid7(501), 0, 0), (uuid7(2), uuid7(501), 5, 5), ("1", "2", 0, 5)],
    ids=["by turn id", "by turn id on a slow disk", "by time"],
)
def test_a_legacy_forks_copy_is_replayed_and_costs_nothing(parse, old_turn, new_turn, copy_time, own_time):
    facts, messages, _ = parse(
        header(forked_from_id=PARENT),
        header(id=PARENT),
        event("task_started", turn_id=old_turn),
        *prompt("old", second=copy_time),
        tokens(100, second=copy_time),
        event("task_started", turn_id=new_turn, second=own_time),
        *prompt("new", second=own_time),
        tokens(101, second=own_time),
    )
    assert [(m.text, m.replayed) for m in messages] == [("old", True), ("new", False)]
    assert (facts.session_id, facts.parent_id, facts.subagent) == (THREAD, PARENT, False)
    assert facts.usage == {"unknown": Tokens(6, 1, 4)}


@pytest.mark.parametrize("repeated", [[], [tokens(100, 50)]])
def test_a_paginated_fork_replays_nothing_and_leaves_out_inherited_tokens(parse, repeated):
    opening = header(forked_from_id=PARENT, history_mode="paginated", history_base={"thread_id": PARENT})
    facts, messages, _ = parse(opening, *prompt("new"), *repeated, message("assistant", "ok"), tokens(102, 2))
    assert [m.replayed for m in messages] == [False, False]
    assert (facts.parent_id, facts.usage) == (PARENT, {"unknown": Tokens(12, 2, 8)})


def test_a_subagent_names_its_parent(parse):
    review = header(source={"subagent": "review"}, parent_thread_id=PARENT)
    for opening in (review, CONVERSATION[0]):
        assert parse(opening).facts[5:7] == (True, PARENT)


def test_a_rollback_withdraws_turns_after_delivering_them(parse, path):
    turns = [*prompt("one"), *prompt("two"), call("a", "shell", command="ls"), *prompt("three")]
    parsed = parse(*turns, event("thread_rolled_back", num_turns=2), *prompt("four"), output("a", "late"))
    before, after = READER.read(str(path), None)
    assert (len(before.messages), before.withdraw_from, after.withdraw_from) == (4, None, 1)
    assert [(m.text, m.answers) for m in parsed.messages] == [("one", None), ("four", None), ("late", None)]
    with pytest.raises(StartOver):
        next(READER.read(str(path), before.cursor))


def test_the_cursor_holds_no_message_text(parse):
    for count in range(len(CONVERSATION)):
        assert "private" not in json.dumps(parse(*CONVERSATION[:count]).cursor)


def test_a_value_of_the_wrong_type_costs_only_its_record(parse):
    for records in reading.with_wrong_types(CONVERSATION):
        parsed = parse(*records, *prompt("still here"))
        reading.assert_well_typed(parsed)
        assert parsed.said[-1] == ("user", "still here")


@pytest.mark.parametrize("seed", range(20))
def test_reading_in_steps_equals_reading_whole(path, seed):
    assert reading.assert_resumable(READER, path, encode(CONVERSATION), seed) == 0


def test_no_line_of_the_samples_is_lost(samples):
    for source in (samples / "home/.codex/sessions").rglob("*.jsonl"):
        assert read(READER, source).cursor.skipped == 0


def test_samples_read_the_same_in_steps(samples, tmp_path):
    for seed, source in enumerate(sorted((samples / "home/.codex/sessions").rglob("*.jsonl"))):
        assert reading.assert_resumable(READER, tmp_path / source.name, source.read_bytes(), seed) == 0


@pytest.mark.parametrize(
    ("ending", "ok"),
    [
        (event("item_completed", item={"type": "McpToolCall", "id": "c", "status": "completed"}), True),
        (event("item_completed", item={"type": "McpToolCall", "id": "c", "status": "failed"}), False),
        (event("mcp_tool_call_end", call_id="c", result={"Ok": {"isError": True}}), False),
        (event("mcp_tool_call_end", call_id="c", result={"Err": "gone"}), False),
    ],
)
def test_an_mcp_call_takes_its_events_outcome(tmp_path, ending, ok):
    call = item("function_call", name="find", namespace="mcp__docs", call_id="c", arguments="{}")
    answer = item("function_call_output", call_id="c", output="found")
    (path := tmp_path / "rollout.jsonl").write_bytes(encode([header(), call, ending, answer]))
    assert [(m.text, m.ok) for m in read(READER, path).messages] == [("mcp__docs__find", None), ("found", ok)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_prompt_that_is_all_one_tag_is_a_prompt_and_a_turn(parse, tmp_path, order):
    text = "<bug_report>it hangs</bug_report>"
    records = [*prompt("go"), *prompt(text)[::order], message("assistant", "ok")]
    whole = parse(*records)
    assert whole.said == [("user", "go"), ("user", text), ("assistant", "ok")]
    stepped, restarts = reading.read_by_line(READER, tmp_path / "steps.jsonl", records)
    assert (stepped.messages, restarts) == (whole.messages, 0)
    assert parse(*records, event("thread_rolled_back", num_turns=1)).said == [("user", "go")]


@pytest.mark.parametrize(("tag", "expected"), [("codex_internal_context", 0), ("new_notice", 1)])
def test_a_tag_with_no_prompt_event_is_a_notice(parse, tmp_path, tag, expected):
    text = f"<{tag}>x</{tag}>"
    records = [message("user", text), event("user_message", message="go", second=5)]
    whole = parse(*records)
    assert whole.said == [("system", text), ("user", "go")]
    stepped, restarts = reading.read_by_line(READER, tmp_path / "steps.jsonl", records)
    assert (stepped.messages, restarts) == (whole.messages, expected)


def test_what_a_web_search_found_is_output_of_its_script(parse):
    found = [{"type": "text_result", "ref_id": "turn1", "title": "Docs", "url": "u", "snippet": "gondola"}]
    records = custom("a", "exec", "tools.web__run()"), event("web_search_end", call_id="e", results=found)
    assert outcomes(parse(*records, event("web_search_end"))) == [(0, "Docs\nu\ngondola", None, None)]


def test_repeats_are_known_across_reads_and_a_rollback_takes_a_purpose_with_its_call(parse, tmp_path):
    thoughts = [item("reasoning", summary=[{"text": part} for part in parts]) for parts in ("a", "ab")]
    kept = [*prompt("go"), *thoughts, message("assistant", "so far"), record("compacted", message="so far")]
    undone = [*prompt("more"), call("a", "shell", cmd="ls", justification="why"), event("thread_rolled_back")]
    stepped, restarts = reading.read_by_line(READER, tmp_path / "steps.jsonl", kept + undone)
    assert (stepped.messages, restarts) == (parse(*kept).messages, 0)
