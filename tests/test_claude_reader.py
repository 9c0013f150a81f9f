import json

import pytest

from dejatui.model import FileEvent, Tokens
from dejatui.sources.base import StartOver
from dejatui.sources.claude import READER
from tests import history, reading
from tests.reading import encode, read

SESSION = "11111111-1111-4111-8111-111111111111"
PARENT = "22222222-2222-4222-8222-222222222222"


def at(second):
    return f"2025-01-01T12:00:{second:06.3f}Z"


def user(content, **fields):
    common = {"sessionId": SESSION, "cwd": "/p", "timestamp": at(30)}
    return {"type": "user", "message": {"role": "user", "content": content}} | common | fields


def reply(*blocks, reply_id="m", model="opus", output=0, **fields):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    usage = {"input_tokens": 1, "output_tokens": output, "cache_read_input_tokens": 10}
    message = {"id": reply_id, "model": model, "content": blocks, "usage": usage}
    return user("", type="assistant", message=message, **fields)


def call(call_id, tool, **arguments):
    return reply({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})


def result(call_id, content, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}
    return user([block], **fields)


def queued(prompt, mode="prompt"):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode},
    }


def queue(operation, second, content="copy"):
    return {"type": "queue-operation", "operation": operation, "timestamp": at(second), "content": content}


def summary(text, leaf):
    return {"type": "summary", "summary": text, "leafUuid": leaf}


HUNK = {"oldStart": 4, "oldLines": 2, "newStart": 4, "newLines": 2, "lines": [" k", "-x = 1", "+x = 2"]}
CONVERSATION = [
    summary("Early", "u1"),
    queue("enqueue", 10),
    queue("dequeue", 10),
    user("copied", uuid="u1", timestamp=at(1), gitBranch="main"),
    user([{"type": "text", "text": "private prompt"}], origin={"kind": "human"}),
    reply({"type": "thinking", "thinking": "private thought"}, "private reply", output=5),
    call("a", "Edit", file_path="a.py", old_string="1", new_string="private code"),
    call("b", "Bash", command="private command"),
    result("b", [{"type": "text", "text": "Exit code 2"}], failed=True),
    result("a", "private output", toolUseResult={"filePath": "/p/a.py", "structuredPatch": [HUNK]}),
    queue("enqueue", 20, "private afterthought"),
    queue("remove", 21),
    call("c", "MultiEdit", file_path="/a", edits=[{"old_string": "1", "new_string": "2"}]),
    call("d", "Read", file_path="/a", limit=1),
    {"type": "system", "subtype": "away_summary", "content": "recap"},
    queued("private aside"),
    user("private aside", uuid="u2"),
    summary("Late", "u2"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / f"{SESSION}.jsonl"


@pytest.fixture
def parse(path):
    def parse(*records, path=path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(records))
        return read(READER, path)

    return parse


@pytest.mark.parametrize("folders", [(SESSION, PARENT), (PARENT, SESSION), (SESSION,)])
def test_a_subagent_that_a_fork_copied_is_one_session(home, folders):
    for folder in folders:
        path = home / f".claude/projects/-p/{folder}/subagents/agent-a1.jsonl"
        path.parent.mkdir(parents=True)
        path.write_bytes(encode([user("look", sessionId=PARENT), reply("seen", sessionId=PARENT)]))
        library = history.indexed()
    [(session, messages)] = reading.stored_sessions(library, "claude")
    assert max(folders) in session.path and len(messages) == 2


def test_the_store_follows_its_variables(home, monkeypatch):
    assert READER.roots() == [f"{home}/.claude/projects"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/moved")
    assert READER.roots() == ["/moved/projects"]
    monkeypatch.setenv("DEJA_CLAUDE_ROOT", "/named")
    assert READER.roots() == ["/named"]


def test_only_transcripts_are_listed(monkeypatch):
    monkeypatch.setenv("DEJA_CLAUDE_ROOT", "/memory/projects")
    names = ["a.jsonl", "agent-b.jsonl", "agent-b.meta.json", "journal.jsonl"]
    assert READER.transcripts("/memory/projects/-p/s/subagents", names) == names[:2]
    assert READER.transcripts("/memory/projects/-p/memory/old", names) == []
    assert READER.transcripts("/memory/projects/-p/s/tool-results", names) == []


def test_saved_tool_results_are_not_walked_but_a_project_of_that_name_is():
    session, names = history.claude("one", "hello"), ["subagents", "tool-results"]
    assert READER.subfolders(str(session.with_suffix("")), names) == ["subagents"]
    assert READER.subfolders(str(session.parents[1]), names) == names


def test_facts_come_from_the_records_and_the_id_from_the_name(parse):
    facts, messages, _ = parse(
        {"type": "permission-mode"},
        user("hi", uuid="first", gitBranch="main"),
        reply("hello", cwd="/p/sub", gitBranch="fix"),
        reply("API Error", model="<synthetic>", gitBranch=""),
    )
    assert facts[:8] == (SESSION, "/p", None, "fix", "opus", False, None, "first")
    assert [(m.role, m.time) for m in messages] == [
        (role, 1_735_732_830_000) for role in ("user", "assistant", "system")
    ]


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (user("skill body", isMeta=True), [("system", "skill body")]),
        (user("so far", isCompactSummary=True), [("system", "so far")]),
        (user("wake", promptSource="system"), [("system", "wake")]),
        (user("done", origin={"kind": "task-notification"}), [("system", "done")]),
        (user("hello", origin={"kind": "peer"}), [("system", "hello")]),
        (user("<teammate-message id='a'>hi"), [("system", "<teammate-message id='a'>hi")]),
        (user("<system_instruction>x</system_instruction>\n\ngo"), [("system", "x"), ("user", "go")]),
        (user("<user-memory-input>use tabs</user-memory-input>"), [("user", "# use tabs")]),
        (call("a", "Bash", command="ls", description="Look"), [("thinking", "Look"), ("command", "ls")]),
        (user("look", isSidechain=True), [("system", "look")]),
        (user("[Request interrupted by user]"), [("system", "[Request interrupted by user]")]),
        (user("<local-command-stdout>Bye</local-command-stdout>"), [("system", "Bye")]),
        (user("<system-reminder>a</system-reminder>"), []),
        (user("<system-reminder>a</system-reminder>\ngo"), [("user", "go")]),
        (user("what is <system-reminder>?"), [("user", "what is <system-reminder>?")]),
        (user("<ide_selection>x</ide_selection> why"), [("system", "x"), ("user", "why")]),
        (user("<bash-input>ls</bash-input>"), [("user", "!ls")]),
        (user("<command-name>/clear</command-name><command-args></command-args>"), [("user", "/clear")]),
        (
            user(
                "<command-message>x</command-message><command-name>/x</command-name>"
                "<command-args>a b</command-args>"
            ),
            [("user", "/x a b")],
        ),
        (
            user([{"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": "it"}]),
            [("user", "it")],
        ),
        (reply({"type": "thinking", "thinking": "", "signature": "AAAA"}), []),
        (user("copy", type="api-request-blob"), []),
        ({"type": "attachment", "attachment": {"type": "file", "content": "x"}}, []),
        (
            {"type": "system", "subtype": "compact_boundary", "content": "Compacted"},
            [("system", "Compacted")],
        ),
        (queued("also this"), [("user", "also this")]),
        (queued("finished", "task-notification"), [("system", "finished")]),
    ],
)
def test_each_text_gets_its_true_role(parse, record, said):
    assert parse(record).said == said


def test_a_queued_prompt_counts_once_and_may_be_typed_again(parse):
    said = parse(queued("go"), user("go"), reply("ok"), user("go")).said
    assert said == [("user", "go"), ("assistant", "ok"), ("user", "go")]


TYPED, DELIVERED = queue("enqueue", 20, "go"), queue("remove", 21, None)


@pytest.mark.parametrize(
    "records",
    [
        [TYPED, DELIVERED],
        [TYPED, DELIVERED, queued("go")],
        [TYPED, queued("go"), DELIVERED],
        [TYPED, DELIVERED, user("go")],
        [TYPED, queue("dequeue", 21), user("go"), DELIVERED],
        [queue("enqueue", 19, "taken back"), queue("popAll", 19), TYPED, DELIVERED],
        [queue("enqueue", 19, "<task-notification>"), TYPED, DELIVERED, queue("enqueue", 22, "not yet")],
    ],
)
def test_a_prompt_typed_in_mid_turn_is_kept_once_whichever_records_hold_it(parse, records):
    said = parse(user("start"), *records, reply("ok"), reply("done")).said
    assert said == [("user", "start"), ("user", "go"), ("assistant", "ok"), ("assistant", "done")]


def test_a_queued_prompt_with_a_record_of_its_own_needs_no_second_read(parse, path):
    earlier = parse(user("start"), TYPED)
    whole = parse(user("start"), TYPED, DELIVERED, queued("go"), reply("ok"))
    assert read(READER, path, earlier) == whole


def test_what_was_typed_in_refusing_a_call_is_a_prompt(parse):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how, the user said:"
    parsed = parse(call("a", "Bash", command="rm x"), result("a", f"{refusal}\nkeep it", failed=True))
    assert parsed.said[1:] == [("output", refusal), ("user", "keep it")]
    assert parse(result("a", f"{refusal}\nkeep it")).said == [("output", f"{refusal}\nkeep it")]


def test_a_large_output_is_kept_beyond_its_preview(parse):
    printed = "line\n" * 50 + "last"
    shown = "<persisted-output>\nSaved to: /x\n\nPreview (first 2KB):\nline\n</persisted-output>"
    details = {"stdout": printed, "stderr": "", "persistedOutputPath": "/x"}
    said = parse(call("a", "Bash", command="make"), result("a", shown, toolUseResult=details)).said
    assert said[1] == ("output", f"{printed}\nSaved to: /x")


def test_interleaved_results_answer_their_own_calls(parse):
    messages = parse(
        call("a", "Bash", command="make"),
        call("b", "Read", file_path="a.py"),
        call("c", "Grep", pattern='"x"\\d'),
        result("c", ""),
        result("b", [{"type": "text", "text": "code\n\n<system-reminder>careful</system-reminder>"}]),
        result("a", "Exit code 2\nboom", failed=True),
        result("lost", "stray"),
    ).messages
    assert [(m.role, m.text, m.answers, m.ok, m.exit_code) for m in messages] == [
        ("command", "make", None, None, None),
        ("tool", "Read /p/a.py", None, None, None),
        ("tool", 'Grep pattern: "x"\\d', None, None, None),
        ("output", "", 2, True, None),
        ("output", "code", 1, True, None),
        ("output", "Exit code 2\nboom", 0, False, 2),
        ("output", "stray", None, True, None),
    ]
    assert messages[1].files == (FileEvent("read", "/p/a.py"),)


def test_an_edit_result_carries_the_numbered_diff(parse):
    edit, done = parse(
        call("a", "Edit", file_path="/p/a.py", old_string="1", new_string="2"),
        result("a", "ok", toolUseResult={"filePath": "/p/a.py", "structuredPatch": [HUNK]}),
    ).messages
    assert (edit.role, edit.text, edit.tool, edit.call_id) == ("edit", "*** /p/a.py\n-1\n+2", "Edit", "a")
    assert done.patch == "*** /p/a.py\n@@ -4,2 +4,2 @@\n k\n-x = 1\n+x = 2"
    assert done.files == (FileEvent("edit", "/p/a.py", 1, 1),)


def test_every_editing_tool_is_an_edit_and_only_successes_count(parse):
    pair = {"old_string": "a", "new_string": "b"}
    messages = parse(
        call("a", "Write", file_path="/w", content="1\n2\n"),
        call("b", "MultiEdit", file_path="/m", edits=[pair, pair]),
        call("c", "NotebookEdit", notebook_path="/n", new_source="x"),
        call("d", "Edit", file_path="/refused", **pair),
        call("e", "Edit", file_path="/interrupted", **pair),
        *(result(call_id, "ok") for call_id in "abc"),
        result("d", "no match", failed=True, toolUseResult="Error"),
    ).messages
    assert reading.successful_edits(messages) == [
        FileEvent("write", "/w", 2),
        FileEvent("edit", "/m", 2, 2),
        FileEvent("edit", "/n", 1),
    ]


def test_usage_counts_the_largest_line_of_each_reply(parse):
    lines = [("a", "opus", 5), ("b", "haiku", 7), ("a", "opus", 9), ("a", "opus", 2), ("c", "opus", 1)]
    facts = parse(*(reply("x", reply_id=i, model=model, output=n) for i, model, n in lines)).facts
    assert facts.usage == {"opus": Tokens(2, 10, 20), "haiku": Tokens(1, 7, 10)}


def test_titles_rank_custom_then_generated_then_own_summary(parse):
    records = [summary("Own", "u"), summary("Another session's", "elsewhere"), user("hi", uuid="u")]
    assert parse(*records[1:]).facts.title is None
    assert parse(*records).facts.title == "Own"
    generated = [{"type": "ai-title", "aiTitle": title} for title in ("First", "Last")]
    assert parse(*generated, *records).facts.title == "Last"
    assert parse({"type": "custom-title", "customTitle": "Mine"}, *generated).facts.title == "Mine"


def test_a_summary_of_lines_already_read_starts_over(parse, path):
    first = parse(user("hi", uuid="u"))
    assert parse(user("hi", uuid="u"), summary("Late", "u")).facts.title == "Late"
    with pytest.raises(StartOver):
        read(READER, path, first)


@pytest.mark.parametrize("folder", ["", f"{SESSION}/subagents", f"{SESSION}/subagents/workflows/w"])
def test_a_subagent_file_is_its_own_session(parse, tmp_path, folder):
    path = tmp_path / folder / "agent-ab12.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".meta.json").write_text('{"description": "Find it"}')
    facts, (prompt,), _ = parse(user("look", isSidechain=True, agentId="ab12"), path=path)
    assert (facts.session_id, facts.subagent, facts.parent_id, facts.title) == (
        "ab12",
        True,
        SESSION,
        "Find it",
    )
    assert (prompt.role, prompt.replayed) == ("user", False)


@pytest.mark.parametrize(
    ("opening", "marks", "parent"),
    [
        ([queue("enqueue", 20), queue("dequeue", 20)], {"timestamp": at(1)}, None),
        ([], {"forkedFrom": {"sessionId": PARENT}}, PARENT),
        ([], {"sessionId": PARENT}, PARENT),
    ],
)
def test_a_forks_copies_are_replayed_and_cost_nothing(parse, opening, marks, parent):
    copies = [user("old", uuid="root", **marks), reply("old", reply_id="a", output=100, **marks)]
    facts, messages, _ = parse(*opening, *copies, user("new"), reply("new", reply_id="b", output=3))
    assert [m.replayed for m in messages] == [True, True, False, False]
    assert (facts.parent_id, facts.lineage, facts.usage) == (parent, "root", {"opus": Tokens(1, 3, 10)})


@pytest.mark.parametrize(
    "records",
    [
        [queue("enqueue", 30.1), queue("dequeue", 30.1), user("a")],
        [queue("enqueue", 40), user("a"), reply("b"), queue("dequeue", 50)],
        [queue("enqueue", 29), queue("dequeue", 29), user("a"), reply("b", timestamp=at(1))],
        [user("a"), queue("enqueue", 40), queue("dequeue", 40), reply("b")],
    ],
    ids=["clock jitter", "typed ahead", "clock set back", "queued later"],
)
def test_ordinary_sessions_are_not_forks(parse, records):
    assert not any(message.replayed for message in parse(*records).messages)


def test_a_renamed_file_is_not_a_fork(parse, tmp_path):
    assert not parse(user("a"), path=tmp_path / "backup.jsonl").messages[0].replayed


def test_an_abandoned_branch_stays(parse):
    said = parse(user("first try", parentUuid="p"), user("second try", parentUuid="p")).said
    assert said == [("user", "first try"), ("user", "second try")]


def test_the_cursor_holds_no_message_text(parse):
    assert "private" not in json.dumps(parse(*CONVERSATION[:-2]).cursor)


def test_a_value_of_the_wrong_type_costs_only_its_record(parse):
    for records in reading.with_wrong_types(CONVERSATION):
        parsed = parse(*records, user("still here"))
        reading.assert_well_typed(parsed)
        assert parsed.said[-1] == ("user", "still here")


@pytest.mark.parametrize("seed", range(20))
def test_reading_in_steps_equals_reading_whole(path, seed):
    reading.assert_resumable(READER, path, encode(CONVERSATION), seed)


def test_no_line_of_the_samples_is_lost(samples):
    for source in (samples / "home/.claude/projects").rglob("*.jsonl"):
        assert read(READER, source).cursor.skipped == 0


def test_samples_read_the_same_in_steps_and_only_the_fork_replays(samples, tmp_path):
    forks = []
    for seed, source in enumerate(sorted((samples / "home/.claude/projects").rglob("*.jsonl"))):
        reading.assert_resumable(READER, tmp_path / source.name, source.read_bytes(), seed)
        forks += [source.name[:8]] * any(m.replayed for m in read(READER, source).messages)
    assert forks == ["ba91be5a"]


def test_a_reminder_inside_a_line_is_the_users_own_text(parse):
    typed = "why does <system-reminder>this</system-reminder> appear?"
    _, messages, _ = parse(user(typed + "\n\n" + "<system-reminder>\ninjected\n</system-reminder>" * 2))
    assert [message.text for message in messages] == [typed]


def removed(content, reason="absorbed_mid_turn"):
    return queue("remove", 21, content) | {"reason": reason}


NOTICE, OTHER, DEQUEUED = "<task-notification>", queue("enqueue", 20, "other"), queue("dequeue", 22, None)


@pytest.mark.parametrize(
    ("records", "prompts"),
    [
        ([TYPED, removed("go", "cleared_on_cancel")], []),
        ([TYPED, removed(NOTICE), reply("ok"), queue("popAll", 22, "go")], []),
        ([TYPED, removed(NOTICE), reply("ok"), DEQUEUED, user("go")], ["go"]),
        ([TYPED, OTHER, removed("other"), reply("ok"), queue("popAll", 22, "go")], ["other"]),
        ([TYPED, OTHER, queue("popOne", 21, "go"), DELIVERED], ["other"]),
        ([TYPED, OTHER, queue("popOne", 21, None), DELIVERED], ["go"]),
        ([TYPED, OTHER, DELIVERED, DELIVERED], ["go", "other"]),
        ([TYPED, OTHER, DEQUEUED, user("go"), reply("ok"), DELIVERED], ["go", "other"]),
        ([TYPED, reply("ok"), user("new"), OTHER, DELIVERED], ["new", "other"]),
        ([TYPED, DELIVERED, reply("ok"), DEQUEUED, user("go")], ["go"]),
        ([TYPED, removed("go"), reply("ok"), queued("go")], ["go"]),
        ([TYPED, DELIVERED, reply("ok"), user("go")], ["go", "go"]),
        ([TYPED, DELIVERED, reply("ok"), TYPED, DEQUEUED, user("go")], ["go", "go"]),
        ([TYPED, DELIVERED, reply("ok"), DEQUEUED, user("wake", isMeta=True), user("go")], ["go", "go"]),
        ([TYPED, TYPED, DELIVERED, reply("ok"), DEQUEUED, user("go")], ["go", "go"]),
    ],
)
def test_a_queued_prompt_shows_once_unless_it_was_taken_back(parse, path, records, prompts):
    records = [user("start"), *records, reply("done")]
    whole = parse(*records)
    assert [text for role, text in whole.said if role == "user"] == ["start", *prompts]
    stepped, restarts = reading.read_by_line(READER, path, records)
    assert stepped == whole and restarts <= len(prompts)


@pytest.mark.parametrize("kind", ["human", "channel", "not-yet-invented"])
def test_an_origin_that_may_be_a_person_is_a_prompt_unless_marked(parse, kind):
    records = user("go", origin={"kind": kind}), user("alert", origin={"kind": kind}, isMeta=True)
    assert parse(*records).said == [("user", "go"), ("system", "alert")]


def test_a_forks_copy_of_a_call_includes_its_purpose(parse):
    copied = call("a", "Bash", command="ls", description="Look") | {"sessionId": PARENT}
    assert [m.replayed for m in parse(copied, user("go")).messages] == [True, True, False]
