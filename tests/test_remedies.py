"""`fix` and `how`."""

import json
import subprocess
import sys

import pytest

from dejatui.index.queries.runs import of_project
from dejatui.remedies import shell
from dejatui.remedies.fixes import find_fixes
from dejatui.remedies.recipes import find_recipes
from dejatui.remedies.signature import signature_of
from tests.history import agent, call, claude, dejatui, dejatui_json, indexed, lines, ran, result, write
from tests.tui.history import token
from tests.tui.user import configure

MISSING = "ModuleNotFoundError: No module named 'yaml'"
TRACEBACK = f"""\
Traceback (most recent call last):
  File "/srv/app/load.py", line 3, in <module>
    raise KeyError("settings")
KeyError: 'settings'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/srv/app/main.py", line 9, in <module>
    import yaml
{MISSING}
make: *** [Makefile:4: run] Error 1
"""


def edited(path, failed=False):
    return [call(path, "Edit", file_path=path, old_string="a", new_string="b"), result(path, "done", failed)]


def failing(command="pytest", error=MISSING):
    return ran(command, error, failed=True)


def fixes(error=MISSING, project=None):
    found = find_fixes(indexed(), error, None, of_project(project)).found
    return [(one.session.session_id, one.worked, one.files, one.commands) for one in found]


def how(words, project=None):
    return [(one.command, one.runs) for one in find_recipes(indexed(), words, 10, project).found]


@pytest.mark.parametrize(
    ("asked", "seen"),
    [
        (TRACEBACK, f"E   {MISSING}"),
        ("no module named yaml", MISSING),
        ("connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 10.1.20.3:6432"),
        ("segfault at 0x7ffd12ab", "segfault at 0x55e0c3"),
        ("Timeout 5000ms exceeded", "TimeoutError: Timeout 30000ms exceeded."),
        ("cannot open '/tmp/pytest-3/a/x.db'", 'cannot open "/var/folders/zz/T/tmpab/x.db"'),
        ("job 123e4567-e89b-12d3-a456-426614174000 lost", "job aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee lost"),
        ("request req_01Hx7Tq9Zk was rejected", "request req_9bK2mN4pQs was rejected"),
        ("2026-03-10 12:00:01 ERROR pool is exhausted", "2025-01-02T09:10:11Z [ERROR] pool is exhausted"),
        ("# pkg\na/b.go:3:9: too many values\nFAIL\tpkg [build failed]", "c.go:70:1: too many values"),
        ("错误：找不到模块 yaml", "错误：找不到模块 yaml"),
    ],
)
def test_the_same_error_is_known_through_what_varies(asked, seen):
    claude("one", "go", failing(error=f"starting\n{seen}\nstopped"))
    assert [one.error for one in find_fixes(indexed(), asked, None).found] == [seen]


@pytest.mark.parametrize(
    ("asked", "seen"),
    [
        (TRACEBACK, "KeyError: 'settings'\nmake: *** [Makefile:4: run] Error 1"),
        (MISSING, MISSING.replace("yaml", "toml")),
        (MISSING, MISSING.replace("yaml", "yaml.loader")),
        ("No module named yaml", MISSING.replace("yaml", "yaml_include")),
        ("No module named 'boto3'", "No module named 'boto2'"),
        ("KeyError: 'user'", "KeyError: 'user name'"),
        ("ValueError: bad input", "TypeError: bad input"),
        ("TimeoutError: no answer", "ReadTimeoutError: no answer"),
        ("error[E0308]: see above", "error[E0382]: see above"),
        ("Request failed with status code 404", "Request failed with status code 500"),
        ("    assert total == price\nAssertionError", "    assert user.active\nAssertionError"),
        ("the disk is full\nmake: *** [all] Error 1", "no rule for it\nmake: *** [all] Error 1"),
        ("starting\nError: timeout", "Error: timeout waiting for the lock"),
    ],
)
def test_a_different_error_is_not_the_same(asked, seen):
    assert signature_of(asked).line_in(seen) is None
    assert signature_of(asked).line_in(asked)


def test_fixes_that_worked_come_first_with_what_was_done_in_between():
    steps = [ran("cat setup.py", "…"), edited("/work/api/no.py", failed=True), edited("/work/api/setup.py")]
    steps += [failing(), ran("pip install pyyaml", "ok"), ran("pytest", "1 passed"), edited("/work/api/z.py")]
    claude("worked", "go", failing(), *steps)
    claude("untested", "go", failing(), edited("/work/api/a.py"), "next", edited("/work/api/b.py"), day=1)
    claude("failed", "go", failing(), ran("pip install yml", "ok"), failing(error="KeyError: 'x'"), day=2)
    assert fixes() == [
        ("worked", True, ["/work/api/setup.py"], ["pytest", "pip install pyyaml"]),
        ("untested", None, ["/work/api/a.py"], []),
        ("failed", False, [], ["pip install yml", "pytest"]),
    ]
    assert fixes(project="web") == []


@pytest.mark.parametrize(
    ("first", "again", "worked"),
    [
        (failing(), ran("pip install pyyaml && CI=1 pytest 2>&1", "ok"), True),
        (failing(), ran("pytest tests/other.py", "ok"), None),
        (failing(), ran("echo pytest", "pytest"), None),
        (failing(), [call("late", "Bash", command="pytest")], None),
        (failing("cd a && pytest"), ran("cd b && pytest", "ok"), None),
        (failing(), ran("pytest | tail", "KeyError: 'x'"), False),
        (failing(), ran("pytest | grep warning", ""), None),
        (ran("pytest | tail", MISSING), ran("pytest | tail", MISSING), False),
        (ran("pytest | tail", MISSING), ran("pytest | tail -3", "1 passed"), True),
    ],
)
def test_only_the_failing_command_passing_counts_as_working(first, again, worked):
    claude("one", "go", first, again)
    assert [outcome for _, outcome, _, _ in fixes()] == [worked]


@pytest.mark.parametrize(
    ("command", "output", "worked"),
    [
        ('pytest; echo "exit: $?"', "exit: 1", False),
        ('pytest >/dev/null; echo "exit: $?"', "exit: 0", True),
        ("pytest; rc=$?; echo $rc", "2", False),
        ("pytest; echo $?", "3\n0", True),
        ('pytest | tail -1; echo "rc=${PIPESTATUS[0]}"', "rc=1", False),
        ("pytest >/dev/null 2>&1 || true; echo $?", "0", None),
        ("pytest >/dev/null 2>&1 && echo yes || echo no", "no", False),
        ("pytest >/dev/null 2>&1 && echo yes || echo no", "yes", True),
        ("pytest &>/dev/null || echo broken", "", True),
        ("if pytest >/dev/null; then echo good; else echo bad; fi", "bad", False),
        ("if ! pytest >/dev/null; then echo bad; fi", "bad", None),
        ("pytest >/dev/null 2>&1 || true", "", None),
        ("pytest || true", "", None),
        ("pytest || true", "== 2 failed, 5 passed in 1s ==", False),
        ("pytest > /tmp/t.log 2>&1; echo done", "done", None),
        ("pytest > /tmp/t.log 2>&1; tail /tmp/t.log", "5 passed", True),
        ("pytest > /tmp/t.log 2>&1", "", True),
        ("pip install a >/dev/null; pytest | tail", "5 passed", True),
        ("pip install a; pytest >/dev/null", "", True),
    ],
)
def test_a_hidden_status_is_read_from_the_output_or_is_unknown(command, output, worked):
    claude("one", "go", failing(), ran(command, output))
    assert [outcome for _, outcome, _, _ in fixes()] == [worked]
    assert how("pytest") == [(command, 1)] * (worked is True)


def test_runs_that_failed_behind_an_echo_do_not_add_to_a_commands_count():
    hidden = [ran("pytest; echo $?", "1")] * 3
    claude("one", "go", *hidden, ran("pytest", "ok"), *[ran("pytest -x", "ok")] * 2)
    assert how("pytest") == [("pytest -x", 2), ("pytest", 1)]
    assert [one.command for one in find_recipes(indexed(), "pytest", 1, None).found] == ["pytest -x"]


@pytest.mark.parametrize(
    "refusal",
    [
        "The user doesn't want to proceed with this tool use. The tool use was rejected.",
        "Permission to use Bash with command pytest has been denied.",
        "exec command rejected by user",
        "",
    ],
)
def test_what_the_user_refused_was_neither_run_nor_edited(refusal):
    steps = [edited("/work/api/a.py", failed=True), failing("pip install a", refusal)]
    claude("one", "go", failing(), *steps, failing(error=refusal))
    assert fixes() == [("one", None, [], [])]


def test_a_file_that_is_only_formatted_or_staged_names_no_purpose():
    commands = ["gofmt -w a/b_test.go", "git add tests/a.py", "npx prettier a.test.ts", "python tests/all.py"]
    claude("one", "go", *(ran(command, "ok") for command in commands))
    assert how("run the tests") == [("python tests/all.py", 1)]
    assert how("gofmt b_test.go") == [(commands[0], 1)]


def test_a_pasted_error_counts_once_and_a_mention_not_at_all():
    claude("pasted", TRACEBACK, ran("pip install pyyaml", "ok"), "thanks", ran("git push", "ok"))
    claude("reproduced", TRACEBACK, failing(), ran("pytest", "ok"))
    reading = [call("r", "Read", file_path="/work/api/a.py"), result("r", MISSING)]
    claude("mentioned", "go", agent(MISSING), ran("grep -r yaml docs", MISSING), reading)
    assert fixes() == [("reproduced", True, [], ["pytest"]), ("pasted", None, [], ["pip install pyyaml"])]


def test_a_subagents_work_counts_under_its_parent():
    claude("parent", "go", agent("delegated"))
    records = [
        json.loads(line) | {"isSidechain": True, "sessionId": "parent", "agentId": "a1"}
        for line in lines("look", failing(), ran("pytest", "ok")).splitlines()
    ]
    write(
        ".claude/projects/project/parent/subagents/agent-a1.jsonl", "\n".join(map(json.dumps, records)) + "\n"
    )
    [fix] = find_fixes(indexed(), MISSING, None).found
    assert (fix.session.session_id, bool(fix.source.subagent), fix.worked) == ("parent", True, True)
    assert how("pytest", "api") == [("pytest", 1)]


@pytest.mark.parametrize("with_parent", [True, False])
def test_what_forks_replay_counts_once(with_parent):
    past = [json.loads(line) for line in lines("go", failing(), ran("pytest", "ok")).splitlines()]
    for name in ["parent"] * with_parent + ["fork1", "fork2"]:
        copied = {} if name == "parent" else {"forkedFrom": {"sessionId": "parent"}}
        records = [one | {"uuid": f"u{n}", "sessionId": name} | copied for n, one in enumerate(past)]
        text = "".join(json.dumps(one) + "\n" for one in records) + lines(f"on with {name}")
        write(f".claude/projects/project/{name}.jsonl", text)
    assert [worked for _, worked, _, _ in fixes()] == [True]
    assert how("pytest") == [("pytest", 1)]


def test_forgotten_sessions_and_newly_masked_words_do_not_show():
    claude("gone", "go", failing(), ran("pytest", "ok"))
    claude("kept", "go", failing(), edited("/work/api/acme-42.py"), ran("pytest acme-42", "ok"))
    dejatui("forget", "--session", "gone", "--yes")
    configure('[redaction.patterns]\nclient = "acme-[0-9]+"\n')
    assert fixes() == [("kept", None, ["/work/api/[redacted:client].py"], ["pytest [redacted:client]"])]
    assert how("pytest") == [("pytest [redacted:client]", 1)]
    assert how("acme") == []


def test_an_error_with_a_secret_in_it_is_found_and_never_echoed():
    claude("one", "go", failing(error=f"fatal: the token {token(1)} has expired"))
    assert len(fixes(f"fatal: the token {token(2)} has expired")) == 1
    for flags in ([], ["--json"]):
        done = dejatui("fix", f"error: nobody knows {token(3)}", *flags)
        assert "nobody knows [redacted:" in done.stdout + done.stderr
        assert token(3) not in done.stdout + done.stderr


def piped(data):
    command = [sys.executable, "-m", "dejatui", "fix", "-", "--json"]
    return subprocess.run(command, input=data, capture_output=True)


def test_fix_reads_a_coloured_log_from_standard_input():
    claude("one", "go", failing(), edited("/work/api/a.py"), ran("pytest", "ok"))
    [fix] = json.loads(piped(b"\xff\0" + TRACEBACK.replace("'yaml'", "\x1b[1m'yaml'").encode()).stdout)[
        "fixes"
    ]
    keys = ("session_id", "error", "commands", "files", "worked")
    assert [fix[key] for key in keys] == ["one", MISSING, ["pytest"], ["/work/api/a.py"], True]


@pytest.mark.parametrize("data", [b"", b"12 34 ::", b"x" * 1_000_001], ids=["empty", "no words", "too long"])
def test_useless_input_gets_a_one_line_error(data):
    done = piped(data)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)


def test_how_lists_what_succeeded_most_used_first():
    looks = [ran("cat tests/a.py", "…"), ran("sed -n 1,9p tests/a.py", "…"), ran("ls tests | wc -l", "3")] * 4
    works = [
        ran("pytest -q", "ok"),
        ran("cd /work/api && pytest -q 2>&1 | tail", "ok"),
        ran("make test", "ok"),
    ]
    others = [failing("npm test"), ran('git commit -m "Add tests"', "ok"), ran("docker pull a:latest", "ok")]
    others.append(ran("cargo test | tail", "error: it does not compile"))
    claude("one", "go", *looks, *works, *others)
    assert how("run the tests") == [("pytest -q", 2), ("make test", 1)]
    assert how("ls tests") == [("ls tests | wc -l", 4)]


def test_how_passes_over_reading_but_not_what_is_joined_to_it():
    joined = [f"cat notes{joint}make lint" for joint in (" && ", "; ", "\n", " | ")]
    claude("one", "go", *(ran(line, "ok") for line in [*joined, "cat lint.txt", "cat a > lint-rules"]))
    found = find_recipes(indexed(), "lint", None, None).found
    assert [(one.command.split()[-1], one.runs) for one in found] == [("lint", 4), ("lint-rules", 1)]
    assert [one.command for one in find_recipes(indexed(), "cat txt", None, None).found] == ["cat lint.txt"]


def test_how_finds_a_purpose_in_what_was_said_before():
    claude(
        "asked", "deploy to staging", ran("ls", "…"), ran("./ship.sh", "ok"), "tidy", ran("make tidy", "ok")
    )
    claude("said", "go", agent("Deploying now."), ran("./ship.sh staging", "ok"))
    claude("past", "go", agent("The deploy to staging is done. Now the docs."), ran("make docs", "ok"))
    claude("named", "build it and deploy staging", ran("make", "ok"), ran("make deploy-staging", "ok"))
    assert sorted(how("deploy staging")) == [
        ("./ship.sh", 1),
        ("./ship.sh staging", 1),
        ("make deploy-staging", 1),
    ]


def test_how_keeps_to_the_current_project_and_says_when_others_have_matches(tmp_path, monkeypatch):
    here, namesake = tmp_path / "a" / "api", tmp_path / "b" / "api"
    (here / ".git").mkdir(parents=True)
    (here / "src").mkdir()
    claude("here", "go", ran("make lint", "ok"), ran("make docs", "ok"), cwd=str(here))
    claude("there", "go", ran("npm run lint", "ok"), ran("npm run lint", "ok"), cwd=str(namesake))
    monkeypatch.chdir(here / "src")

    def answer(*words):
        found = dejatui_json("how", *words)
        return [one["command"] for one in found["commands"]], found["elsewhere"]

    assert answer("lint") == (["make lint"], True)
    assert answer("docs") == (["make docs"], False)
    assert answer("lint", "--all-projects") == (["npm run lint", "make lint"], False)


@pytest.mark.parametrize(
    ("command", "work"),
    [
        ("git -C api log -3; git branch -a", ()),
        ("grep 'a|b; c' x | head", ()),
        ("sed -i s/a/b/ x", ("sed -i s/a/b/ x",)),
        ("echo 3.12 > .python-version", ("echo 3.12 > .python-version",)),
        ("./test && git branch new", ("./test", "git branch new")),
        ("cat > a.py <<'E'\nit's\nE\npytest", ("cat > a.py <<'E'\nit's\nE", "pytest")),
        ("a <<E\n1\nE\nb <<E\n2\nE", ("a <<E\n1\nE", "b <<E\n2\nE")),
        ("grep x <<< abc\nmake", ("make",)),
        ("# it doesn't build; try again\nmake 'a b' # once\necho a#b", ("make 'a b'",)),
        ('PYTHONPATH="$PWD/a b" HERE=$(pwd) N=$N pytest', ("pytest",)),
        ("ID=$(docker run x)", ("ID=$(docker run x)",)),
        ("(cd web && npm test)", ("npm test",)),
        ("echo 3.12 >version", ("echo 3.12 >version",)),
        ("python - <<E\nls; x\nE", ("python - <<E\nls; x\nE",)),
    ],
)
def test_work_is_told_from_looking(command, work):
    assert shell.parse(command).work == work


@pytest.mark.parametrize("arguments", [["fix", MISSING], ["how", "pytest"]])
def test_an_answer_loads_nothing_heavy(arguments):
    claude("one", "go", failing(), ran("pytest", "ok"))
    indexed()
    done = dejatui(*arguments, python=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pytest" in done.stdout
    assert not loaded & {"textual", "rich", "rapidfuzz", "re2", "orjson", "dataclasses"}


def test_a_rerun_counts_after_a_here_document_and_a_comment():
    again = "# the import wasn't there\ncat > conf.py <<E\nimport json\nE\npytest"
    claude("one", "go", failing(), ran(again, "3 passed"))
    assert fixes() == [("one", True, [], [again])]


def test_failures_since_the_last_pass_are_one_answer_and_the_latest_comes_first():
    both = "pytest && mypy"
    runs = [failing(), failing(both), ran("pytest", "ok"), failing(both), failing(both), ran(both, "ok")]
    claude("one", "go", *runs, failing("tox"), failing(), failing(both), ran("pytest", "ok"))
    answers = [(one.message, one.command, one.worked) for one in find_fixes(indexed(), MISSING, None).found]
    assert answers == [(16, "pytest", True), (8, both, True), (2, "pytest", True), (14, "tox", None)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_as_windows_saves_it_is_looked_up(encoding):
    claude("one", "go", failing(error="error: 模块 café is not installed"))
    log = "error: 模块 café is not installed\r\n".encode(encoding)
    done = subprocess.run(
        [sys.executable, "-m", "dejatui", "fix", "--json", "-"], input=log, capture_output=True
    )
    assert [one["session_id"] for one in json.loads(done.stdout)["fixes"]] == ["one"]


@pytest.mark.parametrize("folder", ["/home/kim/shop/", "/Users/kim/", "~/shop/", "C:\\Users\\kim\\shop\\"])
def test_an_error_is_found_in_another_folder_only_if_it_was_not_seen_in_its_own(folder):
    error = "fatal: cannot lock '{}store.lock': busy"
    claude("other", "go", failing(error=error.format("/Users/ann/work/api/")))
    claude("unlike", "go", failing(error=error.format("/Users/ann/work/api/old-")))
    assert [one[0] for one in fixes(error.format(folder))] == ["other"]
    claude("own", "go", failing(error=error.format(folder)))
    assert [one[0] for one in fixes(error.format(folder))] == ["own"]


def test_part_of_an_error_is_found_without_its_quotes():
    assert signature_of("store.lock: busy").line_in("fatal: cannot lock '/srv/store.lock': busy")


@pytest.mark.parametrize(
    "cause", ["open /srv/cache: operation not permitted", "tool 1.2 does not match library 1.3"]
)
def test_a_cause_is_preferred_to_the_summary(cause):
    assert signature_of(f"# pkg\n{cause}\nFAIL\tpkg [build failed]").line == cause


def test_a_packages_heading_is_not_the_error():
    assert signature_of("a/b.go:1: : # pkg [pkg.test]\na/c.go:9:2: too many values").line == "too many values"


def test_a_refusal_is_no_sighting_unless_a_hook_gave_it():
    claude("refused", "go", failing(error="Permission denied"))
    claude("ran", "go", failing(error="Exit code 1\nPermission denied"))
    claude("hooked", "go", failing(error="PreToolUse:Bash hook error: permission denied"))
    assert sorted(one[0] for one in fixes("Permission denied")) == ["hooked", "ran"]
