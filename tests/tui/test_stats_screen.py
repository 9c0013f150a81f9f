"""The Stats screen, and the searches that it leads to."""

import pytest
from textual import events

from dejatui.stats import recurring
from tests.history import claude, ran
from tests.test_stats import WORK, edited
from tests.tui.user import use

FAILURE = {"run": "pytest -q", "exit": 1, "output": "KeyError: '[/bold] kid'"}
EDIT = {"edit": "src/jwks.py", "diff": "-return keys[kid]\n+return keys.get(kid)"}


@pytest.fixture
def three_sessions(history):
    history.session("Broken again", {"user": "broken today"}, FAILURE, EDIT)
    history.session("Reload the keys", {"user": "login fails"}, FAILURE, agent="codex")
    history.session("Restyle", {"user": "restyle"}, folder="/work/web", days_ago=20)


@pytest.mark.parametrize(
    ("keys", "query", "titles"),
    [
        (["j"], "since:2025-07-08 before:2025-07-09", ["Reload the keys"]),
        (["["], "since:2025-06-20 before:2025-06-21", ["Restyle"]),
        (["G", "]"], "since:2025-07-08 before:2025-07-09", ["Reload the keys"]),
        (["tab"], "agent:claude", ["Broken again", "Restyle"]),
        (["tab", "tab", "j"], "project:web", ["Restyle"]),
        (["h", "h"], "file:/work/api/src/jwks.py", ["Broken again"]),
        (["h"], '"keyerror" "/bold] kid" in:output', ["Broken again", "Reload the keys"]),
    ],
)
def test_enter_searches_the_row(three_sessions, keys, query, titles):
    async def scenario(user):
        await user.press("ctrl+o", *"stats", "enter", *keys, "enter")
        assert user.lines[0].startswith(f"> {query} ")
        assert [one for one in ("Broken again", "Reload the keys", "Restyle") if one in user.screen] == titles

    use(scenario)


def test_it_looks_as_recorded_and_fits_a_small_terminal(three_sessions):
    async def scenario(user):
        await user.choose("stats")
        await user.looks_as_recorded("stats")
        await user.pilot.resize_terminal(60, 15)
        await user.settle()
        assert "◆" in user.screen
        assert "2025-07-09" in user.cursor_line
        await user.press("tab")
        assert "Mon" not in user.screen
        assert "claude" in user.cursor_line

    use(scenario)


def test_a_click_picks_a_table_or_a_day(three_sessions):
    async def scenario(user):
        async def click_on(text):
            y = next(y for y, line in enumerate(user.lines) if text in line)
            user.app.post_message(
                events.MouseDown(None, user.lines[y].index(text), y, 0, 0, 1, False, False, False)
            )
            await user.settle()

        await user.choose("stats")
        await click_on("Files")
        assert "jwks.py" in user.cursor_line
        await click_on("▒")
        assert "2025-06-20" in user.cursor_line

    use(scenario)


def test_sessions_that_a_search_would_miss_are_listed():
    claude("first", "delegate the fix", *WORK)
    claude("second", "rename it", ran("git mv a.py b.py", ""), *edited("/work/api/b.py"), day=1)

    async def scenario(user):
        await user.choose("stats")
        await user.press("h", "h", "enter")
        assert "A search would miss 1 of these" in user.screen
        await user.press("enter")
        assert "rename it" in user.lines[0]

    use(scenario)


def test_the_errors_table_reads_every_failure(monkeypatch):
    monkeypatch.setattr(recurring, "_QUICK_OUTPUTS", 1)
    claude("one", "go", *(ran(f"make {number}", "fatal: no rule", True) for number in range(4)))

    async def scenario(user):
        await user.choose("stats")
        await user.press("h")
        assert user.cursor_line.split() == ["▌fatal:", "no", "rule", "1", "4"]
        assert "Errors were counted in 4 failed commands." in user.screen

    use(scenario)


def test_a_forgotten_session_leaves_the_figures_and_undo_brings_it_back(three_sessions):
    async def scenario(user):
        await user.choose("stats")
        await user.press("h", "s", "enter", "x", "y")
        await user.caught_up()
        await user.press("q")
        assert "2 sessions" in user.lines[0]
        assert "No error was seen twice." in user.screen
        await user.press("u", "y")
        await user.sees("KeyError")

    use(scenario)


def test_no_history_says_so():
    async def scenario(user):
        await user.choose("stats")
        await user.press("tab", "[", "s", "enter")
        assert "There are no sessions to count yet." in user.screen

    use(scenario)
