"""The real program on a pseudo-terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from base64 import b64encode
from contextlib import ExitStack, suppress

import psutil
import pytest

from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen, is_settled
from tests.tui.user import configure

PATIENCE = 30
LEAVES_THE_SCREEN = b"\x1b[?1049l"
CRASH = """
from dejatui.__main__ import main
from dejatui.widgets.preview import Preview

def draw(self, width, height):
    text = "private words"
    raise ValueError(text)

Preview.draw = draw
main()
"""
AS_THE_USER_HAD_IT = """
import os, signal
from dejatui.__main__ import main

os.umask(0o027)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
main()
"""


class Terminal:
    def __init__(self, *arguments):
        self.ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.output = b""
        self.process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color"},
        )
        os.close(theirs)

    def send(self, data):
        os.write(self.ours, data)

    def expect(self, text):
        while text not in self.output:
            assert self._read(), self.output[-2000:]

    def finish(self):
        while self._read():
            pass
        return self.process.wait(PATIENCE)

    def hang_up(self):
        if self.ours is not None:
            os.close(self.ours)
            self.ours = None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def _read(self):
        assert select.select([self.ours], [], [], PATIENCE)[0], self.output[-2000:]
        data = b""
        with suppress(OSError):  # Linux's way of saying that the other end has closed.
            data = os.read(self.ours, 65536)
        self.output += data
        return data


@pytest.fixture
def start(small_history):
    with ExitStack() as cleanup:

        def start(*arguments, first=False):
            # On a first start, a session can be listed a moment before it can be searched for.
            if not first:
                freshen(Library(), wait=True)
            terminal = Terminal(*arguments or ("-m", "dejatui"))
            cleanup.callback(terminal.close)
            return terminal

        yield start


def test_a_first_start_indexes_searches_past_stray_bytes_and_quits(start):
    terminal = start(first=True)
    terminal.expect(b"Cookie lost")
    terminal.output = b""
    terminal.send(b"\xff\xfe\x1b[200~mismatch\x1b[201~")
    terminal.expect(b"exact")
    terminal.send(b"\r")
    terminal.expect(b"collected 9 items")
    terminal.expect(b"back")
    terminal.send(b"\x03")
    assert terminal.finish() == 0
    assert terminal.output.count(LEAVES_THE_SCREEN) == 1


def test_it_carries_on_after_being_suspended(start):
    terminal = start()
    terminal.expect(b"Cookie lost")
    terminal.send(b"\x0f")
    terminal.expect(b"Actions")
    terminal.send(b"\x1a")
    terminal.expect(LEAVES_THE_SCREEN)
    os.waitpid(terminal.process.pid, os.WUNTRACED)
    terminal.output = b""
    terminal.process.send_signal(signal.SIGCONT)
    terminal.expect(b"Actions")


def test_it_exits_when_the_terminal_goes_away(start):
    terminal = start()
    terminal.expect(b"Cookie lost")
    terminal.hang_up()
    assert terminal.process.wait(PATIENCE) == 0


def test_a_hangup_signal_restores_the_terminal_and_removes_the_demo(start, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    terminal = start("-m", "dejatui", "--demo")
    terminal.expect(b"Login fails")
    assert list(tmp_path.glob("dejatui-demo-*"))
    terminal.process.send_signal(signal.SIGHUP)
    assert terminal.finish() == 0
    assert LEAVES_THE_SCREEN in terminal.output
    assert not list(tmp_path.glob("dejatui-demo-*"))


def test_a_crash_is_one_sentence_after_the_terminal_is_restored(start):
    terminal = start("-c", CRASH)
    assert terminal.finish() == 1
    assert b"dejatui: Internal error: ValueError" in terminal.output.partition(LEAVES_THE_SCREEN)[2]
    assert b"private words" not in terminal.output
    assert b"Traceback" not in terminal.output


def test_the_agent_gets_the_users_terminal_signals_and_umask(start, history, programs, tmp_path):
    folder = tmp_path / "it's $here"
    folder.mkdir()
    script = history.session("Resumable", {"user": "hello"}, folder=str(folder), days_ago=0)
    survived = 'for s in HUP PIPE TERM; do /bin/sh -c "kill -$s \\$\\$; printf $s,"; done 2>/dev/null'
    programs.add("claude", f'echo "agent $* in $(pwd) umask $(umask) survives $({survived})."; exit 7')
    terminal = start("-c", AS_THE_USER_HAD_IT)
    terminal.expect(b"Resumable")
    terminal.send(b"\x12")
    assert terminal.finish() == 7
    said = terminal.output.partition(LEAVES_THE_SCREEN)[2].decode()
    assert f"agent --resume {script.id} in {folder} umask 0027 survives TERM,." in said


def test_a_forget_is_purged_though_the_terminal_goes_away(start):
    terminal = start()
    terminal.expect(b"Cookie lost")
    terminal.send(b"samesite\x18")
    terminal.expect(b"Forget 1 session?")
    terminal.send(b"y")
    terminal.expect(b"Forgot 1 session")
    writers = psutil.Process(terminal.process.pid).children()
    terminal.hang_up()
    assert terminal.process.wait(PATIENCE) == 0
    while any(map(is_running, writers)):
        psutil.wait_procs(writers, timeout=0.05)
    library = Library()
    assert len(library.gate.forgotten) == 1
    assert is_settled(library)


def is_running(process):
    """An orphan stays a zombie where nothing reaps it, as in some containers."""
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_copying_writes_osc_52_and_the_mouse_is_left_to_the_terminal(start):
    terminal = start()
    terminal.expect(b"Cookie lost")
    terminal.send(b"cookie\ry")
    terminal.expect(b"\x1b]52;c;" + b64encode(b"the refresh cookie never arrives") + b"\a")
    assert b"\x1b[?1000h" not in terminal.output


def test_the_mouse_flag_asks_for_buttons_only_and_extended_keys_can_stay_off(start, monkeypatch):
    monkeypatch.setenv("TEXTUAL_DISABLE_KITTY_KEY", "1")
    terminal = start("-m", "dejatui", "--mouse")
    terminal.expect(b"Cookie lost")
    terminal.send(b"\x03")
    assert terminal.finish() == 0
    assert b"\x1b[?1000h" in terminal.output
    assert b"\x1b[?1000l" in terminal.output
    assert not re.search(rb"\x1b\[(\?100[23]h|>\d+u)", terminal.output)


def test_a_bad_setting_is_reported_before_the_screen_opens(start):
    configure('mouse = true\ntheme = "plaid"')
    terminal = start()
    assert terminal.finish() == 1
    assert b"line 2: there is no such theme" in terminal.output
    assert b"\x1b[" not in terminal.output


def test_the_first_screen_loads_no_markdown_parser_lexer_or_later_screen():
    later = {"markdown_it", "pygments.lexers", "rapidfuzz", "dejatui.screens.listing", "dejatui.forget"}
    later |= {"dejatui.notes", "dejatui.stats", "dejatui.semantic", "dejatui.sync", "dejatui.blame"}
    probe = f"import sys, dejatui.app; print(*{later} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe]).strip() == b""


def test_a_dumb_terminal_gets_the_plain_list(start):
    terminal = start(
        "-c", "import os; os.environ['TERM'] = 'dumb'; from dejatui.__main__ import main; main()"
    )
    assert terminal.finish() == 0
    assert b"claude" in terminal.output and b"\x1b" not in terminal.output


def test_the_screen_is_drawn_in_a_c_locale(start, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    terminal = start()
    terminal.expect("·".encode())
    terminal.send(b"\x03")
    assert terminal.finish() == 0
