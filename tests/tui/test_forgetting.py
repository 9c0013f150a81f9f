"""Marks, forget and its undo, the Forgotten screen, exclusions, pins and names."""

from contextlib import closing

from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from tests.tui.history import remove_transcript
from tests.tui.user import IdleIndexer, index, use


def test_marks_outlive_a_query_and_escape_clears_them_before_it(small_history):
    async def scenario(user):
        await user.press("tab", *"cookie", "tab")
        assert "2 marked" in user.lines[0]
        assert user.cursor_line.startswith("▌● ")
        await user.press("escape")
        assert "cookie" in user.lines[0]
        assert "marked" not in user.screen
        await user.press("escape")
        assert "3 of 3" in user.lines[0]

    use(scenario)


def test_only_y_forgets_and_only_copies_start_unticked(small_history, home):
    lonely = small_history.session("Rotate the signing keys", {"user": "rotate them"}, {"agent": "Done."})
    index()
    remove_transcript(home, lonely)

    async def scenario(user):
        await user.press("tab", "tab", "down", "tab", "ctrl+x")
        await user.looks_as_recorded("forget")
        await user.press("enter")
        assert "Nothing has changed" in user.lines[-1]
        await user.press("escape")
        assert "3 marked · 4 of 4" in user.lines[0]
        await user.press("ctrl+x", "a", "a", "y")
        assert "Nothing is ticked" in user.lines[-1]
        await user.press("a", "space", "y")
        await user.caught_up()
        assert "1 marked · 2 of 2" in user.lines[0]
        await user.press("ctrl+underscore")
        await user.sees("3 of 3")
        assert "Brought back 1 of 2 sessions" in user.screen
        assert "source gone: cannot return" in user.screen
        assert "Cookie lost" in user.screen

    use(scenario)


def test_a_forgotten_session_leaves_before_the_purge_and_the_cursor_stays(small_history):
    indexer = IdleIndexer(index())

    async def scenario(user):
        await user.press("down", "ctrl+x", "y")
        assert "ookie" not in user.screen
        assert user.lines[2].startswith("▌claude  api  Jul 7")
        assert "Purging" in user.lines[-1]
        assert indexer.requests == 1

    use(scenario, indexer=indexer)


def test_the_preview_keeps_its_target_while_the_list_changes(small_history):
    indexer = IdleIndexer(index())

    async def scenario(user):
        await user.type("refresh")
        await user.choose("forget all results")
        small_history.session("Newcomer", {"user": "refresh it"}, {"agent": "Done."}, days_ago=0)
        indexer.report(index())
        await user.settle()
        assert "Close hits (~) are left out" in user.screen
        await user.press("y")
        await user.sees("1 of 2")
        assert "Newcomer" in user.cursor_line

    use(scenario, indexer=indexer)


def test_bulk_selectors_refuse_with_the_reason(small_history):
    async def scenario(user):
        await user.choose("forget all results")
        assert "would forget everything" in user.screen
        await user.press("y", "escape")
        await user.choose("forget this project")
        assert "Forget 2 sessions?" in user.screen
        await user.press("escape")
        await user.choose("before a date")
        await user.type("soon", "enter")
        assert "'soon' is not an age" in user.screen
        await user.press("ctrl+u", *"2025-07-08", "enter")
        assert "Forget 1 session?" in user.screen
        assert not Library().gate.forgotten

    use(scenario)


def test_the_viewer_forgets_undoes_and_goes_on_to_the_next_hit(small_history):
    async def scenario(user):
        await user.press("enter", "x", "y", "e")
        assert "has been forgotten" in user.screen
        assert "rotation" not in user.screen
        await user.press("u")
        await user.sees("login fails after")
        await user.press("q")
        await user.sees("3 of 3")
        await user.press("up", "enter", "x", "y", "J")
        assert "Cookie lost" in user.lines[0]

    use(scenario)


def test_the_forgotten_screen_labels_dejas_and_unforgets_through_a_preview(small_history, home):
    hidden = small_history.session("Hidden by deja", {"user": "hello there"}, {"agent": "Hi."})
    (home / ".config/deja").mkdir(parents=True)
    (home / ".config/deja/tombstones").write_text(f"claude:{hidden.id}\n")

    async def scenario(user):
        await user.press("ctrl+x", "y")
        await user.caught_up()
        await user.choose("forgotten")
        await user.looks_as_recorded("forgotten", varying=r"\d{4}-\d\d-\d\d \d\d:\d\d")
        await user.press("a", "enter")
        await user.looks_as_recorded("unforget")
        await user.press("y")
        await user.sees("Nothing is forgotten")
        await user.press("escape")
        await user.sees("4 of 4")

    use(scenario)


def test_excluding_hides_a_project_offers_to_forget_it_and_can_be_taken_back(small_history):
    async def scenario(user):
        await user.choose("exclude this")
        await user.looks_as_recorded("exclude")
        await user.press("y")
        assert "/work/api is excluded" in user.screen
        assert "Forget 2 sessions?" in user.screen
        await user.press("escape")
        assert "1 of 1" in user.lines[0]
        await user.choose("exclusions")
        assert "/work/api" in user.cursor_line
        await user.press("x", "escape", "d", "escape")
        await user.sees("3 of 3")

    use(scenario)


def test_an_undo_says_when_the_project_is_still_excluded(small_history):
    async def scenario(user):
        await user.choose("exclude this")
        await user.press("y")
        await user.press("y", "ctrl+underscore")
        assert "Brought back 0 of 2" in user.screen
        assert "its project is still excluded" in user.screen

    use(scenario)


def test_pins_come_first_and_a_name_replaces_the_title(small_history):
    async def scenario(user):
        await user.press("down", "enter", "p", "R", "ctrl+u", *"[/bold] mine", "enter")
        assert "* · [/bold] mine" in user.lines[0]
        await user.press("q")
        assert user.lines[1] == user.cursor_line
        assert user.cursor_line.endswith("*")

    use(scenario)


def test_writes_that_wait_for_the_lock_block_nothing_and_are_all_made(small_history):
    async def scenario(user):
        with closing(WriterLock(Library().folders)) as lock:
            lock.acquire(lambda: None)
            for _ in range(2):
                await user.app.screen.action_pin()
                await user.app.screen.action_down()
        await user.settle()
        assert [line.endswith("*") for line in user.lines[1:4]] == [True, True, False]

    use(scenario)


def test_a_session_that_became_the_only_copy_during_the_preview_is_not_forgotten_unseen(small_history, home):
    lonely = small_history.session("Rotate the keys", {"user": "rotate them"}, {"agent": "Done."}, days_ago=0)

    async def scenario(user):
        await user.press("tab", "tab", "ctrl+x")
        remove_transcript(home, lonely)
        await user.press("y", "y")
        assert not Library().gate.forgotten
        assert "Forget 1 of 2 sessions?" in user.lines[0]
        assert user.cursor_line.startswith("▌[ ]")
        assert "only copy" in user.cursor_line
        await user.press("y")
        assert "Forgot 1 session" in user.screen
        assert "Rotate the keys" in user.screen

    use(scenario)


def test_after_an_undo_in_the_viewer_the_list_is_on_its_session_again(small_history):
    async def scenario(user):
        for then, expected in (("J", "Cookie lost"), ("q", "▌codex")):
            await user.press(*["enter"] * (then == "J"), "x", "y")
            await user.caught_up()
            await user.press("u")
            await user.sees("Brought back")
            await user.caught_up()
            await user.press(then)
            assert expected in (user.lines[0] if then == "J" else user.cursor_line)

    use(scenario)


def test_the_viewer_steps_from_where_the_last_hit_stood_once_it_is_forgotten(small_history):
    async def scenario(user):
        await user.press("down", "down", "enter", "x", "y")
        await user.caught_up()
        await user.press("J")
        assert "no next hit" in user.lines[-1]
        await user.press("K")
        assert "Cookie lost" in user.lines[0]

    use(scenario)


def test_a_narrow_footer_says_what_the_marks_are_for(small_history):
    async def scenario(user):
        await user.press("tab")
        assert "^X forget marked" in user.lines[-1]

    use(scenario, size=(60, 18))
