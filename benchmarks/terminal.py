"""The TUI, driven on a pseudo-terminal: start-up, key presses, the viewer, and bytes sent."""

import fcntl
import json
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

import psutil

from benchmarks import queries
from benchmarks.bench import Home, median_of, milliseconds, report, report_ratio, report_time

DOWN, ENTER, CLEAR, FORGET, PALETTE, ESCAPE = "\x1b[B", "\r", "\x15", "\x18", "\x0f", "\x1b"
_SCREENS = ("Blame", "Notes", "Stats", "Leaks", "Forgotten", "Exclusions", "Sources")
_QUIET_SECONDS = 0.3
_MINIMAL_APP = """
from textual.app import App
from textual.widgets import Input, Static

class Minimal(App):
    def compose(self):
        yield Input()
        yield Static("first frame")

Minimal().run()
"""


class Terminal:
    def __init__(self, home: Home, command: list) -> None:
        self._screen, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self._start = time.perf_counter()
        self._process = subprocess.Popen(
            command, stdin=child, stdout=child, stderr=child, env=home.environment, start_new_session=True
        )
        os.close(child)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_) -> None:
        writers = psutil.Process(self._process.pid).children()
        self._process.kill()
        self._process.wait()
        psutil.wait_procs(writers)
        os.close(self._screen)

    def until(self, *texts: bytes) -> float:
        """Seconds from the start, or from the last key, until any of the texts is drawn."""
        seen = b""
        while not any(text in seen for text in texts):
            if not select.select([self._screen], [], [], 30)[0]:
                raise TimeoutError(f"{texts} never appeared")
            seen = seen[-100:] + os.read(self._screen, 1 << 16)
        return time.perf_counter() - self._start

    def cpu_seconds(self) -> float:
        app = psutil.Process(self._process.pid)
        return sum(sum(process.cpu_times()[:2]) for process in (app, *app.children()))

    def send(self, keys: str) -> None:
        self._start = time.perf_counter()
        os.write(self._screen, keys.encode())

    def press(self, keys: str, quiet: float = _QUIET_SECONDS) -> tuple[float, int]:
        """Seconds until the last byte that the keys caused, and how many bytes that was."""
        self.send(keys)
        last, size = self._start, 0
        while select.select([self._screen], [], [], quiet)[0]:
            size += len(os.read(self._screen, 1 << 16))
            last = time.perf_counter()
        return last - self._start, size


def measure(home: Home, programs: Path, seed: int) -> None:
    dejatui = [programs / "dejatui"]

    def start(command: list, *texts: bytes) -> float:
        with Terminal(home, command) as terminal:
            return terminal.until(*texts)

    def first_start() -> float:
        fresh = Home(home.history, home.scratch / "first-start")
        fresh.forget_indexes()
        with Terminal(fresh, [*dejatui, "return"]) as terminal:
            return terminal.until(b"claude", b"codex")

    pairs = [
        (
            start([programs / "python", "-c", _MINIMAL_APP], b"first frame"),
            start(dejatui, b"claude", b"codex"),
        )
        for _ in range(9)
    ]
    floor, warm = map(statistics.median, zip(*pairs, strict=True))
    report("T, the first frame of a minimal Textual app", milliseconds(floor))
    report_ratio("Warm start to a list on screen", warm, floor, "T", 1.4)
    report_time(
        "First start until a search finds recent sessions (T + 1 s)", median_of(3, first_start), floor + 1
    )

    with Terminal(home, dejatui) as terminal:
        terminal.until(b"claude", b"codex")
        terminal.press("", quiet=1.5)
        presses = []
        for [text] in queries.by_kind(home, 1, seed).values():
            presses += [terminal.press(key, quiet=0.15)[0] for key in text[:30] if key.isascii()]
            terminal.press(CLEAR)
        report_time(
            f"Key press to painted results, median of {len(presses)}", statistics.median(presses), 0.05
        )

        terminal.press("connection")
        moved = statistics.median(terminal.press(DOWN)[1] for _ in range(9))
        report("Bytes for a cursor move with preview at 120x40", f"{moved:,}", "8,000", moved <= 8000)
        before, idle = terminal.cpu_seconds(), terminal.press("", quiet=10)[1]
        report("Bytes in ten idle seconds", str(idle), "0", idle == 0)
        report("CPU while idle, screen and writer", f"{(terminal.cpu_seconds() - before) / 10:.1%} of a core")

        terminal.press(CLEAR)
        for name in _SCREENS:
            terminal.press(PALETTE + name + ":")
            report(f"Open the {name} screen and fill it", milliseconds(terminal.press(ENTER, quiet=2)[0]))
            terminal.press(ESCAPE)

        terminal.press(home.truth["large_session"]["query"], quiet=1)
        report_time("Open a 40 MB session at its match", terminal.press(ENTER)[0], 0.1)
        report_time("Jump to its end", terminal.press("G")[0], 0.1)


def measure_live(home: Home, programs: Path, label: str) -> None:
    """From a new transcript being written to its row being drawn."""
    folder = home.history / ".claude/projects/-live"
    folder.mkdir(exist_ok=True)

    def arrival(terminal: Terminal, title: str) -> float:
        terminal.send("")
        record = {"type": "user", "message": {"role": "user", "content": title}}
        (folder / f"{title}.jsonl").write_text(json.dumps(record) + "\n")
        seconds = terminal.until(title.encode())
        terminal.press("", quiet=2)
        return seconds

    with Terminal(home, [programs / "dejatui"]) as terminal:
        terminal.until(b"claude", b"codex")
        terminal.press("", quiet=3)
        times = [arrival(terminal, f"live{time.time_ns()}") for _ in range(3)]
    report_time(f"A new session appears in the open TUI, {label}: slowest of 3", max(times), 2)
    shutil.rmtree(folder)


def measure_forget(home: Home, programs: Path) -> None:
    dejatui, needle = programs / "dejatui", home.truth["needles"][1]
    with Terminal(home, [dejatui, needle["query"]]) as terminal:
        terminal.until(b"claude", b"codex")
        terminal.press("", quiet=1.5)
        terminal.press(FORGET)
        terminal.send("y")
        report_time("A forgotten session is off the screen", terminal.until(b"0 of"), 0.1)
    home.run([dejatui, "unforget", needle["session"], "--yes"])
    seconds = home.run([dejatui, "forget", "--session", needle["session"], "--yes"])
    report("`forget` of one session, with its purge", milliseconds(seconds))
    report("`unforget` of it", milliseconds(home.run([dejatui, "unforget", needle["session"], "--yes"])))
