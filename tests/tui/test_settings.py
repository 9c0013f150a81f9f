import pytest

from dejatui.config import folders
from dejatui.errors import DejatuiError
from dejatui.screens.actions import ACTIONS, Keymap
from dejatui.screens.rebinding import rebound_keymap
from dejatui.settings import Settings, load_settings
from tests.tui.user import configure, use


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('search.resum = "f5"', "The nearest is search.resume"),
        ('search.down = "control-j"', "no such name"),
        ('search.down = "j"', "printable"),
        ('app.palette = "space"', "printable"),
        ('search.down = "ctrl+m"', "send as enter"),
        ('search.down = "ctrl+r"', "shares a key with search.resume"),
        ('app.palette = "ctrl+d"', "shares a key with transcript.half_page_down"),
        ('app.quit = ""', "needs a key"),
    ],
)
def test_a_bad_binding_is_refused_with_its_line(line, reason):
    configure(f'[keys]\ntranscript.down = "j"\n{line}')
    with pytest.raises(DejatuiError, match=f"line 3: .*{reason}"):
        rebound_keymap(load_settings(folders()))


def test_every_default_key_may_be_written_in_the_settings():
    keymap = rebound_keymap(Settings(keys={action.id: action.keys for action in ACTIONS}))
    assert all(keymap.keys(action.id) == Keymap().keys(action.id) for action in ACTIONS)


def test_keys_may_be_written_as_they_are_printed():
    keys = {"transcript.find": "+, Ctrl+_, F2", "transcript.copy": ",", "transcript.undo": "u"}
    keymap = rebound_keymap(Settings(keys=keys))
    assert keymap.labels("transcript.find") + keymap.labels("transcript.copy") == ["+", "^_", "f2", ","]


def test_footer_help_and_palette_follow_a_rebinding(small_history):
    configure('[keys]\n"search.resume" = "ctrl+l"')

    async def scenario(user):
        for keys in ([], ["f1", "space"], ["escape", "ctrl+o"]):
            await user.press(*keys)
            assert "^L" in user.screen
            assert "^R" not in user.screen

    use(scenario)


def test_a_theme_comes_from_the_settings_or_the_palette(small_history):
    configure('theme = "nord"')

    async def scenario(user):
        assert user.app.theme == "nord"
        await user.press("ctrl+o", *"theme", "enter", *"ansi-light", "enter")
        assert 'theme = "ansi-light"' in user.screen
        assert ">" in user.styled(lambda style: style.color and style.color.number == 4)

    use(scenario)


def test_the_wheel_moves_and_a_click_selects_and_then_opens(small_history):
    async def scenario(user):
        await user.wheel_down()
        assert "Cookie lost" in user.cursor_line
        await user.click("Login fails")
        assert "Login fails" in user.cursor_line
        await user.click("Login fails")
        await user.click("pytest -q")
        assert "pytest -q" in user.cursor_line
        await user.click("pytest -q")
        assert "collected 9 items" in user.screen

    use(scenario)
