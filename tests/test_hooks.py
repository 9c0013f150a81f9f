import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejatui.agents.payloads import payload_of, read_payload, reply
from dejatui.config import folders
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.index.updates import backlog
from dejatui.index.updates.survey import survey
from dejatui.recall.freshness import Keeper
from dejatui.text.framing import framed
from tests.history import START, agent, append, claude, dejatui, found, indexed, lines

TODAY = (datetime.now(UTC) - START).days
HOOK = [sys.executable, "-m", "dejatui", "hook"]


def solved(name="old"):
    return claude(
        name,
        "login fails after token rotation",
        agent("Fixed by reloading the JWKS cache after rotateKey."),
        day=TODAY,
    )


def hook(*arguments, raw=None, python=(), **fields):
    payload = json.dumps({"session_id": "now", "cwd": "/work/api", **fields}).encode()
    done = subprocess.run(
        [HOOK[0], *python, *HOOK[1:], *arguments], input=payload if raw is None else raw, capture_output=True
    )
    assert done.returncode == 0
    return done


def context_of(done):
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_session_opens_with_what_was_concluded_even_before_any_index():
    solved()
    answer = json.loads(hook("start", hook_event_name="SessionStart").stdout)
    assert answer.keys() == {"hookSpecificOutput"}
    assert answer["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "reloading the JWKS cache" in answer["hookSpecificOutput"]["additionalContext"]


def test_the_last_words_of_the_previous_session_are_taken_in_first():
    path = solved()
    indexed()
    append(path, lines("and the skew?", agent("Allowed thirty seconds of clock skew."), day=TODAY))
    assert "thirty seconds" in context_of(hook("start"))


def test_a_prompt_hook_answers_without_the_heavy_imports():
    solved()
    indexed()
    done = hook("prompt", prompt="token rotation broke login again", python=["-X", "importtime"])
    assert "JWKS" in context_of(done)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert not loaded & {
        "dejatui.notes",
        "textual",
        "rich",
        "re2",
        "orjson",
        "dataclasses",
        "numpy",
        "rapidfuzz",
        "subprocess",
    }


def test_a_note_is_offered_before_the_command_that_it_names_and_no_decision_is_made(home, monkeypatch):
    (home / "api/.git").mkdir(parents=True)
    monkeypatch.chdir(home / "api")
    assert dejatui("remember", "Take a snapshot first.", "--trigger", "alembic upgrade").returncode == 0
    call = {"cwd": str(home / "api"), "hook_event_name": "PreToolUse", "tool_name": "Bash"}
    assert hook("tool", **call, tool_input={"command": "alembic history"}).stdout == b""
    answer = json.loads(hook("tool", **call, tool_input={"command": "uv run alembic upgrade head"}).stdout)
    assert answer["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    assert "Take a snapshot first." in answer["hookSpecificOutput"]["additionalContext"]


def test_compaction_takes_the_transcript_in_and_prints_nothing():
    path = solved("now")
    assert hook("compact", transcript_path=str(path)).stdout == b""
    assert found("rotateKey", library=Library()) == ["now"]


@pytest.mark.parametrize(
    ("event", "trigger", "is_told_again"),
    [("PreCompact", "auto", True), ("PreCompress", "manual", True), ("PreCompress", "auto", False)],
)
def test_a_prompt_brings_the_digest_again_after_a_real_compaction(event, trigger, is_told_again):
    solved()
    indexed()
    assert "JWKS" in context_of(hook("prompt", "--with-digest", prompt="hi"))
    hook("compact", hook_event_name=event, trigger=trigger)
    assert bool(hook("prompt", "--with-digest", prompt="hi").stdout) == is_told_again


def test_only_this_projects_new_lines_are_taken_in_while_the_agent_waits():
    path = solved()
    library = indexed()
    append(path, lines("a quokka", day=TODAY))
    keeper, work = Keeper(library, ""), survey(library.db, library.settings, library.gate)
    assert keeper.catch_up(work, project="/work/web") and not found("quokka", library=Library())
    assert keeper.catch_up(work, project="/work/api") and found("quokka", library=Library()) == ["old"]


def test_off_is_silent_and_writes_nothing(monkeypatch):
    solved()
    monkeypatch.setenv("DEJA_RECALL", "off")
    assert hook("start").stdout == b""
    assert not os.path.exists(folders().data)


@pytest.mark.parametrize(
    ("arguments", "raw"),
    [
        (["prompt"], b'{"prompt": "half a pay'),
        (["prompt"], b"\xff\xfe\x00[[[" * 1000),
        (["prompt"], b'{"cwd": "/a\\u0000b", "prompt": "\\ud800 rotation", "session_id": "../../x"}'),
        (["nonsense", "--what"], b""),
    ],
    ids=["cut short", "not text", "odd strings", "bad arguments"],
)
def test_bad_input_exits_0_in_silence(arguments, raw):
    assert hook(*arguments, raw=raw).stdout == b""


def test_a_broken_config_exits_0_in_silence():
    solved()
    os.makedirs(folders().settings)
    with open(os.path.join(folders().settings, "config.toml"), "w") as file:
        file.write("redact = = =")
    assert hook("start").stdout == b""


def test_a_stream_that_is_left_open_is_not_waited_for():
    source, sink = os.pipe()
    os.write(sink, b'{"prompt": "hello", "cwd": "/work"}')
    assert read_payload(source).prompt == "hello"
    os.close(sink)
    os.close(source)


def test_a_busy_writer_is_not_waited_for_and_what_is_stored_answers():
    solved()
    indexed()
    claude("new", "unindexed so far", day=TODAY)
    lock = WriterLock(folders())
    assert lock.try_acquire()
    context = context_of(hook("start"))
    assert "JWKS" in context and "unindexed" not in context


def test_a_small_update_by_another_process_is_given_a_moment(monkeypatch):
    solved()
    lock, library = WriterLock(folders()), Library()
    assert lock.try_acquire()
    monkeypatch.setattr(time, "sleep", lambda _: lock.release())
    keeper, work = Keeper(library, "/work/api"), survey(library.db, library.settings, library.gate)
    with monkeypatch.context() as large:
        large.setattr(backlog, "QUICK_BYTES", 10)
        assert not keeper.outwait_writer(work)
    assert keeper.outwait_writer(work) and keeper.keep_up()


def test_antigravity_is_told_at_every_call_since_it_keeps_nothing():
    solved()
    for number in (0, 2):
        [step] = json.loads(hook("start", "--format", "antigravity", invocationNum=number).stdout)[
            "injectSteps"
        ]
        assert "JWKS" in step["ephemeralMessage"]


def test_a_stream_that_cannot_be_read_is_an_empty_payload():
    assert read_payload(999) == payload_of({})


def test_large_work_is_left_to_one_detached_process(monkeypatch):
    solved()
    monkeypatch.setattr(backlog, "QUICK_BYTES", 10)
    keeper = Keeper(Library(), "/work/api")
    assert not keeper.keep_up()
    first = keeper._process
    keeper.update_later()
    assert keeper._process == first
    assert os.getpgid(first) != os.getpgid(0)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert keeper.keep_up()
    assert found("rotateKey", library=Library()) == ["old"]


@pytest.mark.parametrize(
    "fields",
    [
        {"session_id": "s", "cwd": "/w", "tool_input": {"command": "ls -l"}},
        {"sessionId": "s", "workspaceRoot": "/w", "toolInput": {"command": ["ls", "-l"]}},
        {"sessionId": "s", "cwd": "/w", "toolArgs": '{"command": "ls -l"}'},
        {"conversation_id": "s", "workspace_roots": ["/w"], "tool_input": {"command": "ls -l"}},
        {"conversationId": "s", "workspacePaths": ["/w"], "toolCall": {"args": {"CommandLine": "ls -l"}}},
    ],
)
def test_each_hosts_spelling_is_read(fields):
    payload = payload_of(fields)
    assert (payload.session_id, payload.folder, payload.command) == ("s", "/w", "ls -l")


def test_cursor_always_gets_json_before_a_command_and_no_verdict():
    assert reply("claude", "tool", payload_of({"hook_event_name": "preToolUse"}), "") == "{}"
    assert reply("claude", "tool", payload_of({"hook_event_name": "PreToolUse"}), "") == ""


def test_each_host_gets_its_own_shape():
    text, nobody = framed("x"), payload_of({})
    cursor = json.loads(
        reply("claude", "prompt", payload_of({"hook_event_name": "beforeSubmitPrompt"}), text)
    )
    assert (cursor["continue"], cursor["additional_context"]) == (True, text)
    assert json.loads(reply("copilot", "start", nobody, text)) == {"additionalContext": text}
    assert json.loads(reply("antigravity", "start", nobody, text)) == {
        "injectSteps": [{"ephemeralMessage": text}]
    }
    assert [reply(form, "start", nobody, "") for form in ("claude", "text", "antigravity")] == ["", "", "{}"]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["command", "args", "text"]), inner)
    ),
    max_leaves=5,
)
FIELDS = ("cwd", "prompt", "session_id", "tool_input", "toolArgs", "toolCall", "source", "hook_event_name")


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(FIELDS), ANY_JSON))
def test_any_json_gives_a_payload_of_text(fields):
    payload = payload_of(fields)
    assert all(isinstance(value, str) and "\0" not in value for value in payload[:6])
    assert (
        json.loads(reply("claude", "prompt", payload, "x"))["hookSpecificOutput"]["additionalContext"] == "x"
    )
