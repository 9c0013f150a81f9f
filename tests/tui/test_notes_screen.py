from contextlib import closing

from dejatui.demo.home import demo_home
from dejatui.index import archive
from dejatui.index.library import Library
from dejatui.index.lock import WriterLock
from dejatui.notes.forgetting import source_session
from dejatui.notes.notebook import Notebook, Selection
from dejatui.notes.saving import note_from_message
from tests import noting
from tests.history import claude
from tests.machines import folder, machines
from tests.noting import every_note, files_holding, saved
from tests.tui.user import IdleIndexer, index, use

__all__ = ["folder", "machines"]

shop = noting.shop


def made_from_login(text, message=0):
    index()
    library = Library()
    [session] = [one for one in library.catalog.stored() if one.title.startswith("Login")]
    return note_from_message(library, session, message, text)[0]


def test_m_and_enter_make_a_note_that_leads_back_to_its_message(small_history):
    async def scenario(user):
        await user.press("enter", "m")
        assert "New note · pattern · for web" in user.lines[0]
        await user.type(" Always.", "tab", "enter")
        [note] = every_note("/work/web")
        assert (note.text, note.type, note.message) == ("SameSite needs Secure. Always.", "preference", 1)
        assert user.lines[-1] == f"Saved the note {note.id}."
        await user.press("q")
        await user.choose("notes worth")
        await user.press("enter")
        assert "SameSite needs Secure." in user.cursor_line

    use(scenario, "samesite")


def test_a_link_to_a_message_that_is_no_longer_there_opens_the_session(small_history):
    made_from_login("A fact", message=999)

    async def scenario(user):
        await user.choose("notes worth")
        await user.press("enter")
        assert ("Login fails" in user.lines[0], "Shipped." in user.screen) == (True, True)

    use(scenario)


def test_a_refused_draft_stays_open_with_its_text(small_history):
    async def scenario(user):
        await user.press("enter", "m")
        await user.paste("[/bold] " * 300)
        await user.press("enter")
        assert "up to 2,000 characters" in user.screen
        assert "[/bold] [/bold]" in user.screen
        await user.press("ctrl+x", "enter")
        assert "The note is empty." in user.screen
        await user.press("escape")
        assert every_note("/work/web") == []

    use(scenario, "samesite", size=(60, 15))


def test_a_note_is_added_found_and_taken_through_its_life(small_history, shop):
    saved("Another [red] fact")

    async def scenario(user):
        def note():
            return next(one for one in every_note() if one.text == "Drain the queue")

        await user.choose("notes worth")
        await user.press("ctrl+r", *"Drain the queue", "enter")
        assert "Drain the queue" in user.cursor_line
        await user.type("anoth")
        assert "Drain" not in user.screen
        await user.press("ctrl+u", *"queue", "tab", *"gotcha", "enter", "ctrl+y", "enter")
        assert (note().type, [use.kind for use in note().uses]) == ("gotcha", ["success"])
        for key, state in (("ctrl+x", "archived"), ("ctrl+g", "invalidated"), ("ctrl+x", "active")):
            await user.press(key)
            assert note().state == state
        await user.press("ctrl+s", "escape")
        assert not (shop / ".agents").exists()
        await user.press("ctrl+s", "enter")
        assert "Drain the queue" in (shop / ".agents/MEMORY.md").read_text()
        assert user.cursor_line.endswith("team")
        await user.press("ctrl+s", "enter")
        assert "Drain" not in (shop / ".agents/MEMORY.md").read_text()
        assert not note().shared

    use(scenario)


def test_more_notes_load_as_the_cursor_nears_them(small_history):
    for number in range(17):
        saved(f"Fact {number}")

    async def scenario(user):
        await user.choose("notes worth")
        assert user.lines[0].endswith("15+ · all projects")
        await user.press(*["pagedown"] * 4)
        assert (user.lines[0].endswith("17 · all projects"), "Fact 0" in user.cursor_line) == (True, True)

    use(scenario, size=(60, 15))


def test_notes_lead_the_search_and_the_cursor_starts_on_a_session(small_history):
    for word in ("early", "often", "twice"):
        saved(f"Refresh {word}")

    async def scenario(user):
        assert [line[1:7] for line in user.lines[1:4]] == ["= note"] * 3
        assert "note" not in user.cursor_line
        await user.press("up", "ctrl+x")
        assert user.lines[-1] == "No session is selected."
        chosen = user.cursor_line.split()[3]
        await user.press("enter")
        assert (user.lines[0].startswith("Notes > refresh"), chosen in user.cursor_line) == (True, True)
        await user.press("escape", "down")
        assert user.lines[4].startswith("▌= c")
        await user.pilot.resize_terminal(60, 15)
        await user.settle()
        assert [line[1:4] for line in user.lines[1:4]] == ["= n", "= c", "= c"]
        await user.press("ctrl+u", *"twice")
        assert ("Refresh twice" in user.cursor_line, "No session matches." in user.screen) == (True, True)

    use(scenario, "refresh")


def test_forgetting_takes_the_ticked_notes_and_undo_says_that_they_are_gone(small_history):
    made_from_login("About zebraword")
    kept = made_from_login("About yakword")

    async def scenario(user):
        await user.press("ctrl+x", "y")
        assert "Forget 1 session and 2 notes?" in user.lines[0]
        await user.press("space", "space")
        assert "tick that first" in user.lines[-1]
        await user.press("g", "space", "down", "space")
        assert "Forget 1 session and 1 of 2 notes?" in user.lines[0]
        await user.press("y")
        await user.caught_up()
        assert (files_holding("zebraword"), every_note("/work/api")) == ([], [kept])
        await user.press("ctrl+underscore")
        await user.sees("1 deleted note cannot return")

    use(scenario, "login")


def test_a_forget_with_notes_hides_its_session_without_waiting_for_an_index_run(small_history):
    made_from_login("About zebraword")
    folders = Library().folders

    async def scenario(user):
        await user.press("ctrl+x")
        await user.press("enter")
        with closing(WriterLock(folders)) as lock, closing(archive.open_for_writing(folders)) as db:
            lock.acquire(lambda: None)
            db.execute("BEGIN IMMEDIATE")
            await user.app.screen.action_yes()
            assert len(Library().gate.forgotten) == 1
        await user.settle()
        assert every_note("/work/api") == []

    use(scenario, "login", indexer=IdleIndexer(index()))


def test_each_of_the_demos_notes_links_to_a_reply():
    with demo_home():
        index()
        library = Library()
        notes = Notebook(library, None).notes(Selection(None))
        messages = [library.transcript(source_session(library, one).number).get(one.message) for one in notes]
        assert [message.role for message in messages] == ["assistant"] * 4


def test_an_imported_session_names_its_machine_and_is_not_offered_for_resuming(machines, folder):
    laptop, server, _ = machines
    claude("one", "hello", cwd="/work/storefront")
    laptop.export(folder)
    server.take(folder)

    async def scenario(user):
        assert ("storefront" in user.cursor_line, "imported" in user.cursor_line) == (True, False)
        assert "── from laptop · " in user.screen
        assert "resume" not in user.lines[-1]
        await user.press("enter")
        assert "resume" not in user.lines[-1]

    use(scenario, size=(110, 24))


def test_an_archived_note_stays_selected_when_it_moves_beyond_the_first_page(small_history, shop):
    words = "apples brooms candles drums eels forks gongs harps irons jugs kites lamps masts nets"
    for word in words.split():
        saved(f"Order {word}")

    async def scenario(user):
        await user.choose("notes worth")
        before = user.cursor_line.split()
        await user.press("ctrl+x")
        assert "(archived)" in user.cursor_line
        await user.press("ctrl+x")
        assert user.cursor_line.split() == before
        assert all(note.is_live for note in every_note())

    use(scenario, size=(80, 10))
