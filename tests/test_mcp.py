import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from dejatui.agents.protocol import LONGEST_FRAME, Server
from dejatui.agents.server import History
from dejatui.config import folders
from dejatui.index.lock import WriterLock
from dejatui.recall.answers import BUDGET, ELSEWHERE
from dejatui.recall.freshness import Keeper
from tests.history import agent, call, claude, dejatui_json, indexed, ran, result


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    folder = home / "api"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return str(folder)


def solved(name, cwd, answer="Reloaded the JWKS cache."):
    return claude(
        name,
        "login fails after token rotation",
        ran("pytest", "KeyError: unknown signing kid", failed=True),
        call("e", "Edit", file_path=f"{cwd}/auth/jwks.py", old_string="cached()", new_string="reload()"),
        result("e", "ok"),
        call("again", "Bash", command="pytest"),
        result("again", "3 passed"),
        agent(answer),
        cwd=cwd,
    )


def ask(tool, server=None, meta=None, **arguments):
    text, failed = (server or History()).call(tool, arguments, meta or {})
    return f"FAILED {text}" if failed else text


def exchange(*frames):
    lines = (frame if isinstance(frame, bytes) else json.dumps(frame).encode() for frame in frames)
    output = io.BytesIO()
    Server(History(), {"name": "dejatui", "version": "1"}, output).serve(io.BytesIO(b"\n".join(lines)))
    return list(map(json.loads, output.getvalue().splitlines()))


def request(method, key=1, **params):
    return {"jsonrpc": "2.0", "id": key, "method": method, "params": params}


def setting(name, text):
    Path(folders().settings).mkdir(parents=True, exist_ok=True)
    Path(folders().settings, name).write_text(text)


QUESTIONS = [
    ("recall", {"query": "token rotation"}),
    ("context", {"query": "token rotation"}),
    ("blame", {"path": "jwks.py"}),
    ("fix", {"error": "KeyError: unknown signing kid"}),
]


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_can_use_every_tool(project, mode, version):
    from mcp import Client, StdioServerParameters

    solved("old", project)
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "dejatui", "mcp"], env=dict(os.environ)
    )

    async def use():
        async with Client(server, mode=mode) as client:
            listed = [tool.name for tool in (await client.list_tools()).tools]
            calls = [*QUESTIONS, ("remember", {"text": "Keys rotate weekly."})]
            return client.protocol_version, listed, [await client.call_tool(*one) for one in calls]

    agreed, listed, results = anyio.run(use)
    assert (agreed, listed) == (version, ["recall", "context", "blame", "fix", "remember"])
    assert not any(one.is_error for one in results)
    cited = indexed().catalog.find("old").id
    assert all(cited in one.content[0].text for one in results[:4])


def test_it_leaves_when_its_input_ends_and_loads_no_screen_or_sdk():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dejatui", "mcp"],
        input=json.dumps(request("tools/call", name="recall", arguments={"query": "x"})),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and json.loads(done.stdout)["result"]["isError"] is False
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"textual", "rich", "mcp", "numpy"}


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (b"{not json", -32700),
        (b"[" * 200_000, -32700),
        (b'"' + b"x" * LONGEST_FRAME + b'"', -32600),
        (b"[]", -32600),
        (b'{"jsonrpc": "2.0", "id": NaN, "method": "ping"}', -32600),
        ({"id": 1, "method": "ping"}, -32600),
        (request("resources/list"), -32601),
        (request("tools/call", name=["recall"]), -32602),
        (request("tools/call", name="recall", arguments=[]), -32602),
        (request("tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "2099-01-01"}), -32022),
    ],
    ids=range(10),
)
def test_a_bad_request_gets_an_error_and_serving_goes_on(frame, code):
    refusal, pong = exchange(frame, request("ping", 2))
    assert (refusal["error"]["code"], pong) == (code, {"jsonrpc": "2.0", "id": 2, "result": {}})


def test_ids_are_echoed_exactly_and_notifications_get_no_reply():
    keys = [0, "5", 5.0, 2**80, "\ud800"]
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
    *replies, batch = exchange(notice, *(request("ping", key) for key in keys), [notice, request("ping", 9)])
    assert [repr(reply["id"]) for reply in replies] == list(map(repr, keys))
    assert [reply["id"] for reply in batch] == [9]


def test_an_editors_open_folder_is_the_project():
    solved("old", "/work/my web")
    *_, asked, answer = exchange(
        request("initialize", protocolVersion="2025-06-18", capabilities={"roots": {}}),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": "roots", "result": {"roots": [{"uri": "file:///work/my%20web"}]}},
        request("tools/call", name="recall", arguments={"query": "rotation"}),
    )
    assert asked["method"] == "roots/list" and "JWKS" in answer["result"]["content"][0]["text"]


@pytest.mark.parametrize(("tool", "arguments"), QUESTIONS)
class TestEveryTool:
    def test_it_keeps_to_the_project_and_says_what_is_elsewhere(self, tool, arguments):
        solved("theirs", "/client/api")
        theirs = indexed().catalog.find("theirs").id
        here = ask(tool, **arguments)
        assert theirs not in here and "/client" not in here and ELSEWHERE in here
        assert theirs in ask(tool, **arguments, all_projects="true")

    def test_the_config_can_forbid_other_projects(self, tool, arguments):
        solved("theirs", "/client/api")
        setting("config.toml", "[recall]\nall_projects = false\n")
        assert ELSEWHERE not in ask(tool, **arguments)
        assert ask(tool, **arguments, all_projects=True).startswith("FAILED The user's settings")
        assert "all_projects" not in json.dumps(History().listed())

    def test_its_own_project_wins_over_a_namesake(self, project, tool, arguments):
        solved("ours", project)
        solved("theirs", "/client/api")
        catalog, text = indexed().catalog, ask(tool, **arguments)
        assert catalog.find("ours").id in text and catalog.find("theirs").id not in text
        assert text.startswith("<dejatui-recall>Reference data")

    def test_a_running_server_sees_a_new_session_and_a_forget(self, project, tool, arguments):
        server = History()
        assert "claude session" not in ask(tool, server, **arguments)
        solved("old", project)
        assert "claude session" in ask(tool, server, **arguments)
        lock = WriterLock(folders())
        assert lock.try_acquire()
        setting("tombstones", "claude:old\n")
        assert "claude session" not in ask(tool, server, **arguments)

    def test_the_session_that_the_host_names_is_left_out(self, project, tool, arguments):
        solved("now", project)
        assert "claude session" not in ask(tool, meta={"threadId": "now"}, **arguments)

    def test_a_secret_is_masked_even_with_redaction_off(self, project, tool, arguments):
        token = "gh" + "p_" + "a1B2c3D4e5" * 3 + "f6G7h8"
        setting("config.toml", "redact = false\n")
        path = solved("old", project)
        path.write_text(
            re.sub(r"(rotation|cache|reload\(\)|3 passed|(?<=\")pytest)", rf"\1 {token} ", path.read_text())
        )
        text = ask(tool, **arguments)
        assert token[:12] not in text and "[redacted:" in text


def test_claude_codes_name_for_the_session_holds_until_another_begins(project, monkeypatch):
    first = solved("first", project)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first")
    assert "JWKS" not in ask("recall", query="rotation")
    os.utime(first, (1, 1))
    claude("after-clear", "hello", cwd=project)
    assert "JWKS" in ask("recall", query="rotation")


def test_paging_reaches_every_session_once_within_the_budget(project):
    for number in range(12):
        claude(f"s{number}", "轮换 rotation " * 500, agent("很长的回答。" * 500), cwd=project)
    server, offset, seen = History(), "0", []
    while offset:
        text = ask("recall", server, query="rotation", offset=offset)
        assert len(text.encode()) < BUDGET + 500
        seen += re.findall(r"claude session (\w+)", text)
        offset = next((float(number) for number in re.findall(r"offset=(\d+)", text)), None)
    assert len(seen) == len(set(seen)) == 12


def test_context_reads_a_session_by_id_from_any_message(project):
    solved("old", project)
    solved("theirs", "/client/api")
    catalog = indexed().catalog
    assert "Files changed" in ask("context", query=catalog.find("old").id)
    page = ask("context", id="old", offset=5)
    assert "[7] agent: Reloaded the JWKS cache." in page and "[4]" not in page
    assert ask("context", id="theirs").startswith("FAILED That session belongs to another project")
    assert ask("context", id="nobody").startswith("FAILED No session has that id")


@pytest.mark.parametrize(
    "arguments",
    [{}, {"query": " "}, {"query": ["x"]}, {"query": "x" * 50_000}, {"query": "x", "offset": -1}],
    ids=["none", "blank", "list", "huge", "negative"],
)
def test_a_bad_argument_is_named_and_not_echoed(arguments):
    assert re.fullmatch(r"FAILED (query|offset) .{10,80}", ask("recall", **arguments))


def test_remember_keeps_a_labelled_note_for_this_project_alone(project):
    assert ask("remember", text="Signing keys rotate weekly.", type="Decision").startswith("Saved as note")
    [note] = dejatui_json("notes", "list")["notes"]
    assert (note["text"], note["type"]) == ("Signing keys rotate weekly.", "decision")
    assert "from an agent: Signing keys rotate weekly." in ask("recall", query="signing keys")
    os.chdir("/")
    assert "weekly" not in ask("recall", query="signing keys")


def test_the_user_is_not_called_you(project):
    solved("old", project)
    assert "[0] user: login fails" in ask("recall", query="token rotation")


def test_it_serves_from_a_folder_that_was_deleted(home, monkeypatch, project):
    solved("old", project)
    (home / "gone").mkdir()
    monkeypatch.chdir(home / "gone")
    (home / "gone").rmdir()
    assert "JWKS" in ask("recall", query="token rotation", all_projects=True)


def test_one_server_sees_others_commits_and_an_index_made_anew(project):
    solved("old", project)
    server = History()
    assert "JWKS" in ask("recall", server, query="token rotation")
    solved("new", project, "Pinned the quokka.")
    indexed()
    assert "quokka" in ask("recall", server, query="quokka")
    shutil.rmtree(folders().data)
    solved("newer", project, "Pinned the wombat.")
    indexed()
    assert "wombat" in ask("recall", server, query="wombat")


@pytest.mark.parametrize("helper_dies", [False, True])
def test_a_running_server_answers_from_what_was_written_just_before_each_call(project, helper_dies):
    solved("old", project)
    indexed()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "dejatui", "mcp"], text=True, **pipes) as server:

        def called(tool, **arguments):
            frame = request("tools/call", name=tool, arguments=arguments)
            print(json.dumps(frame), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]["content"][0]["text"]

        assert "JWKS" in called("recall", query="token rotation")
        [helper] = psutil.Process(server.pid).children()
        if helper_dies:
            helper.kill()
        for animal in ("quokka", "wombat"):
            assert "No session has that id" in called("context", id=animal)
            solved(animal, project, f"Pinned the {animal}.")
            assert f"Pinned the {animal}" in called("context", id=animal)
        dejatui_json("forget", "--session", "quokka", "--yes")
        assert "Pinned" not in called("recall", query="quokka")
        setting("config.toml", "not toml")
        assert "config.toml" in called("recall", query="wombat")
        setting("config.toml", "")
        solved("last", project, "Pinned the numbat.")
        assert "Pinned the numbat" in called("recall", query="numbat")


def test_a_lookout_that_stays_leaves_when_its_parent_does():
    script = (
        "from dejatui.index.updates import lookout as l; import os; os.dup2(1, 99); l.Lookout(stays=True)"
    )
    # It inherits the high descriptor, so the output ends only once it has gone.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30).returncode == 0


def test_a_filter_in_the_query_does_not_hide_a_note():
    ask("remember", text="PgBouncer listens on port 6432")
    assert "port 6432" in ask("recall", query="pgbouncer agent:claude since:30d")


def test_an_update_that_the_system_has_reaped_does_not_fail_later_calls(monkeypatch):
    started = []
    # To `waitpid`, a process that is no child of ours is like one that has been reaped.
    monkeypatch.setattr(os, "posix_spawn", lambda *_, **__: started.append(1) or os.getppid())
    keeper = Keeper(indexed(), ".")
    keeper.update_later()
    keeper.update_later()
    assert len(started) == 2


@pytest.mark.parametrize("dumps", [2, 5, 12])
def test_words_that_meet_by_chance_do_not_lead_and_paging_reaches_each_hit_once(project, dumps):
    log = ("nothing to see here " * 200).join(["add ", "agent ", "header ", ""])
    for number in range(dumps):
        claude(f"dump{number}", f"look {number}", ran("cat notes", log), cwd=project)
    claude("work", "add a user agent", agent("The agent header is set."), agent("Any header."), cwd=project)
    claude("part", "the agent header", agent("The agent header is odd."), cwd=project)
    ids = {one.session_id: one.id for one in indexed().catalog.stored()}
    server, offset, seen = History(), 0, []
    while offset is not None:
        text = ask("recall", server, query="add agent header", offset=offset)
        seen += re.findall(r"claude session (\w+)", text)
        offset = next(map(int, re.findall(r"offset=(\d+)", text)), None)
    assert seen[0] == ids["work"]
    assert sorted(seen) == sorted(ids[name] for name in ids if name != "part")
