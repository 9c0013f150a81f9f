import asyncio
import threading

import pytest

from dejatui.screens import answers
from tests.embedding import embedded, openai_reply, serving
from tests.history import claude
from tests.tui.user import use


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(answers, "_PAUSE_IN_TYPING", 0)
    claude("meant", "repair the sedan", day=0)
    claude("other", "repair the hound", day=1)
    with serving() as server:
        embedded(server)
        yield server


def hold_back(server):
    released = threading.Event()
    server.reply = lambda texts: released.wait(30) and openai_reply(texts)
    return released


async def meanwhile(user, keys, is_shown):
    """Presses keys without waiting for work to end."""
    await user.pilot.press(*keys)
    async with asyncio.timeout(20):
        while not is_shown():
            await user.pilot.pause(0)


def test_a_semantic_hit_has_its_mark_and_cosine_and_opens(server):
    async def scenario(user):
        assert user.cursor_line.startswith("▌? claude") and user.cursor_line.endswith("0.91")
        assert "semantic: cosine 0.91" in user.screen
        await user.press("ctrl+g", "enter")
        assert user.app.screen.CONTEXT == "transcript" and "repair the sedan" in user.screen

    use(scenario, "automobile")


def test_words_answer_and_keys_work_while_the_model_is_busy(server):
    async def scenario(user):
        released = hold_back(server)
        await meanwhile(user, "automobile", lambda: "Searching by meaning" in user.screen)
        await meanwhile(user, " repair", lambda: "without automobile" in user.screen)
        assert "hound" in user.cursor_line
        released.set()
        await user.sees("cosine")
        assert "sedan" in user.cursor_line and user.lines[1] == user.cursor_line

    use(scenario)


def test_a_row_that_the_user_chose_stays_selected_when_the_order_changes(server):
    async def scenario(user):
        released = hold_back(server)
        await meanwhile(user, "automobile repair", lambda: "without automobile" in user.screen)
        await meanwhile(user, ["down", "up"], lambda: "hound" in user.cursor_line)
        released.set()
        await user.sees("cosine")
        assert "hound" in user.cursor_line and user.lines[2] == user.cursor_line

    use(scenario)


def test_a_refresh_keeps_the_semantic_hits_without_asking_again(server):
    async def scenario(user):
        server.requests.clear()
        user.app.reload()
        await user.settle()
        assert (user.cursor_line[:2], server.requests) == ("▌?", [])

    use(scenario, "automobile")


def test_semantic_hits_follow_more_exact_ones_than_fit_the_first_page(server):
    for number in range(15):
        claude(f"exact{number}", f"automobile {number}")

    async def scenario(user):
        await user.press("pagedown", "pagedown")
        await user.press("pagedown", "pagedown")
        assert user.cursor_line.startswith("▌?") and "16 of 17" in user.lines[0]

    use(scenario, "automobile")


def test_a_failing_endpoint_leaves_the_words_with_a_notice(server):
    async def scenario(user):
        assert "hound" in user.cursor_line and "Searched by words alone" in user.screen
        await user.press("escape")
        assert "Searched by words alone" not in user.screen

    server.reply = lambda _: (503, b"")
    use(scenario, "repair automobile")
