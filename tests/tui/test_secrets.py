"""The redaction diff, the Leaks screen and the Sources screen."""

import re
from base64 import b64encode
from random import Random

import pytest

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.leaks.patterns import apply_patterns
from dejatui.widgets.hunks import COVER
from tests.tui.history import remove_transcript, token
from tests.tui.user import Indexer, configure, index, use

FIRST, SECOND = token(1), token(2)
HOSTILE = "\x1b]0;owned\x07\x1b[31m[/bold][/\u202e"


@pytest.fixture
def leaky(history):
    newest = history.session(
        "Release cannot push",
        {"user": f"try with my token {FIRST} please"},
        {"run": "env", "output": f"HOME=/root\nCI={SECOND}"},
        {"agent": "Rotate both."},
    )
    history.session("Mirror the repository", {"user": f"use {FIRST}"}, {"agent": "Done."}, agent="codex")
    return newest


def test_the_diff_reveals_one_value_until_anything_else_happens(leaky):
    async def scenario(user):
        await user.press("enter", "d")
        await user.looks_as_recorded("diff")
        assert set(user.styled(lambda style: style.reverse and style.color)) == {
            COVER,
            "[redacted:github-token]",
        }
        await user.press("v")
        assert FIRST in user.screen
        assert SECOND not in user.screen
        for keys in (["n", "N"], ["v", "v"], ["v", "n", "N"], ["v", "ctrl+o", "escape"]):
            await user.press(*keys)
            assert FIRST not in user.screen
        await user.press("v")
        user.app.app_suspend_signal.publish(user.app)
        await user.settle()
        assert FIRST not in user.screen

    use(scenario)


def test_the_diff_leads_to_the_transcript_the_other_sessions_and_forget(leaky):
    async def scenario(user):
        await user.press("enter", "d", "n", "enter")
        assert "CI=[redacted:github-token]" in user.cursor_line
        await user.press("q", "N", "a", "enter")
        assert "codex" in user.lines[0]
        await user.press("x", "y")
        assert "has been forgotten" in user.screen
        assert "@@" not in user.screen

    use(scenario)


def test_a_private_key_is_one_covered_line_and_is_revealed_within_the_screen(history):
    body = [b64encode(Random(row).randbytes(48)).decode() for row in range(40)]
    begin, end = (f"-----{edge} PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    history.session("Key", {"user": "\n".join([f"first {FIRST}", begin, *body, end])}, {"agent": "Oh."})

    async def scenario(user):
        await user.press("enter", "d", "n")
        assert user.screen.count(COVER) == 2
        await user.press("v")
        assert body[0] in user.screen
        assert "more lines" in user.screen
        assert "REVEALED" in user.cursor_line
        assert user.lines[-2].startswith(" + ")

    use(scenario)


def test_with_the_source_gone_the_diff_shows_the_stored_side(leaky, home):
    index()
    remove_transcript(home, leaky)

    async def scenario(user):
        await user.press("enter", "d", "v")
        assert "file is gone" in user.screen
        assert COVER not in user.screen
        assert "+ try with my token [redacted" in user.screen

    use(scenario)


def test_leaks_are_marked_in_place_opened_and_forgotten(history):
    history.session("Release cannot push", {"user": f"try {FIRST} please"}, {"agent": "Rotate it."})
    history.session("Mirror it", {"user": f"use {FIRST}"}, {"user": f"CI={SECOND}"}, agent="codex")

    async def scenario(user):
        await user.choose("leaks")
        await user.looks_as_recorded("leaks", varying="[0-9a-f]{16}")
        row = user.lines.index(user.cursor_line)
        for key, state in (("r", "rotated"), ("n", "not-a-secret"), ("o", "open")):
            await user.press(key)
            assert user.lines[row].startswith(f"▌{state}")
        await user.press("enter", "down", "enter")
        assert "use [redacted:github-token]" in user.cursor_line
        await user.press("q", "x")
        assert "Forget 2 sessions?" in user.screen
        await user.press("y")
        assert "No secret has been masked" in user.screen

    use(scenario)


def test_new_patterns_are_previewed_and_then_applied(history):
    history.session("Badge", {"user": "my badge is acme-0123456789"}, {"agent": "Noted."})
    index()
    configure("[redaction.patterns]\nbadge = 'acme-[0-9]{10}'")
    with pytest.raises(DejatuiError, match="changed since the preview"):
        apply_patterns(Library(), (("badge", "acme"),))

    async def scenario(user):
        await user.choose("leaks")
        assert "display only: badge" in user.screen
        await user.press("p")
        assert "my badge is [redacted:badge]" in user.screen
        await user.press("y")
        await user.sees("1 to rotate")
        assert "display only" not in user.screen

    use(scenario)


def test_redaction_being_off_is_plain_before_the_writer_has_reported(leaky):
    configure("redact = false")
    index()

    async def scenario(user):
        assert "Redaction is off" in user.screen
        await user.choose("leaks")
        assert "Redaction is off" in user.screen

    use(scenario, indexer=Indexer())


def test_sources_names_a_problem_with_its_remedy_and_searches_an_agent(small_history, home):
    with next(home.glob(".codex/sessions/**/*.jsonl")).open("a") as file:
        file.write("{damaged\n")

    async def scenario(user):
        await user.choose("sources")
        assert re.match(r"▌codex +ok ! +1 +[\d.]+ K?B +1 +0", user.cursor_line)
        assert "1 line could not be read" in user.screen
        assert "None needed" in user.screen
        await user.press("enter")
        assert "agent:codex" in user.lines[0]
        assert "1 of 3" in user.lines[0]

    use(scenario)


def test_recorded_escapes_markup_and_bidi_are_inert_on_every_triage_screen(history, home):
    for _ in range(2):
        history.session(
            HOSTILE, {"user": f"{HOSTILE} {FIRST} {HOSTILE}"}, {"agent": "Hm."}, folder=f"/{HOSTILE}"
        )
    (home / ".config/deja").mkdir(parents=True)
    (home / ".config/deja/exclude").write_text(f"x{HOSTILE}\n")
    (home / ".config/deja/tombstones").write_text(f"claude:{HOSTILE}\n")
    (home / HOSTILE).mkdir(parents=True)
    roots = ascii(str(home / HOSTILE)).replace("\\x", "\\u00").replace("'", '"')
    configure(f"[roots]\ncodex = [{roots}]\n[redaction.patterns]\nhm = 'Hm'")

    async def scenario(user):
        def is_inert():
            return "[/bold][" in user.screen and all(map(str.isprintable, user.lines))

        for action, keys in {
            "forget the marked": "",
            "redaction diff": "va",
            "leaks": "x",
            "exclude this": "",
            "exclusions": "",
            "rename": "",
            "forgotten": "",
            "sources": "j",
        }.items():
            await user.choose(action)
            for key in keys:
                assert is_inert() or action == "sources", action
                await user.press(key)
            assert is_inert(), action
            await user.press(*["escape"] * (len(user.app.screens) - 1))

    use(scenario, size=(160, 30))
