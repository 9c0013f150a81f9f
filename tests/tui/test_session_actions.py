import pytest

from dejatui.resume import Launch
from tests.tui.user import use


def test_the_viewer_resumes_the_session_on_show(history, programs, home, monkeypatch):
    programs.add("claude")
    script = history.session("Login", {"user": "hello"}, folder=str(home))

    async def scenario(user):
        await user.press("enter")
        monkeypatch.setattr(user.app, "exit", lambda: None)
        await user.press("r")
        assert user.app.launch == Launch(("claude", "--resume", script.id), str(home))

    use(scenario)


def test_a_missing_folder_offers_the_current_one(small_history, programs, home, monkeypatch):
    programs.add("codex")
    monkeypatch.chdir(home)

    async def scenario(user):
        await user.press("ctrl+r")
        assert "folder is gone" in user.screen
        assert "Resume in the current folder" in user.cursor_line
        await user.type("read", "enter")
        assert "never arrives" in user.cursor_line
        assert user.app.launch is None

    use(scenario, "cookie")


@pytest.mark.parametrize("size", [(80, 24), (140, 30)])
def test_a_missing_agent_is_explained_and_the_command_can_be_copied(small_history, size):
    async def scenario(user):
        await user.press("ctrl+r")
        user.matches_snapshot("cannot_resume_{}x{}".format(*size))
        await user.press("enter")
        user.matches_snapshot("copied_{}x{}".format(*size))
        await user.press("down")
        assert "OSC 52" not in user.screen

    use(scenario, size=size)


def test_the_demo_launches_nothing(history, programs, home):
    programs.add("claude")
    history.session("Login", {"user": "hello"}, folder=str(home))

    async def scenario(user):
        await user.press("ctrl+r")
        assert "This is the demo" in user.screen
        assert user.app.launch is None

    use(scenario, demo=True)


def test_the_message_at_the_cursor_is_copied_whole(small_history, programs):
    record = programs.add_recorder("pbcopy")

    async def scenario(user):
        await user.press("enter", "y")
        assert record.read_text() == ":Exit code 1\ncollected 9 items\nKeyError: kid mismatch"
        assert "Copied with pbcopy." in user.screen
        await user.press("ctrl+y")
        assert record.read_text().startswith(":cd /work/api && claude --resume ")

    use(scenario, "mismatch")


def test_an_export_outlives_the_viewer(small_history, home, monkeypatch):
    monkeypatch.chdir(home)

    async def scenario(user):
        await user.press("enter", "e", "q")
        [file] = home.glob("dejatui-*-login-fails-*.md")
        assert file.read_text().endswith("Shipped.\n")

    use(scenario)


def test_with_nothing_selected_it_says_so(small_history):
    async def scenario(user):
        await user.press("ctrl+r")
        assert "No session is selected." in user.screen

    use(scenario, "zzzqqq")
