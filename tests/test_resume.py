import pytest

from dejatui.resume import plan_resume
from dejatui.sources.registry import readers
from tests.history import claude, codex, dejatui, indexed
from tests.tui.history import History
from tests.tui.programs import Programs


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    programs = Programs(tmp_path / "bin", monkeypatch)
    for name in ("claude", "codex"):
        programs.add(name, 'echo "$* in $(pwd)"')
    return programs


def plan(reference, **changes):
    library = indexed()
    return plan_resume(library, library.catalog.find(reference)._replace(**changes))


def test_the_command_starts_the_agent_in_the_folder_or_prints_how_to(tmp_path):
    folder = tmp_path / "a b; c"
    folder.mkdir()
    claude("s1", "hello", cwd=str(folder))
    assert dejatui("resume", "s1").stdout == f"--resume s1 in {folder}\n"
    assert dejatui("resume", "s1", "--print").stdout == f"cd '{folder}' && claude --resume s1\n"


def test_the_command_says_what_is_wrong_and_what_can_be_done():
    codex("s1", "hello", cwd="/no/such/folder")
    done = dejatui("resume", "s1")
    assert (done.returncode, done.stdout) == (1, "")
    assert "/no/such/folder" in done.stderr
    assert "Resume in the current folder: cd " in done.stderr
    assert "--markdown" in done.stderr


@pytest.mark.parametrize("odd", ["--yolo", "-x", "a b", "../a", "a;b", "a\n", "", "a" * 300])
def test_an_odd_id_gets_no_command(odd):
    claude("s1", "hello")
    assert plan("s1", session_id=odd).launch is None


def test_a_subagent_resumes_its_parent(home):
    script = History(home).session(
        "Parent", {"user": "go"}, {"delegate": "Look", "steps": [{"user": "look"}, {"agent": "seen"}]}
    )
    library = indexed()
    [subagent] = library.catalog.subagents(library.catalog.find(script.id))
    assert plan_resume(library, subagent).launch.argv == ("claude", "--resume", script.id)


def test_a_lost_transcript_gets_no_command():
    path = claude("s1", "hello")
    library = indexed()
    path.unlink()
    _, launch, problem, _ = plan_resume(library, library.catalog.find("s1"))
    assert launch is None
    assert "transcript is gone" in problem


def test_an_agent_without_a_resume_command_is_named(monkeypatch):
    claude("s1", "hello")
    monkeypatch.setitem(readers(), "claude", readers()["claude"]._replace(resume=None))
    assert plan("s1").problem == "Claude Code has no command that resumes a session."


def test_an_agent_bound_to_folders_is_offered_only_the_repository_root(tmp_path):
    (tmp_path / "repo" / ".git").mkdir(parents=True)
    claude("s1", "hello", cwd=str(tmp_path / "repo" / "gone"))
    assert [launch.folder for _, launch in plan("s1").elsewhere] == [str(tmp_path / "repo")]
