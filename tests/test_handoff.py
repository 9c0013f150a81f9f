import os

import pytest

from dejatui import handoff
from dejatui.errors import UsageError
from dejatui.handoff import STARTERS, agent_named, first_prompt, others_are_here, plan_handoff
from dejatui.sources.registry import readers
from tests.history import agent, claude, codex, dejatui, dejatui_json, found, indexed
from tests.tui.programs import Programs

RECORD_ARGUMENTS = 'printf \'%s\\0\' "$PWD" "$@"'


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    programs = Programs(tmp_path / "bin", monkeypatch)
    for name in ("codex", "gemini"):
        programs.add(name, RECORD_ARGUMENTS)
    return programs


@pytest.fixture
def transcript(home):
    return claude(
        "s1", "修复 the $(pool) leak", agent("Closed the cursor in @db.py for a@b.c."), cwd=str(home)
    )


def plan(to="codex", **how):
    library = indexed()
    return plan_handoff(library, library.catalog.find("s1"), to, **{"private": False, **how})


def test_the_agent_starts_in_the_folder_with_the_digest_though_the_transcript_is_gone(transcript, home):
    indexed()
    transcript.unlink()
    folder, flag, prompt, _ = dejatui("handoff", "s1", "--to", "gemini", "--no-private").stdout.split("\0")
    assert (folder, flag) == (str(home), "--prompt-interactive")
    assert prompt.startswith('Continue "修复 the $(pool) leak" from Claude Code session ')
    assert "[1] Agent: Closed the cursor in \\@db.py for a@b.c." in prompt
    assert dejatui("handoff", "s1", "--print").stdout == prompt + "\n"
    assert "dejatui handoff" in dejatui("resume", "s1").stderr


def test_the_new_session_is_titled_and_the_digest_is_not_indexed_again(transcript):
    codex("s2", plan().prompt)
    library = indexed()
    session = library.catalog.find("s2")
    assert session.title.startswith('Continue "修复 the $(pool) leak" from Claude Code')
    assert found("cursor") == ["s1"]
    assert first_prompt(library, session).startswith('Continue "修复 the $(pool) leak" from Codex')


def test_a_long_title_does_not_nest_in_a_second_handoff():
    claude("s1", "word " * 60, agent("Done."))
    codex("s2", plan().prompt)
    library = indexed()
    assert first_prompt(library, library.catalog.find("s2")).startswith('Continue "word word')


def test_the_prompt_keeps_to_the_budget_and_to_what_an_argument_holds(home, monkeypatch):
    claude("s1", "标题" * 200, agent("这是一个很长的句子，用来占满预算。" * 900), cwd=str(home))
    assert 800 < len(plan(budget=1000).prompt.encode()) < 1000
    monkeypatch.setattr(handoff, "LONGEST_ARGUMENT", 2000)
    assert "Lower --budget" in plan().problem
    assert plan(private=True).problem == ""


def test_among_other_people_the_arguments_hold_nothing_of_the_session(transcript, monkeypatch):
    monkeypatch.setattr(handoff, "others_are_here", lambda: True)
    _, argument = plan(private=None).launch.argv
    assert f"dejatui ctx {indexed().catalog.find('s1').id} --budget 12000`" in argument
    assert "pool" not in argument
    assert "cursor" not in argument


@pytest.mark.parametrize(
    ("owner", "shared"), [(0, False), (33, False), (1500, False), (1501, True), (65534, False)]
)
def test_only_other_peoples_processes_make_a_machine_shared(tmp_path, monkeypatch, owner, shared):
    with monkeypatch.context() as patched:
        patched.setattr(os, "getuid", lambda: 1500)
        patched.setattr(os, "stat", lambda _: os.stat_result((0o40555, 0, 0, 0, owner, 0, 0, 0, 0, 0)))
        assert others_are_here(str(tmp_path)) == shared


@pytest.mark.parametrize(
    ("to", "problem"),
    [("aider", "no known command"), ("claude", "`claude` is not on PATH"), ("codex", "folder is gone")],
)
def test_what_cannot_start_says_why_and_offers_the_text(to, problem):
    claude("s1", "hello", cwd="/no/such/folder")
    done = dejatui("handoff", "s1", "--to", to)
    assert (done.returncode, done.stdout) == (1, "")
    assert problem in done.stderr
    assert "--print" in done.stderr


def test_another_folder_can_be_named(home):
    claude("s1", "hello", cwd="/no/such/folder")
    answer = dejatui_json("handoff", "s1", "--to", "codex", "--folder", str(home), "--no-private")
    assert (answer["argv"], answer["folder"], answer["problem"]) == (
        ["codex", answer["prompt"]],
        str(home),
        None,
    )


def test_the_demo_starts_nothing():
    [session] = dejatui_json("last", "1", "--demo")["sessions"]
    done = dejatui("handoff", session["id"], "--to", "codex", "--demo")
    assert done.stdout.startswith("Continue ")
    assert "not started" in done.stderr


def test_agents_are_named_as_elsewhere_or_by_their_programs():
    assert set(STARTERS) <= set(readers())
    assert [agent_named(name) for name in ("Codex", "agy", "cursor-agent")] == [
        "codex",
        "antigravity",
        "cursor",
    ]
    with pytest.raises(UsageError, match="claude, codex"):
        agent_named("rm")
