"""What is particular to Cline, Roo Code, the two Copilots and Continue."""

import pytest

from dejatui.model import Tokens
from dejatui.sources import cline, continue_dev, copilot, copilot_vscode, roo
from tests import reading
from tests.history import indexed
from tests.stores import SESSION_ID, START, script, write_json, write_jsonl
from tests.stores import copilot_vscode as chats


def document(reader, path, content):
    write_json(path, content)
    return reading.read(reader, path)


def call(name, arguments):
    return {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": name, "name": name, "input": arguments}],
    }


def answer(name, content):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": content}]}


def test_cline_gives_each_command_of_a_batch_its_outcome(home):
    results = [{"result": "fine", "success": True}, {"error": "Command exited with code 2", "success": False}]
    commands = {"commands": ["ls", {"command": "make", "args": ["all"]}]}
    session = {"messages": [call("run_commands", commands), answer("run_commands", results)]}
    messages = document(cline.READER, home / "s/s.messages.json", session).messages
    assert [(messages[m.answers].text, m.ok, m.exit_code) for m in messages[2:]] == [
        ("ls", True, None),
        ("make all", False, 2),
    ]


def test_a_cline_fork_replays_what_predates_it(home):
    fork = {"forkedFromSessionId": "first", "forkedAt": START}
    write_json(home / "s/s.json", {"metadata": {"fork": fork, "git": {"branch": "trunk"}}})
    said = [{"content": "hm", "ts": START + step, "metrics": {"outputTokens": 5}} for step in (-1, 1)]
    facts, messages, _ = document(cline.READER, home / "s/s.messages.json", {"messages": said})
    assert [one.replayed for one in messages] == [True, False]
    assert (facts.parent_id, facts.branch, facts.usage) == ("first", "trunk", {"unknown": Tokens(0, 5)})


def test_a_cline_subagent_is_a_session_of_its_own_in_its_leads_folder(home):
    write_json(home / "s/s.json", {"cwd": "/srv", "metadata": {"title": "The lead's"}})
    session = {"agent": "subagent", "sessionId": "s", "messages": []}
    facts = document(cline.READER, home / "s/a.messages.json", session).facts
    assert facts[:3] == ("s__a", "/srv", None)
    assert (facts.subagent, facts.parent_id) == (True, "s")


@pytest.mark.parametrize(
    ("reader", "name"), [(cline.READER, "s.messages.json"), (copilot_vscode.READER, "s.json")]
)
def test_a_newer_format_is_refused(home, reader, name):
    with pytest.raises(OSError, match="newer"):
        document(reader, home / name, {"version": 9, "messages": [], "requests": []})


def test_roo_finds_typed_text_in_results_but_not_in_files(home):
    tagged = "<user_message>\nuse tabs\n</user_message>"
    task = [
        call("ask_followup_question", {"question": "Which?"}),
        answer("ask_followup_question", tagged),
        call("read_file", {"path": "/a"}),
        answer("read_file", tagged),
        {"role": "user", "content": "[ERROR] You did not use a tool"},
        {"role": "user", "content": "So far", "isSummary": True},
    ]
    write_json(home / "t/history_item.json", {"parentTaskId": "p"})
    result = document(roo.READER, home / "t/api_conversation_history.json", task)
    assert [role for role, _ in result.said] == ["assistant", "user", "tool", "output", "system", "system"]
    assert result.said[1] == ("user", "use tabs")
    assert (result.facts.subagent, result.facts.parent_id) == (True, "p")


def test_roo_reads_an_xml_diff_of_several_files(home):
    diff = "<diff><content><![CDATA[\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n]]></content></diff>"
    files = "".join(f"<file><path>{name}</path>{diff}</file>" for name in "xy")
    details = "<environment_details>\n# Current Workspace Directory (/srv) Files\n</environment_details>"
    task = [
        {"role": "user", "content": details},
        {"role": "assistant", "content": f"Now.<apply_diff><args>{files}</args></apply_diff>"},
    ]
    said = document(roo.READER, home / "t/api_conversation_history.json", task).said
    assert said == [("assistant", "Now."), ("edit", "*** /srv/x\n-a\n+b\n*** /srv/y\n-a\n+b")]


def test_roo_follows_its_storage_setting_unless_commented_out(home):
    user = home / ".config/Code/User"
    (user / "globalStorage/rooveterinaryinc.roo-cline").mkdir(parents=True)
    setting = '"roo-cline.customStoragePath": '
    (user / "settings.json").write_text(f'{{\n// {setting}"/old",\n{setting}"/new",\n}}')
    assert [root for root in roo.roots() if not root.startswith(str(home))] == ["/new/tasks"]


def events(home, *happened):
    write_jsonl(home / "s/events.jsonl", [{"type": kind, "data": data} for kind, data in happened])
    return reading.read(copilot.READER, home / "s/events.jsonl")


def test_copilot_does_not_take_a_subagents_brief_for_a_prompt(home):
    assert events(home, ("user.message", {"content": "Look", "source": "agent-1"})).said == [
        ("system", "Look")
    ]


@pytest.mark.parametrize("second_exit", [(150, 7), (250, 12)], ids=["from zero", "counted on"])
def test_copilot_counts_each_run_once(home, second_exit):
    def reply(output):
        return "assistant.message", {"model": "m", "outputTokens": output}

    def leave(sent, output):
        usage = {"inputTokens": sent, "outputTokens": output}
        return "session.shutdown", {"modelMetrics": {"m": {"usage": usage}}}

    result = events(home, reply(5), leave(100, 5), reply(7), leave(*second_exit), reply(1))
    assert result.facts.usage == {"m": Tokens(250, 13)}


REQUEST = "session.usage_record", {"usage": {"model": "m", "inputTokens": 100, "outputTokens": 5}}


def exit_after(requests):
    usage = {"inputTokens": 100 * requests, "outputTokens": 5 * requests}
    return "session.shutdown", {"modelMetrics": {"m": {"usage": usage}}}


def test_copilot_counts_recorded_requests_and_not_the_totals_that_repeat_them(home):
    result = events(home, REQUEST, exit_after(1), REQUEST, exit_after(2), exit_after(2), REQUEST)
    assert result.facts.usage == {"m": Tokens(300, 15)}


def test_a_copilot_fork_replays_what_predates_its_start(home):
    forked = f'Forked from "a (b)" ({SESSION_ID}) as "a (b) (fork)" (s).'
    start = "session.start", {"sessionId": "s"}
    copied = ("user.message", {"content": "old"}), REQUEST, exit_after(1)
    own = ("session.info", {"message": forked}), ("user.message", {"content": "new"}), REQUEST, exit_after(2)
    times = [START, *[START - 1000] * len(copied), *[START] * len(own)]
    happened = zip([start, *copied, *own], times, strict=True)
    path = home / "s/events.jsonl"
    write_jsonl(path, [{"type": kind, "data": data, "timestamp": time} for (kind, data), time in happened])
    reading.assert_resumable(copilot.READER, path, path.read_bytes(), seed=1)
    facts, messages, _ = reading.read(copilot.READER, path)
    assert [(one.text, one.replayed) for one in messages] == [("old", True), ("new", False)]
    assert (facts.parent_id, facts.usage) == (SESSION_ID, {"m": Tokens(100, 5)})


@pytest.mark.parametrize("written", ["it's: on", "'it''s: on'", '"it\'s: on"', "|-\n  it's:\n\n  on"])
def test_copilots_title_is_read_in_each_yaml_style(home, written):
    (home / "s").mkdir()
    (home / "s/workspace.yaml").write_text(f"name: {written}\nuser_named: true\n")
    assert events(home).facts.title == "it's: on"


def test_a_chat_in_both_encodings_is_listed_once_from_its_log(home):
    chats.write_document(home, script(home, 1))
    chats.write_log(home, script(home, 2))
    [(session, _)] = reading.stored_sessions(indexed(), "copilot-vscode")
    assert session.path.endswith(".jsonl")


def test_a_chat_without_rounds_is_read_from_what_the_panel_showed(home):
    fence, file = {"value": "\n```\n"}, {"path": "/srv/a.py"}
    terminal = {"command": "ls", "terminalCommandOutput": {"text": "a.py"}}
    parts = [
        *({"value": "See "}, {"kind": "inlineReference", "inlineReference": file}, {"value": "."}),
        *(fence, {"kind": "textEditGroup", "uri": file, "edits": [[{"text": "x = 1"}]]}, fence),
        {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolSpecificData": terminal},
    ]
    write_json(home / "w/workspace.json", {"folder": "vscode-remote://ssh-remote%2Bbox/srv/my%20shop"})
    chat = {"requests": [{"response": parts}]}
    result = document(copilot_vscode.READER, home / "w/chatSessions/s.json", chat)
    assert result.facts.cwd == "/srv/my shop"
    assert result.said == [
        ("assistant", "See a.py."),
        ("edit", "*** /srv/a.py\n+x = 1"),
        ("output", ""),
        ("command", "ls"),
        ("output", "a.py"),
    ]


def test_continues_placeholder_is_not_a_title(home):
    session = {"title": "New Session", "history": []}
    assert document(continue_dev.READER, home / "s.json", session).facts.title is None


def test_continues_cli_gives_the_model_the_cache_and_a_commands_own_error(home):
    spent = {"model": "m", "prompt_tokens_details": {"cached_tokens": 60}}
    state = {
        "toolCall": {"id": "a", "function": {"name": "Bash", "arguments": {"command": "make"}}},
        "status": "errored",
        "output": [{"content": "Error executing tool Bash: Error (exit code 3): no rule"}],
    }
    item = {"message": {"role": "assistant", "usage": spent}, "toolCallStates": [state]}
    session = {"history": [item], "usage": {"promptTokens": 100, "completionTokens": 5}}
    facts, (_, output), _ = document(continue_dev.READER, home / "s.json", session)
    assert (facts.usage, output.text, output.exit_code) == ({"m": Tokens(40, 5, 60)}, "no rule", 3)


@pytest.mark.parametrize("metadata", [{"displayRole": "system"}, {"kind": "recovery_notice"}])
def test_what_cline_marks_as_a_notice_is_no_prompt(home, metadata):
    said = [{"role": "user", "content": "so far", "metadata": metadata}, {"role": "user", "content": "go"}]
    parsed = document(cline.READER, home / "s/s.messages.json", {"messages": said})
    assert parsed.said == [("system", "so far"), ("user", "go")]


def test_a_cline_task_may_name_its_file_by_absolute_path(home):
    task = [call("write_to_file", {"absolutePath": "/p/a", "content": "x"}), answer("write_to_file", "Saved")]
    parsed = document(cline.READER, home / "tasks/1/api_conversation_history.json", task)
    assert [event.path for event in reading.successful_edits(parsed.messages)] == ["/p/a"]


@pytest.mark.parametrize("order", [1, -1])
def test_copilots_reasoning_counts_once_in_its_two_forms(home, order):
    forms = [("assistant.reasoning", {"content": "hm"}), ("assistant.message", {"reasoningText": "hm"})]
    assert events(home, *forms[::order]).said == [("thinking", "hm")]


def test_a_file_mentioned_in_cline_is_kept_apart_from_the_prompt(home):
    blocks = [{"type": "text", "text": "see @a"}, {"type": "file", "path": "/p/a", "content": "gondola"}]
    session = {"messages": [{"role": "user", "content": blocks}]}
    said = document(cline.READER, home / "s/s.messages.json", session).said
    assert said == [("user", "see @a"), ("system", "/p/a\ngondola")]
