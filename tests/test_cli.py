import os
import subprocess
import sys

import pytest

from dejatui.cli.arguments import COMMANDS, parse, parser_of
from tests.history import agent, claude, codex, dejatui, dejatui_json, ran

SESSION_KEYS = {
    "id",
    "session_id",
    "harness",
    "project",
    "cwd",
    "title",
    "started",
    "updated",
    "path",
    "messages",
    "archived",
}


@pytest.fixture(autouse=True)
def two_sessions(home):
    claude(
        "abc-1",
        "push with --no-verify",
        ran("git push", "Exit code 1\nrejected", failed=True),
        agent("Done."),
    )
    codex("abc-2", "the index is \x1b]0;evil\x07slow [/bold] \u202e库")


def test_index_reports_what_changed():
    assert dejatui_json("index") == {"sessions": 2, "messages": 5, "changed": 2}
    assert dejatui("index").stdout == "2 sessions, 5 messages, 0 changed\n"


def test_search_builds_the_index_and_keeps_its_promised_keys():
    answer = dejatui_json("search", "rejected")
    [hit] = answer["hits"]
    assert answer | {"hits": []} == {
        "query": "rejected",
        "total": 1,
        "total_exact": True,
        "stemmed": False,
        "stale": False,
        "hits": [],
        "notes": [],
        "more_notes": False,
    }
    assert set(hit) >= SESSION_KEYS | {"tier", "score", "matches", "variants", "cosine", "snippets"}
    assert (hit["project"], hit["started"], hit["archived"]) == ("api", "2026-03-10T12:00:00Z", False)
    assert (hit["snippets"][0]["role"], hit["snippets"][0]["message"]) == ("output", 2)


@pytest.mark.parametrize(
    ("arguments", "sessions"),
    [
        (["search", "--", "--no-verify"], ["abc-1"]),
        (["search", "push", "--limit", "5", "with"], ["abc-1"]),
        (["search", "--no-verify push"], ["abc-1"]),
        (["search", "index"], ["abc-2"]),
        (["search", "--re", r"rej\w+"], ["abc-1"]),
        (["search", "push", "--role", "output"], []),
        (["search", "push", "--harness", "codex"], []),
        (["search", "push", "--session", "abc-2"], []),
        (["search", "push", "--project", "api", "--since", "2026-01-01"], ["abc-1"]),
        (["search", "push", "--offset", "1"], []),
        (["last", "--harness", "codex"], ["abc-2"]),
        (["last", "0"], []),
    ],
)
def test_flags_choose_sessions(arguments, sessions):
    answer = dejatui_json(*arguments)
    assert [one["session_id"] for one in answer.get("hits", answer.get("sessions"))] == sessions


def test_show_pages_through_messages_by_any_id_that_we_print():
    our_id = dejatui_json("search", "push")["hits"][0]["id"]
    for reference in (our_id, our_id[:6], f'"{our_id}"', "ABC-1", "claude:abc-1"):
        answer = dejatui_json("show", reference, "--offset", "1", "--limit", "1")
        assert [(one["role"], one["text"]) for one in answer["messages"]] == [("command", "git push")]
    assert "[2] output  2026-03-10 12:00  exit 1\n" in dejatui("show", our_id).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["show", "nope"], 3, "No session has the id nope"),
        (["show", "abc"], 2, "could be any of 2 sessions"),
        (["show", ""], 2, "empty"),
        (["search", "--limt", "3"], 2, "unrecognized arguments: --limt"),
        (["index", "--reb"], 2, "unrecognized arguments"),
        (["index", "is", "slow"], 2, "unrecognized arguments"),
        (["search", "x", "--limit", "-1"], 2, "whole number"),
        (["search", "x", "--since", "soon"], 2, "--since takes an age"),
        (["last", "--harness", "nobody"], 2, "the name of an agent"),
        (["--all", "uninstall"], 2, "Put the flags after `uninstall`"),
        (["search", "--no-verify"], 2, "--no-verify. Put -- before text"),
        (["doctor", "--deep"], 2, "--deep. See `dejatui doctor --help`"),
        (["search", "push", "--offset", "5"], 0, "past the last of 1"),
        (["search", "--re", "f("], 2, "regular expression"),
    ],
)
def test_mistakes_get_a_message_and_their_exit_code(arguments, code, message):
    done = dejatui(*arguments)
    assert (done.returncode, done.stdout, message in done.stderr) == (code, "", True)
    assert "Traceback" not in done.stderr


def test_piped_output_is_plain_text_even_in_a_c_locale():
    assert "the index is slow [/bold] 库" in dejatui("slow").stdout
    done = dejatui("slow", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (done.returncode, "[/bold] ?" in done.stdout, "\x1b" in done.stdout) == (0, True, False)


def test_a_closed_pipe_is_no_error():
    claude("long", *["line"] * 5000)
    command = [sys.executable, "-m", "dejatui", "show", "long"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (b"Error" in process.stderr.read(), process.wait()) == (False, 0)


def test_a_forget_is_carried_out_though_nobody_reads_its_preview():
    for number in range(100):
        claude(f"old-{number}", "a title that is long enough to fill the buffer of the preview")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "dejatui", "forget", "--before", "1d", "--yes"]
    code = subprocess.call(command, stdout=writing)
    os.close(writing)
    assert (code, dejatui_json("index")["sessions"]) == (0, 0)


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_counts_as_an_empty_one(closed):
    script = f'"$0" -m dejatui rejected {closed}'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (done.returncode, "rejected" in done.stdout) == (0, ">&-" not in closed.split())


def test_every_flag_of_a_search_may_stand_before_the_command():
    for action in parser_of("search")._actions:
        if action.option_strings and action.dest != "help":
            flag = [action.option_strings[0], *["1"] * (action.nargs != 0)]
            assert parse([*flag, "search", "x"]) == parse(["search", "x", *flag])
    assert (parse(["--project", "show", "last", "3"]).command, parse(["--", "last"]).query) == (
        "last",
        ["last"],
    )


def test_help_and_version_are_understood_as_words_too():
    assert dejatui("help", "last").stdout.startswith("usage: dejatui last")
    assert dejatui("help").stdout.startswith("usage: dejatui [")
    assert dejatui("version").stdout.startswith("dejatui ")
    assert parse(["help", "me"]).query == ["help", "me"]


@pytest.mark.parametrize("arguments", [["search", "rejected", "--json"], ["last"]])
def test_an_answer_from_a_current_index_loads_nothing_heavy(arguments):
    dejatui("index")
    report = dejatui(*arguments, python=["-X", "importtime"]).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "tantivy" in loaded
    assert not loaded & {"textual", "rich", "pygments", "rapidfuzz", "re2", "orjson", "dataclasses"}
    assert not loaded & {"threading", "locale", "dejatui.sources.registry"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_an_example(name):
    assert f"example:\n  dejatui {name}" in dejatui(name, "--help").stdout
