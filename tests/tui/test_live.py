"""Changes that other processes make while a screen is open."""

import pytest

from dejatui.forget.plan import forget, plan_forget
from dejatui.index.library import Library
from dejatui.index.updates.status import Update
from dejatui.widgets.canvas import Canvas
from tests.tui.history import token
from tests.tui.user import Indexer, configure, index, use


def talk(history, *numbers, word="step"):
    history.claude_records("talk", *(("user", f"{word} {number}.") for number in numbers))


def test_a_new_session_appears_above_an_untouched_selection_and_its_preview(small_history):
    indexer = Indexer(index())

    async def scenario(user):
        preview = user.lines[10:]
        small_history.session("Brand new", {"user": "hello there"}, {"agent": "Hi."}, days_ago=0)
        indexer.report(index())
        await user.sees("Brand new")
        assert "Login fails" in user.cursor_line
        assert user.lines[10:] == preview

    use(scenario, indexer=indexer)


def test_the_preview_stays_on_its_match_as_the_session_grows(history):
    talk(history, *range(5))
    indexer = Indexer(index())

    async def scenario(user):
        await user.press("ctrl+g", "ctrl+g")
        [place] = [line.partition(" of ")[0][-8:] for line in user.lines if "─ match " in line]
        talk(history, 5)
        indexer.report(index())
        await user.sees("step 5.")
        assert f"{place} of 6" in user.screen

    use(scenario, "step", indexer=indexer)


def test_a_transcript_grows_without_moving_and_follows_from_its_end(history, home):
    talk(history, *range(30))
    indexer = Indexer(index())

    async def scenario(user):
        await user.press("enter", "space")
        before = user.lines[1:]
        talk(history, 30)
        indexer.report(index())
        await user.sees("/31")
        assert user.lines[1:] == before
        await user.press("F")
        talk(history, 31, 32)
        indexer.report(index())
        await user.sees("33/33")
        assert "step 32." in user.cursor_line
        assert "following" in user.lines[-1]
        next(home.rglob("talk.jsonl")).unlink()
        talk(history, 0, 1, word="anew")
        indexer.report(index())
        await user.sees("anew 1.")
        assert "rewritten" in user.lines[-1]
        assert "step" not in user.screen

    use(scenario, indexer=indexer)


def test_a_forget_by_another_process_empties_the_viewer_before_its_purge(small_history):
    async def scenario(user):
        await user.press("tab", "up", "enter")
        library = Library()
        forget(library, plan_forget(library, [user.app.screen.hit.session]).entries)
        await user.sees("has been forgotten")
        assert "rotation" not in user.screen
        await user.press("q")
        assert "rotation" not in user.screen
        assert "marked" not in user.screen

    use(scenario)


def test_a_refresh_that_changes_nothing_paints_nothing(small_history, monkeypatch):
    indexer, repainted = Indexer(index()), []

    def note(canvas, *_, layout=False, **__):
        if layout or canvas.size.area:
            repainted.append(canvas)

    async def report(user):
        indexer.report(update := Update())
        while user.app.last_update is not update:
            await user.settle()
        await user.settle()

    async def scenario(user):
        for keys in (["tab"], ["enter"], ["d"], ["ctrl+o", *"sources", "enter"]):
            await user.press(*keys)
            await user.pilot.pause()
            await report(user)
            with monkeypatch.context() as patch:
                patch.setattr(Canvas, "refresh", note)
                await report(user)
            assert repainted == []

    use(scenario, indexer=indexer)


def forget_elsewhere(word):
    library = Library()
    forget(
        library, plan_forget(library, [one for one in library.catalog.stored() if word in one.title]).entries
    )


async def noticed(user):
    user.app.reload()
    await user.settle()


@pytest.mark.parametrize(("opens", "choice"), [("ctrl+o", "pin the"), ("ctrl+r", "read it here")])
def test_a_choice_does_not_fall_on_the_session_that_took_the_selected_ones_place(
    small_history, opens, choice
):
    async def scenario(user):
        await user.press(opens)
        forget_elsewhere("Login")
        await noticed(user)
        await user.type(choice, "enter")
        assert "nothing was done" in user.lines[-1]
        assert not any(one.pinned for one in Library().catalog.stored())

    use(scenario)


def test_a_session_that_was_forgotten_behind_the_offer_is_not_exported(small_history, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def scenario(user):
        await user.press("ctrl+r")
        forget_elsewhere("Login")
        await noticed(user)
        await user.type("export", "enter")
        assert "forgotten or excluded since" in user.screen
        assert not list(tmp_path.glob("*.md"))

    use(scenario)


def test_the_palette_keeps_the_selection_while_the_first_index_is_made(small_history):
    index()

    async def scenario(user):
        await user.press("ctrl+o")
        small_history.session("Brand new", {"user": "hello there"}, {"agent": "Hi."}, days_ago=0)
        index()
        await noticed(user)
        await user.type("open the session", "enter")
        assert "Login fails" in user.lines[0]

    use(scenario, indexer=Indexer())


def test_a_choice_of_sessions_drops_the_forgotten_masks_anew_and_keeps_its_cursor(history):
    for name in ("First", "Second", "Third", "Fourth"):
        history.session(f"{name} ACME-4471", {"user": f"use {token(1)}"}, {"agent": "Done."})

    async def scenario(user):
        await user.choose("leaks")
        await user.press("enter", "down", "down")
        assert "Third" in user.cursor_line
        forget_elsewhere("First")
        configure('[redaction.patterns]\nticket = "ACME-[0-9]+"\n')
        await noticed(user)
        assert "First" not in user.screen
        assert "4471" not in user.screen
        assert "Third" in user.cursor_line

    use(scenario)


def test_the_choice_of_files_keeps_its_cursor_when_an_agent_edits_another(history):
    def edit(name, **when):
        history.session(name, {"user": "edit it"}, {"edit": name, "diff": "-a\n+b"}, **when)

    edit("one.py")
    edit("two.py")

    async def scenario(user):
        await user.choose("blame")
        await user.press("down")
        assert "two.py" in user.cursor_line
        edit("new.py", days_ago=0)
        index()
        await noticed(user)
        assert "new.py" in user.screen
        assert "two.py" in user.cursor_line

    use(scenario)


def test_the_viewer_shows_no_count_of_matches_that_the_session_has_outgrown(history):
    talk(history, 0, 1)

    async def scenario(user):
        await user.press("enter", "g")
        await user.sees("match 1 of 2")
        talk(history, 2)
        index()
        await noticed(user)
        assert "of 2" not in user.lines[-1]
        await user.press("n")
        assert "match 2 of 3" in user.lines[-1]

    use(scenario, "step")
