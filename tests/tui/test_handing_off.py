import pytest

from dejatui import handoff
from tests.tui.test_terminal import LEAVES_THE_SCREEN, Terminal
from tests.tui.user import index, use


@pytest.fixture(autouse=True)
def alone_on_the_machine(monkeypatch):
    monkeypatch.setattr(handoff, "others_are_here", lambda: False)


def test_installed_agents_are_offered_and_a_missing_folder_is_explained(
    small_history, programs, home, monkeypatch
):
    for name in ("claude", "codex", "gemini"):
        programs.add(name)
    monkeypatch.chdir(home)

    async def scenario(user):
        await user.press("enter", "H")
        user.matches_snapshot("handoff_80x24")
        await user.type("gem", "enter")
        await user.sees("folder is gone")
        monkeypatch.setattr(user.app, "exit", lambda: None)
        await user.press("enter")
        (program, _, prompt), folder = user.app.launch
        assert (program, folder) == ("gemini", str(home))
        assert "Shipped." in prompt

    use(scenario, "mismatch")


def test_where_resume_is_impossible_the_digest_can_be_copied(small_history, programs):
    record = programs.add_recorder("pbcopy")

    async def scenario(user):
        await user.press("ctrl+r")
        await user.type("hand", "enter")
        assert "No agent that opens with a first prompt" in user.screen
        await user.press("enter")
        await user.sees("Copied with pbcopy.")
        assert record.read_text().startswith(':Continue "Login fails')

    use(scenario, "mismatch")


def test_the_demo_hands_nothing_off(small_history, programs):
    programs.add("codex")

    async def scenario(user):
        await user.choose("hand the session")
        await user.type("codex", "enter")
        await user.sees("This is the demo")
        assert user.app.launch is None

    use(scenario, demo=True)


def test_the_agent_gets_a_restored_terminal(history, programs, home):
    programs.add("codex", 'test -t 0 && test -t 1 && echo "$# in $PWD: $1"; exit 7')
    history.session("Login", {"user": "hello there"}, folder=str(home))
    index()
    terminal = Terminal("-m", "dejatui")
    try:
        terminal.expect(b"Login")
        terminal.send(b"\rH")
        terminal.expect(b"Hand off to")
        terminal.send(b"\r")
        assert terminal.finish() == 7
    finally:
        terminal.close()
    assert f"1 in {home}: Continue ".encode() in terminal.output.partition(LEAVES_THE_SCREEN)[2]
