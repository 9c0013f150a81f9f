"""The figures, and the searches that their rows lead to."""

import os
import random
import time
from collections import Counter
from datetime import timedelta

import pytest

from dejatui.blame.timeline import edits_of, file_at
from dejatui.config import folders
from dejatui.index.scope import Scope
from dejatui.index.tombstones import Tombstone, write_tombstones
from dejatui.model import Tokens
from dejatui.search.query import parse
from dejatui.stats import recurring
from dejatui.stats.calendar import Calendar
from dejatui.stats.lookup import look_up
from dejatui.stats.summary import summarise
from dejatui.stats.wording import compact
from tests.history import START, agent, call, claude, codex, indexed, lines, ran, result, user, write


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    move_to("UTC")
    yield move_to
    move_to("UTC")


def stats(filters="", most_files=None, every_failure=True, **options):
    scope = parse(filters).scope
    return summarise(indexed(), scope, most_files=most_files, every_failure=every_failure, **options)


def table(rows):
    return [(row.name, row.sessions, row.amount) for row in rows]


def lookups(subject):
    library, summary = indexed(), stats()
    [rows] = [section.rows for section in summary.sections if section.subject == subject]
    return {row.name: tuple(look_up(library, summary.ledger, subject, row)) for row in rows}


def reply(model, fresh, output):
    record = agent("done")
    record["message"] |= {"model": model, "usage": {"input_tokens": fresh, "output_tokens": output}}
    return record


def edited(path, name="edit", failed=False):
    return [call(name, "Edit", file_path=path, old_string="a", new_string="b"), result(name, "ok", failed)]


def copied(records, parent):
    return [{**record, "forkedFrom": {"sessionId": parent}} for record in records]


def subagent(name, parent, *records, **options):
    own = [{**record, "sessionId": parent, "isSidechain": True} for record in records]
    write(f".claude/projects/project/{parent}/subagents/agent-{name}.jsonl", lines(own, **options))


WORK = [user("fix it"), *edited("/work/api/a.py"), *ran("make", "error: no rule", True), reply("big", 10, 1)]


def test_a_fork_adds_only_what_it_did_itself():
    claude("original", WORK)
    claude("fork", copied(WORK, "original"), "go on", reply("big", 5, 2))
    summary = stats()
    assert (summary.total.sessions, summary.total.amount, summary.replayed) == (2, 8, 6)
    assert summary.total.tokens == Tokens(15, 3)
    assert table(summary.files) == [("api/a.py", 1, 1)]
    assert (summary.errors.failures, summary.errors.rows) == (1, [])


def test_the_replay_of_a_missing_original_counts_once():
    claude("short", copied(WORK[:3], "gone"), "go on")
    claude("long", copied(WORK, "gone"), "go on")
    summary = stats()
    assert (summary.total.amount, summary.edits, summary.errors.failures) == (8, 1, 1)
    assert summary.edits == len(edits_of(file_at(indexed(), "/work/api/a.py")))


def test_a_subagents_work_goes_to_its_parent_wherever_it_ran():
    claude("parent", "delegate", reply("big", 1, 1))
    subagent("x", "parent", *WORK[:-1], reply("small", 7, 7), cwd="/work/elsewhere")
    summary = stats("project:api")
    assert table(summary.projects) == [("api", 1, 8)]
    assert table(summary.models) == [("small", 1, 6), ("big", 1, 2)]
    assert (summary.total.tokens, summary.subagents) == (Tokens(8, 8), (1, 6))
    assert [one.session_id for one in summary.files[0].members] == ["parent"]
    assert stats("project:elsewhere").total.amount == 0
    assert lookups("file") == {"api/a.py": ("file:/work/api/a.py", 0, 0, 0)}


def test_a_subagent_with_no_parent_adds_work_but_no_session():
    subagent("x", "gone", *WORK)
    assert table(stats().agents) == [("claude", 0, 6)]
    assert lookups("agent") == {"claude": ("agent:claude is:subagent", 0, 0, 0)}


def test_withdrawn_messages_and_failed_or_unanswered_edits_are_left_out():
    claude("one", WORK)
    indexed()
    claude("one", WORK[0], edited("/work/api/b.py", failed=True), edited("/work/api/c.py", "last")[0])
    summary = stats()
    assert (summary.total.amount, summary.files, summary.errors.failures) == (4, [], 0)


def test_tokens_go_to_the_model_that_spent_them():
    claude("one", "hello", reply("big", 10, 1), reply("small", 2, 3))
    assert {row.name: (row.sessions, row.amount, row.tokens) for row in stats().models} == {
        "big": (1, 0, Tokens(10, 1)),
        "small": (1, 3, Tokens(2, 3)),
    }
    assert lookups("model")["big"] == ("model:big", 0, 0, 0)


def test_projects_of_one_name_stay_apart_and_each_is_found_alone():
    for number, folder in enumerate(["/work/api", "/play/api", "/work/api/inner", "/work/my app"]):
        claude(f"s{number}", "hello", cwd=folder)
    assert lookups("project") == {
        "work/api": ("project:work/api", 0, 0, 0),
        "play/api": ("project:play/api", 0, 0, 0),
        "inner": ("project:inner", 0, 0, 0),
        "my app": ('project:"my app"', 0, 0, 0),
    }


def test_forgotten_and_excluded_sessions_count_nowhere(monkeypatch):
    claude("forgotten", WORK)
    claude("excluded", WORK, cwd="/private/api")
    codex("kept", "hello", cwd="/work/api")
    library = indexed()
    write_tombstones(folders(), [Tombstone("claude:forgotten")])
    monkeypatch.setenv("DEJA_EXCLUDE_PROJECTS", "private")
    summary = summarise(library, Scope(), most_files=None, every_failure=True)
    assert table(summary.projects) == [("api", 1, 1)]
    assert (summary.total.tokens, summary.edits, summary.errors.failures) == (Tokens(), 0, 0)


@pytest.mark.parametrize("name", ["UTC", "NPT-5:45", "EST5EDT,M3.2.0,M11.1.0"])
@pytest.mark.parametrize("commands", [0, 0.2])
def test_each_message_is_on_its_own_local_day(zone, name, commands):
    zone(name)
    rng, when, records, expected = random.Random(7), START - timedelta(9), [], Counter()
    for number in range(500):
        when += timedelta(minutes=rng.choices([1, 20, 3000], [80, 19, 1])[0])
        step = (
            ran(f"make {number}", "ok")
            if rng.random() < commands
            else [user("word " * rng.randrange(1, 600))]
        )
        records += [{**record, "timestamp": when.isoformat()} for record in step]
        expected[str(when.astimezone().date())] += len(step)
    claude("long", records)
    assert table(stats().days) == [(day, 1, count) for day, count in sorted(expected.items(), reverse=True)]


def test_a_day_finds_the_session_that_went_on_past_it():
    write(".claude/projects/project/long.jsonl", lines("start") + lines("go on", day=3))
    claude("between", "other", day=1)
    assert lookups("day") == {
        "2026-03-13": ("since:2026-03-13 before:2026-03-14", 0, 0, 0),
        "2026-03-11": ("since:2026-03-11 before:2026-03-12", 0, 0, 0),
        "2026-03-10": ("since:2026-03-10 before:2026-03-13T12:01", 0, 1, 0),
    }


def test_a_row_of_junk_alone_asks_for_junk():
    claude("probe", "warmup")
    claude("real", "hello", day=1)
    assert lookups("day")["2026-03-10"] == ("since:2026-03-10 before:2026-03-11 is:junk", 0, 0, 0)
    assert lookups("agent")["claude"] == ("agent:claude", 0, 0, 1)


def test_a_file_is_one_row_in_every_worktree():
    claude("main", "fix", edited("/work/api/src/a.py"))
    tree = "/work/api/.claude/worktrees/try"
    claude("tree", "fix", edited(f"{tree}/src/a.py"), cwd=tree)
    assert table(stats().files) == [("api/src/a.py", 2, 2)]
    assert lookups("file") == {"api/src/a.py": ("file:src/a.py project:api", 0, 0, 0)}


@pytest.mark.parametrize("move", ["git mv old/a.py new/a.py", "mv old new"])
def test_a_renamed_file_comes_first_by_the_edits_under_both_names(move):
    def edits(path, times):
        return [record for turn in range(times) for record in edited(f"/work/api/{path}", f"{path}{turn}")]

    claude("one", "fix", edits("old/a.py", 2), ran(move, ""), edits("new/a.py", 2), edits("b.py", 3))
    assert table(stats(most_files=1).files) == [("api/new/a.py", 1, 4)]


def test_errors_that_differ_only_in_numbers_and_quotes_are_one_and_are_found():
    claude(
        "one", "go", ran("a", "log\nError: port 8080 of  'db' is closed", True), ran("b", "fatal: once", True)
    )
    claude("two", "go", ran("a", 'Error: port 9090 of "db" is closed', True), day=1)
    claude("fine", "go", ran("cat notes", "fatal: once"))
    [(name, sessions, times)] = table(stats().errors.rows)
    assert (name, sessions, times) == ('Error: port 9090 of "db" is closed', 2, 2)
    assert lookups("error")[name] == ('"error: port" "is closed" in:output', 0, 0, 0)


def test_a_quick_count_reads_the_latest_failures_says_so_and_can_go_on(monkeypatch):
    monkeypatch.setattr(recurring, "_QUICK_OUTPUTS", 2)
    for day, error in enumerate(["old", "old", "old", "new", "new"]):
        claude(f"s{day}", "go", ran("make", f"fatal: {error} trouble", True), day=day)
    reader = recurring.ErrorReader()
    errors = stats(every_failure=False, errors=reader).errors
    assert table(errors.rows) == [("fatal: new trouble", 2, 2)]
    assert errors.basis == "Errors were counted in the latest 2 of 5 failed commands."
    assert table(stats(errors=reader).errors.rows)[0] == ("fatal: old trouble", 3, 3)


def test_a_new_pattern_masks_names_and_errors_at_once():
    for name in ("one", "two"):
        steps = (
            edited("/work/falcon/a.py"),
            ran("make", "fatal: falcon is down", True),
            reply("falcon-7b", 1, 1),
        )
        claude(name, "go", *steps, cwd="/work/falcon")
    reader = recurring.ErrorReader()
    stats(errors=reader)
    write(os.path.join(folders().settings, "config.toml"), '[redaction.patterns]\ncodename = "falcon"\n')
    rows = [row for section in stats(errors=reader).sections for row in section.rows]
    assert len(rows) == 6
    assert "falcon" not in str([(row.name, row.path, row.sought) for row in rows])


def test_the_calendar_turns_back_to_hold_any_day():
    first = START.date()
    calendar = Calendar({first: 1, first + timedelta(1): 9, first + timedelta(800): 5})
    assert (calendar.longest_streak, calendar.level(first + timedelta(1))) == (2, 4)
    for width in (20, 60, 300):
        mondays, cells = calendar.fitted(width, first)
        assert first - timedelta(first.weekday()) in mondays
        assert max(map(len, calendar.lines(mondays, cells))) <= width


def test_large_numbers_are_short():
    numbers = (999, 1000, 9_960, 999_600, 3_300_000_000)
    assert list(map(compact, numbers)) == ["999", "1.0K", "10K", "1.0M", "3.3B"]
