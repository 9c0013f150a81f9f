import pytest
from textual import events

from dejatui.index.updates.status import Progress, Update
from dejatui.screens import answers
from dejatui.widgets.line_editor import LineEditor
from tests.tui.user import Indexer, configure, index, use


@pytest.mark.parametrize(
    ("name", "query", "size"),
    [
        ("recent_80x24", "", (80, 24)),
        ("close_hit_80x24", "refresh rotaton", (80, 24)),
        ("exact_hit_140x30", "refresh", (140, 30)),
        ("exact_hit_60x15", "mismatch", (60, 15)),
    ],
)
def test_looks_as_recorded(small_history, name, query, size):
    async def scenario(user):
        await user.type(query)
        user.matches_snapshot(name)

    use(scenario, size=size)


def test_keys_sent_in_one_burst_act_in_order(small_history):
    async def scenario(user):
        await user.press(*"cookx", "backspace", *"ie", "enter", "G")
        assert "Cookie lost" in user.lines[0]
        assert "SameSite" in user.cursor_line

    use(scenario)


def test_a_pasted_error_of_several_lines_is_one_query(small_history):
    async def scenario(user):
        await user.paste("\x1b[31mKeyError:\x1b[0m\r\n   kid mismatch\n")
        assert user.lines[0].startswith("> KeyError: kid mismatch ")
        assert user.cursor_line.startswith("▌= claude")

    use(scenario)


def test_markup_in_a_query_or_a_message_is_plain_text(small_history):
    async def scenario(user):
        await user.type("[/bold] [red]")
        assert "商品名が切れる [/bold] [red]" in user.screen
        await user.press("enter")
        assert "商品名が切れる [/bold] [red]" in user.cursor_line

    use(scenario)


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("e\u0301", ""),
        ("👨\u200d👩\u200d👧", ""),
        ("👍🏽", ""),
        ("🇩🇪🇫🇷", "🇩🇪"),
        ("商品", "商"),
        ("❤\ufe0f", ""),
    ],
)
def test_keys_move_over_and_delete_whole_graphemes(typed, left):
    for keys in (["backspace"], ["left", "delete"], ["left", "left", "right", "ctrl+k"]):
        editor = LineEditor(">", text=f"a{typed}")
        for key in keys:
            editor.edit(events.Key(key, None))
        assert editor.text == f"a{left}"


def test_a_half_typed_filter_is_not_searched_for_as_text(small_history):
    async def scenario(user):
        await user.type("refresh agent:")
        assert "2 of 3" in user.lines[0]
        await user.type("co")
        assert "1 of 3" in user.lines[0]
        assert user.cursor_line.startswith("▌= codex")
        await user.choose("forget all results")
        assert "Forget 1 session?" in user.lines[0]
        assert "Cookie lost" in user.cursor_line

    use(scenario)


def test_tab_completes_a_value_but_marks_after_an_ordinary_word(small_history):
    async def scenario(user):
        await user.type("agent:cl")
        assert "tab complete" in user.lines[-1]
        await user.press("tab", *" pro")
        assert user.app.screen.editor.text == "agent:claude pro"
        await user.press("ctrl+u", *"fil", "tab")
        assert user.app.screen.editor.text == "fil"

    use(scenario)


def test_the_values_that_could_finish_a_filter_are_listed_while_there_are_several(small_history):
    async def scenario(user):
        await user.type("agent:")
        assert set(user.lines[1].split()[:2]) == {"claude", "codex"}
        assert user.lines[1].rstrip().endswith("…")
        await user.press("ctrl+u", *"since:")
        assert user.lines[1].split() == ["today", "yesterday", "7d", "30d", "90d", "1y"]
        await user.type("y")
        assert "yesterday" not in user.lines[1]

    use(scenario)


def test_a_filter_is_completed_by_the_right_arrow(small_history):
    async def scenario(user):
        await user.type("age", "right", *"co", "right")
        assert user.lines[0].startswith("> agent:codex ")
        assert "1 of 3" in user.lines[0]

    use(scenario)


def test_the_preview_goes_through_the_matches_and_enter_opens_the_one_on_show(history):
    steps = [
        {"user": "first walrus"},
        *[{"agent": f"filler {n}"} for n in range(30)],
        {"user": "last walrus"},
    ]
    history.session("Animals", *steps)

    async def scenario(user):
        assert "best of 2 matches" in user.screen
        other = "last walrus" if "first walrus" in user.screen else "first walrus"
        await user.press("ctrl+g")
        tally = "match 2 of 2" if other == "last walrus" else "match 1 of 2"
        assert tally in user.screen
        await user.press("enter")
        await user.sees(tally)
        assert other in user.cursor_line

    use(scenario, "walrus")


def test_scope_narrows_to_the_project_of_the_working_folder(small_history, tmp_path, monkeypatch):
    small_history.session("Here", {"user": "work here"}, {"agent": "Done."}, folder=str(tmp_path))
    monkeypatch.chdir(tmp_path)

    async def scenario(user):
        await user.press("ctrl+t")
        assert f"1 of 4 · only {tmp_path.name[:24]}" in user.lines[0]
        await user.type("cookie")
        assert "^T searches all projects." in user.screen
        await user.press("ctrl+t")
        assert "Cookie lost" in user.cursor_line
        assert "the refresh cookie never arrives" in user.screen

    use(scenario)


@pytest.mark.parametrize("query", ["", "walrus"])
def test_moving_down_reaches_every_hit_once(history, query):
    for number in range(90):
        history.session(f"Task {number}.", {"user": "feed the walrus"}, {"agent": "Fed."})

    async def scenario(user):
        await user.press(*["pagedown"] * 12)
        titles = [hit.session.title for hit in user.app.screen.hits.items]
        assert sorted(titles) == sorted(f"Task {number}." for number in range(90))
        assert titles[-1] in user.cursor_line

    use(scenario, query)


def test_going_back_keeps_the_query_and_the_selection(small_history):
    async def scenario(user):
        await user.type("refresh", "down")
        before = user.screen
        await user.press("enter", "escape")
        assert user.screen == before
        await user.press("escape")
        assert "3 of 3" in user.lines[0]

    use(scenario)


def test_new_sessions_appear_while_indexing_and_the_selection_holds(small_history):
    index()
    indexer = Indexer()

    async def scenario(user):
        await user.press("down")
        small_history.session("Brand new", {"user": "hello there"}, {"agent": "Hi."}, days_ago=0)
        index()
        indexer.report(Progress("indexing", 0.4, commits=1))
        await user.sees("Brand new")
        assert "Indexing 40%" in user.lines[-1]
        assert "Cookie lost" in user.cursor_line
        indexer.report(Update(notes=("Could not read [/x].",)))
        await user.sees("Could not read [/x].")
        assert "Indexing" not in user.screen

    use(scenario, indexer=indexer)


def test_the_selection_holds_when_a_flood_of_newer_sessions_arrives(small_history):
    index()
    indexer = Indexer()

    async def scenario(user):
        await user.press("down")
        for number in range(100):
            small_history.session(f"New {number}", {"user": "hello there"}, {"agent": "Hi."}, days_ago=0)
        indexer.report(index())
        await user.sees("103 of 103")
        assert "Cookie lost" in user.cursor_line
        await user.press(*["pagedown"] * 14)
        assert len(user.app.screen.hits.items) == 103

    use(scenario, indexer=indexer)


def test_no_history_is_reported_only_once_indexing_has_ended():
    indexer = Indexer()

    async def scenario(user):
        assert "Reading your agents' history" in user.screen
        assert "No history" not in user.screen
        indexer.report(index())
        await user.sees("~/.claude/projects")

    use(scenario, indexer=indexer)


def test_a_failed_search_is_a_sentence_without_the_errors_text(small_history, monkeypatch):
    def fail(*_, **__):
        raise ValueError("private words")

    async def scenario(user):
        monkeypatch.setattr(answers, "search", fail)
        await user.type("x", "enter")
        assert "Internal error: ValueError" in user.screen
        assert "private words" not in user.screen
        assert "Login fails" not in user.screen

    use(scenario)


def test_the_palette_finds_an_action_by_a_few_letters_and_runs_it(small_history):
    async def scenario(user):
        await user.press("ctrl+o", *"hlp", "enter")
        assert "agent:codex" in user.screen
        assert user.lines[-2].endswith("more lines")

    use(scenario)


def test_a_rebound_key_works_and_is_the_one_shown(small_history):
    async def scenario(user):
        assert "^L open" in user.lines[-1]
        await user.press("ctrl+l")
        assert "q back" in user.lines[-1]

    configure('[keys]\nsearch.open = "ctrl+l"')
    use(scenario)


def test_matches_and_the_cursor_show_without_colour(small_history, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")

    async def scenario(user):
        assert "mismatch" in user.styled(lambda style: style.reverse)
        assert user.styled(lambda style: style.color and not style.color.is_default) == []

    use(scenario, "mismatch")


def test_the_layout_follows_a_resize(small_history):
    async def scenario(user):
        await user.pilot.resize_terminal(80, 24)
        await user.settle()
        user.matches_snapshot("recent_80x24")

    use(scenario, size=(140, 30))


def test_white_space_at_the_ends_of_a_paste_parts_it_from_what_is_typed(small_history):
    async def scenario(user):
        await user.type("login")
        await user.paste("\nfails after ")
        await user.type("refresh")
        assert user.app.screen.editor.text == "login fails after refresh"
        await user.press("ctrl+u")
        await user.paste("  rotation\n")
        assert user.app.screen.editor.text == "rotation"

    use(scenario)


def test_a_narrow_list_gives_the_day_of_an_old_date_to_the_title(history):
    history.session("Old work", {"user": "an old task"}, {"agent": "Done."}, days_ago=400)

    async def scenario(user):
        assert "Jun 5 2024  Old work" in user.cursor_line
        await user.pilot.resize_terminal(60, 18)
        await user.settle()
        assert "Jun 2024 Old work" in user.cursor_line

    use(scenario)
