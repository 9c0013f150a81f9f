"""The timeline of a file, the ways to it, and recovery from it."""

import pytest

from tests.tui.history import token
from tests.tui.user import use

CACHE = "class KeyCache:\n    def key_for(self, kid):\n        return self._keys[kid]"
RELOAD = """\
     def key_for(self, kid):
-        return self._keys[kid]
+        self.reload_unless_known(kid)
+        return self._keys.get(kid)"""


@pytest.fixture
def project(history, home, monkeypatch):
    folder = home / "api"
    (folder / "src").mkdir(parents=True)
    monkeypatch.chdir(folder)
    (folder / "src/jwks.py").write_text(
        "# Keys [bold] by id.\nclass KeyCache:\n    def key_for(self, kid):\n"
        "        self.reload_unless_known(kid)\n        return self._keys.get(kid)\n"
    )
    history.session(
        "Login fails after rotation",
        {"user": "login fails [/bold] after rotation"},
        {"read": "src/jwks.py", "output": CACHE},
        {"edit": "src/jwks.py", "line": 2, "diff": RELOAD},
        {
            "edit": "src/long.py",
            "diff": "".join(f"+step_{n} = {n}\n" for n in range(40)) + f"+k = '{token(1)}'",
        },
        {"agent": "Fixed by reloading the cache."},
        folder=str(folder),
    )
    history.session(
        "Add a key cache",
        {"user": "cache the keys"},
        {"edit": "src/jwks.py", "diff": "+" + CACHE.replace("\n", "\n+")},
        {"agent": "Keys are fetched once."},
        agent="codex",
        folder=str(folder),
        days_ago=58,
    )
    return folder


async def blame(user, typed):
    await user.choose("blame history")
    await user.type(typed, "enter")


def test_the_palette_leads_through_a_fuzzy_name_to_the_timeline(project):
    async def scenario(user):
        await user.choose("blame history")
        await user.looks_as_recorded("files")
        await user.type("jwsk", "enter")
        await user.looks_as_recorded("blame")
        await user.press("j")
        assert "asked: cache the keys" in user.lines and "concluded: Keys are fetched once." in user.lines
        await user.press("enter")
        assert "codex" in user.lines[0] and "edit   ▾ src/jwks.py" in user.cursor_line
        await user.press("escape", "a")
        assert [" read " in line for line in user.lines[2:5]] == [False, True, False]
        assert "Add a key cache" in user.cursor_line

    use(scenario)


def test_b_blames_the_file_at_the_cursor_or_lists_the_sessions_own(project):
    async def scenario(user):
        await user.press("enter", "b")
        assert [line[1:].split() for line in user.lines[1:3]] == [
            ["src/jwks.py", "+2", "-1", "·", "1", "edit"],
            ["src/long.py", "+41", "·", "1", "edit"],
        ]
        await user.press("escape")
        await user.click("src/long.py")
        await user.press("b")
        assert "api/src/long.py · 1 edit in 1 session" in user.lines[0]
        assert "+step_0 = 0" in user.lines
        await user.press("space", "space", "space", "space")
        assert "+k = '[redacted:github-token]'" in user.lines
        await user.press("f", *"jwks", "enter")
        assert "jwks.py" in user.lines[0]
        await user.press("escape")
        assert "Login fails after rotation" in user.lines[0]

    use(scenario)


def test_l_shows_who_wrote_each_line(project):
    async def scenario(user):
        await blame(user, "jwks")
        await user.press("l", "enter")
        assert user.lines[-1] == "No recorded edit is known to have written this line."
        await user.press("n", "n")
        await user.looks_as_recorded("authors")
        await user.press("enter")
        assert "edit   ▾ src/jwks.py +2 -1" in user.cursor_line

    use(scenario)


def test_recovery_saves_to_a_new_file_only_and_copies_the_diff(project):
    async def scenario(user):
        await blame(user, "long")
        await user.press("s")
        assert "It holds 1 redaction" in user.screen
        await user.press("ctrl+u", *"src/jwks.py", "enter")
        assert "exists, and nothing is overwritten" in user.screen
        await user.press("escape", "s", "enter")
        assert (project / "long.recovered.py").read_text().startswith("step_0 = 0\nstep_1 = 1\n")
        await user.press("y")
        assert {"+++ b/src/long.py", "+step_0 = 0"} <= set(user.lines[-6:])

    use(scenario)


def test_a_forgotten_session_leaves_the_open_timeline(project):
    async def scenario(user):
        await blame(user, "jwks")
        await user.press("enter", "x", "y")
        await user.caught_up()
        while "jwks.py ·" not in user.lines[0]:
            await user.press("escape")
        assert "1 edit in 1 session" in user.lines[0]
        assert "rotation" not in user.screen and "reload" not in user.screen

    use(scenario, size=(60, 15))
