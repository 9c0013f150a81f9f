"""Everything that overrides Textual's internals. Check this file when Textual is upgraded."""

import asyncio
import codecs
import gc
import io
import os
import pty
import select
import signal
from typing import Any

from textual import constants, screen
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.worker import WorkerFailed

_FRAME_SECONDS = 1 / 250
"""At Textual's 60 frames a second, the echo of a key holds its results back for a whole frame."""
_ESCAPE_SECONDS = 0.04
"""Textual waits 0.1, within which a quick typist's next letter turns Esc into Alt."""
_ESCAPE_POLL_SECONDS = 0.02
_IDLE_POLL_SECONDS = 0.1
_POLLS_AFTER_INPUT = 10


class _ForgivingOutput(io.FileIO):
    """Textual's writer thread dies at a failed write, and the app then blocks on its full queue."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


class SturdyDriver(LinuxDriver):
    """Textual's own spins at the end of input, and crashes on bytes that are not UTF-8."""

    def start_application_mode(self) -> None:
        # By number, since `sys.stdout` is a stand-in by the time a suspended app starts this again.
        output = _ForgivingOutput(pty.STDOUT_FILENO, "w", closefd=False)
        self._file = io.TextIOWrapper(io.BufferedWriter(output), "utf-8", "replace")
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def _enable_mouse_support(self) -> None:
        """Buttons and the wheel only: Textual would have every move of the pointer sent over the link."""
        if self._mouse:
            self.write("\x1b[?1000h\x1b[?1006h")
            self.flush()

    def _disable_mouse_support(self) -> None:
        """Textual leaves reporting in pixels on, which would confuse the next program."""
        if self._mouse:
            self.write("\x1b[?1000l\x1b[?1006l\x1b[?1016l")
            self.flush()

    def run_input_thread(self) -> None:
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore")
        # A lone Esc is told from the start of a sequence by waiting, so look often just after input.
        quick_polls = 0
        while not self.exit_event.is_set():
            wait = _ESCAPE_POLL_SECONDS if quick_polls > 0 else _IDLE_POLL_SECONDS
            quick_polls -= 1
            if select.select([self.fileno], [], [], wait)[0]:
                data = self._read()
                if not data:
                    self._loop.call_soon_threadsafe(self._app.exit)
                    return
                quick_polls = _POLLS_AFTER_INPUT
                # The parser takes an empty string for the end of input.
                if text := decoder.decode(data):
                    for message in parser.feed(text):
                        self.process_message(message)
            for message in parser.tick():
                self.process_message(message)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""


class SturdyApp(App[None], inherit_bindings=False):
    """Quiet when idle, and never prints a traceback: its local variables would be transcript text."""

    ENABLE_COMMAND_PALETTE = False

    def __init__(self) -> None:
        # Under NO_COLOR, Textual draws in RGB greys unless it is told this from the start.
        super().__init__(driver_class=SturdyDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self._styled_for = ""

    def start_with_theme(self, name: str) -> None:
        """Textual would parse every stylesheet for its own theme, and again for this one."""
        self.theme = self._styled_for = name
        self.stylesheet.set_variables(self.get_css_variables())

    def refresh_css(self, animate: bool = True) -> None:
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def run_on_terminal(self, mouse: bool) -> int:
        """The exit code. A crash is raised once the terminal is restored, for the caller to explain."""
        # Without this, a full collection walks all of Textual in the middle of some key press.
        gc.freeze()
        screen.UPDATE_PERIOD = _FRAME_SECONDS  # type: ignore[misc]
        if "ESCDELAY" not in os.environ:
            constants.ESCAPE_DELAY = _ESCAPE_SECONDS  # type: ignore[misc]
        self.run(mouse=mouse)
        # A lost terminal hangs up twice, by the kernel and by the shell, and cleaning up is still to come.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        if error := self._exception:
            raise error.error if isinstance(error, WorkerFailed) else error
        return self.return_code or 0

    def write_to_terminal(self, sequence: str) -> None:
        """In turn with the frames, so that it cannot land inside one."""
        if sequence and self._driver and self.is_running:
            self._driver.write(sequence)

    def on_load(self) -> None:
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)

    def on_mount(self) -> None:
        # After Ctrl+Z and `fg`, Textual comes back to an empty screen.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())

    def _fatal_error(self) -> None:
        self._close_messages_no_wait()

    def _print_error_renderables(self) -> None:
        if self._exit_renderables and self._exception is None:
            self._exception = RuntimeError()
        self._exit_renderables.clear()

    def _watch_app_focus(self, focus: bool) -> None:
        """Textual restyles and repaints the whole screen whenever the terminal gains or loses focus."""
