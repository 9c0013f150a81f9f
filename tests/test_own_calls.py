"""However an agent records a use of dejatui, it is known for one, so that a search cannot find itself."""

import json

import pytest

from dejatui.install import texts
from dejatui.sources.conversation import Conversation
from dejatui.text.framing import framed
from tests.history import claude, found, indexed, write
from tests.reading import stored_sessions

NAME, ASKED = "mcp__dejatui__recall", {"query": "gondola"}
SCRIPT = f"return await tools.{NAME}({json.dumps(ASKED)})"


def recorded(talk):
    [(_, messages)] = talk.recorder.take()
    return messages


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("tool_call", {"name": NAME, "arguments": ASKED}),
        ("use_mcp_tool", {"server_name": "dejatui", "tool_name": "recall", "arguments": json.dumps(ASKED)}),
        ("CallMcpTool", {"server": "dejatui", "toolName": "recall", "arguments": ASKED}),
        ("call_mcp_tool", {"ServerName": "dejatui", "ToolName": "recall", "Arguments": ASKED}),
        ("call_mcp_tool", {"ServerName": "dejatui", "ToolName": "recall", **ASKED}),
    ],
)
def test_a_call_through_a_dispatcher_gets_the_real_tools_name(tool, arguments):
    (talk := Conversation()).call(tool, "c", arguments)
    assert [(m.tool, m.text) for m in recorded(talk)] == [(NAME, f"{NAME} query: gondola")]


@pytest.mark.parametrize(("script", "tool"), [(SCRIPT, NAME), (f"tools.bash('make'); {SCRIPT}", "codemode")])
def test_a_script_is_named_for_an_mcp_tool_only_if_it_does_nothing_else(script, tool):
    (talk := Conversation()).call("codemode", "c", {"code": script})
    assert [(m.tool, script in m.text) for m in recorded(talk)] == [(tool, True)]


@pytest.mark.parametrize(
    ("call", "tool"),
    [
        ({"type": "function_call", "name": "recall", "namespace": "mcp__dejatui", "arguments": ASKED}, NAME),
        (
            {"type": "function_call", "name": "recall", "namespace": "mcp__dejatui__", "arguments": ASKED},
            NAME,
        ),
        ({"type": "custom_tool_call", "name": "exec", "input": SCRIPT}, NAME),
        ({"type": "function_call", "name": "wait_agent", "namespace": "collaboration"}, "wait_agent"),
    ],
)
def test_codex_names_the_server_and_the_query_is_not_stored(call, tool):
    write(".codex/sessions/rollout-a.jsonl", json.dumps({"type": "response_item", "payload": call}) + "\n")
    [(_, messages)] = stored_sessions(indexed(), "codex")
    assert [(m.tool, m.text) for m in messages] == [(tool, tool)]


def test_a_call_that_the_api_made_for_claude_code_names_its_server():
    block = {"type": "mcp_tool_use", "id": "c", "server_name": "dejatui", "name": "recall", "input": ASKED}
    claude("one", "look it up", {"type": "assistant", "message": {"content": [block]}})
    assert (found(NAME, "exact"), found("gondola")) == (["one"], [])


def test_the_expansion_of_our_slash_command_is_not_a_typed_prompt():
    body = texts.command(["dejatui"], "markdown").rpartition("---\n")[2].strip()
    (talk := Conversation()).prompt(expanded := body.replace("$ARGUMENTS", "gondola"))
    assert [(m.role, m.text) for m in recorded(talk)] == [("user", "/deja gondola"), ("system", expanded)]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        (NAME, ASKED | {"description": "Look up gondola"}),
        ("Bash", {"command": "make", "description": framed("gondola")}),
    ],
)
def test_a_calls_stated_purpose_keeps_neither_our_query_nor_recalled_text(name, given):
    block = {"type": "tool_use", "id": "c", "name": name, "input": given}
    claude("one", "look it up", {"type": "assistant", "message": {"content": [block]}})
    assert found("gondola") == []
