"""From a failed command to what fixed it."""

import pytest

from tests.tui.user import use

FAILURE = {"run": "pytest -q", "exit": 1, "output": "collected 9 items\nKeyError: '[/bold] kid'"}


@pytest.fixture(autouse=True)
def two_sightings(history):
    history.session("Broken again", {"user": "broken today"}, FAILURE, {"agent": "I am stuck."})
    history.session(
        "Reload the keys",
        {"user": "login fails"},
        FAILURE,
        {"edit": "src/jwks.py", "diff": "-return keys[kid]\n+return keys.get(kid)"},
        {"run": "pytest -q", "output": "9 passed"},
        agent="codex",
    )


async def to_the_failure(user):
    await user.press("enter")
    await user.click("pytest -q")


def test_a_failed_command_leads_to_its_fixes_and_on_to_their_transcripts():
    async def scenario(user):
        await to_the_failure(user)
        await user.press("f")
        await user.looks_as_recorded("fixes")
        await user.press("enter")
        assert "Reload the keys" in user.lines[0]
        assert "KeyError: '[/bold] kid'" in user.cursor_line
        await user.press("q", "j")
        assert "untested" in user.cursor_line
        assert "Nothing was edited or run next." in user.screen

    use(scenario)


def test_a_message_with_no_error_says_so():
    async def scenario(user):
        await user.press("enter", "f")
        assert "There is no error message here." in user.screen
        await user.press("q", "G", "f")
        assert "Move to a failed command" in user.screen

    use(scenario)


def test_a_session_that_is_forgotten_leaves_the_list():
    async def scenario(user):
        await to_the_failure(user)
        await user.press("f", "enter", "x", "y")
        await user.caught_up()
        await user.press("q")
        assert "Broken again" in user.cursor_line
        assert "Reload the keys" not in user.screen

    use(scenario)
