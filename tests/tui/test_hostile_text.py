"""Escapes, markup, bidi controls and wide characters, in everything that the later screens show."""

import json

import pytest
from rich.cells import cell_len

from dejatui.demo.script import write_records
from dejatui.widgets.typeset import end_of
from tests.tui.history import History
from tests.tui.user import use

HOSTILE = "[/bold][/\x1b]0;owned\x07\x1b[31m\x9b\r\u202e日本👩‍👩‍👧e\u0301"


def record(home):
    history, failure = History(home), f"KeyError: {HOSTILE} went missing"
    for _ in range(2):
        history.session(
            HOSTILE * 9,
            {"user": f"needle {HOSTILE}"},
            {"run": f"make {HOSTILE}", "exit": 1, "output": failure},
            {"edit": f"{HOSTILE}.py".replace("/", ""), "diff": f"-old\n+{HOSTILE}"},
            {"agent": HOSTILE},
            folder=f"/{HOSTILE}",
        )
    for path in home.glob(".claude/projects/*/*.jsonl"):
        records = [json.loads(line) for line in path.read_text().splitlines()]
        for one in records:
            if one.get("type") == "assistant":
                one["message"]["model"] = HOSTILE
        write_records(path, records)


def assert_inert(user, step):
    assert "Internal error" not in user.screen, step
    assert all(line.replace("\u200d", "").isprintable() for line in user.lines), step
    strips = user.app.screen._compositor.render_strips()
    assert [strip.text for strip in strips if cell_len(strip.text) != user.app.size.width] == [], step


@pytest.mark.parametrize("size", [(61, 15), (160, 30)])
def test_stats_fixes_blame_notes_and_handoff_show_it_as_text(home, size):
    record(home)

    async def scenario(user):
        for steps in (
            [["ctrl+o", *"stats", "enter"], *[["tab"]] * 5, ["s"]],
            [["enter", "g", "j", "j"], ["f"]],
            [["enter", "c"], ["enter"], ["l"]],
            [["enter", "H"], ["enter"]],
            [["enter", "g", "m"], ["enter"]],
            [["up"], ["enter"], ["tab"]],
        ):
            shown = ""
            for keys in steps:
                await user.press(*keys)
                assert_inert(user, keys)
                shown += user.screen
            assert "[/bold][" in shown, steps
            await user.press(*["escape"] * (len(user.app.screens) - 1))

    use(scenario, "needle", size)


@pytest.mark.parametrize(
    ("width", "end"),
    [(0, "…"), (1, "…"), (4, "….py"), (5, "…e\u0301.py"), (6, "…e\u0301.py"), (7, "…👩‍👩‍👧e\u0301.py")],
)
def test_a_path_is_cut_between_whole_characters(width, end):
    assert end_of("src/日本👩‍👩‍👧e\u0301.py", width) == end


def test_a_teams_note_shows_it_as_text(small_history, tmp_path, monkeypatch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/.agents").mkdir()
    (tmp_path / "repo/.agents/MEMORY.md").write_text(
        f"## Patterns\n- needle {HOSTILE * 9}\n".replace("\r", "")
    )
    monkeypatch.chdir(tmp_path / "repo")

    async def scenario(user):
        for keys in ([], ["enter"]):
            await user.press(*keys)
            assert "needle [/bold][" in user.cursor_line
            assert_inert(user, keys)

    use(scenario, "needle")
