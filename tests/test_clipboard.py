from base64 import b64encode

import pytest

from dejatui.clipboard import LARGEST_FOR_TERMINAL, copy
from dejatui.config import folders
from tests.tui.programs import Programs
from tests.tui.user import configure

HUGE = "é " * (LARGEST_FOR_TERMINAL // 3 + 1)


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    return Programs(tmp_path / "bin", monkeypatch)


def test_a_desktop_tool_is_used_but_never_over_ssh(programs, monkeypatch):
    record = programs.add_recorder("xclip")
    monkeypatch.setenv("DISPLAY", ":0")
    assert copy(folders(), "héllo")[1:] == ("Copied with xclip.", "")
    monkeypatch.setenv("SSH_TTY", "/dev/pts/1")
    copied = copy(folders(), "other")
    assert copied.sequence == f"\x1b]52;c;{b64encode(b'other').decode()}\a"
    assert "does not confirm" in copied.report
    assert record.read_text() == "-selection clipboard:héllo"


def test_a_tool_that_fails_leaves_it_to_the_terminal(programs):
    programs.add("pbcopy", "exit 1")
    assert copy(folders(), "text").sequence


def test_tmux_passes_on_what_fits_and_buffers_the_rest(programs, monkeypatch):
    record = programs.add_recorder("tmux")
    monkeypatch.setenv("TMUX", "socket")
    copy(folders(), "text")
    assert record.read_text() == "load-buffer -w -:text"
    assert copy(folders(), HUGE).report.startswith("Copied to the tmux buffer only")
    assert record.read_text() == f"load-buffer -:{HUGE}"


def test_an_old_tmux_still_gets_the_buffer(programs, monkeypatch):
    record = programs.add_recorder("tmux", '[ "$2" = -w ] && exit 1')
    monkeypatch.setenv("TMUX", "socket")
    assert copy(folders(), "text").sequence
    assert record.read_text() == "load-buffer -:text"


def test_text_too_large_for_the_terminal_is_not_sent():
    copied = copy(folders(), HUGE)
    assert copied.report.startswith("Not copied")
    assert not copied.sequence


def test_secrets_are_masked_even_with_redaction_off():
    configure("redact = false")
    assert "[redacted:" in copy(folders(), "ghp_" + "aB3x9Kq7Z" * 4).text
