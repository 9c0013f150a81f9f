"""What footers, the palette and long waits tell someone who has read nothing."""

from threading import Event

import pytest
from textual import events

from dejatui.index.terms import Terms
from dejatui.screens import picker
from dejatui.search import within
from tests.tui.user import use


def test_the_palette_begins_with_the_other_screens_and_the_help(small_history):
    async def scenario(user):
        await user.press("ctrl+o")
        assert [line[1:].partition(":")[0] for line in user.lines[1:9]] == [
            *("Blame", "Notes", "Stats", "Leaks", "Forgotten", "Exclusions", "Sources", "Help")
        ]

    use(scenario, size=(60, 15))


@pytest.mark.parametrize(
    ("keys", "footer"),
    [
        ([*"zzzz"], "^T scope  esc clear  ^O more"),
        (["ctrl+o", *"zzzz"], "esc back"),
        (["ctrl+o", *"leaks", "enter"], "? help  esc back"),
        (["ctrl+o", *"forgotten", "enter"], "? help  esc back"),
        (["ctrl+o", *"exclusions", "enter"], "? help  esc back"),
        (["ctrl+o", *"notes", "enter"], "^R new  ^O more  esc back"),
    ],
)
def test_an_empty_screen_says_so_and_offers_only_keys_that_work(small_history, keys, footer):
    async def scenario(user):
        await user.press(*keys)
        assert user.lines[-1].partition("   ")[0] == footer
        assert user.lines[2].startswith("  ")

    use(scenario)


def test_the_viewers_footer_follows_the_cursor(small_history):
    async def scenario(user):
        await user.press("enter")
        await user.sees("match 1 of 1")
        assert user.lines[-1].startswith("/ find  n next  f fixes  enter fold  ")
        await user.press("j")
        assert user.lines[-1].startswith("/ find  n next  b blame  enter fold  ")
        assert "? help  q back" in user.lines[-1]

    use(scenario, "kid mismatch")


def test_a_long_wait_says_so_and_escape_ends_it(small_history, monkeypatch):
    released = Event()
    monkeypatch.setattr("dejatui.screens.base._UNNOTICED_WAIT", 0)

    async def scenario(user):
        await user.press("enter")
        monkeypatch.setattr(within.Matches, "beyond", lambda *_, **__: released.wait(20) and None)
        for key, character in (("slash", "/"), ("x", "x"), ("enter", None)):
            user.app.post_message(events.Key(key, character))
        await user.sees_meanwhile("Finding… esc stops waiting.")
        user.app.post_message(events.Key("escape", None))
        await user.sees_meanwhile("Stopped.")
        released.set()
        await user.settle()
        assert len(user.app.screens) == 2

    use(scenario)


def test_going_through_the_matches_finds_them_once(small_history, monkeypatch):
    searches = []
    find = Terms.positions
    monkeypatch.setattr(Terms, "positions", lambda *given: searches.append(given) or find(*given))

    async def scenario(user):
        seen = set()
        searches.clear()
        for _ in range(3):
            await user.press("ctrl+g")
            seen |= {number for number in (1, 2) if f"match {number} of 2" in user.screen}
        assert (seen, len(searches)) == ({1, 2}, 1)

    use(scenario, "rotation")


def test_among_many_choices_a_word_must_stand_in_one_piece(small_history, monkeypatch):
    monkeypatch.setattr(picker, "_MOST_FOR_FUZZY", 3)

    async def scenario(user):
        await user.press("ctrl+o", *"hlp")
        assert "Nothing matches." in user.screen
        await user.press("ctrl+u", *"FILTERS hel")
        assert user.cursor_line.startswith("▌Help: ")

    use(scenario)


def test_a_short_thought_is_not_repeated_when_unfolded(history):
    thought = ("assistant", [{"type": "thinking", "thinking": "Perhaps the cache."}])
    history.claude_records("one", ("user", "why"), thought)

    async def scenario(user):
        await user.press("enter", "t")
        assert user.screen.count("Perhaps the cache.") == 1

    use(scenario)


def test_a_message_too_long_for_the_footer_is_shown_whole(small_history):
    async def scenario(user):
        await user.press("ctrl+g")
        assert " ".join(user.lines[-2:]) == "Type something to search for, and this goes through its matches."
        await user.press("down")
        assert user.lines[-1].startswith("enter open")
        assert "Type something" not in user.screen

    use(scenario, size=(60, 15))


def test_the_footer_offers_the_next_match_only_where_there_is_one(small_history):
    async def scenario(user):
        assert "^G next match" in user.lines[-1]
        await user.press("ctrl+u", *"mismatch")
        assert "^G" not in user.lines[-1]

    use(scenario, "rotation")
