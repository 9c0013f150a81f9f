"""Printing: results to stdout, everything else to stderr, and never a traceback."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dejatui.errors import DejatuiError
from dejatui.model import Session

_INTERRUPTED = 130


def guarded(run: Callable[[], int]) -> int:
    """The exit code, with both streams flushed."""
    _fill_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        try:
            return run()
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BaseException as error:
        from dejatui.index.faults import explain

        tell([f"dejatui: {explain(error)}"])
        return error.exit_code if isinstance(error, DejatuiError) else 1


def _fill_closed_streams() -> None:
    """Or the next file to be opened, which may be the archive, would take a stream's number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, open(number, "w" if number else "r", closefd=False))  # noqa: SIM115


class _UnreadPipe(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlast_reader() -> None:
    """For a command with work to do after its preview, which `| head` must not call off in silence."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__ and not sys.stdout.isatty():
        pipe = io.BufferedWriter(_UnreadPipe(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(pipe, sys.stdout.encoding, "replace")


def tell(lines: Iterable[str]) -> None:
    with suppress(OSError):
        for line in lines:
            print(line, file=sys.stderr, flush=True)


def print_json(value: dict[str, Any]) -> None:
    # The standard encoder, since loading orjson takes longer than most answers take to encode.
    import json

    sys.stdout.buffer.write(json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n")


def iso_time(time: int | None) -> str | None:
    if time is None:
        return None
    return datetime.fromtimestamp(time // 1000, UTC).isoformat().replace("+00:00", "Z")


def session_json(session: Session) -> dict[str, Any]:
    return {
        "id": session.id,
        "session_id": session.session_id,
        "harness": session.harness,
        "project": session.project,
        "cwd": session.cwd,
        "title": session.title,
        "started": iso_time(session.started),
        "updated": iso_time(session.updated),
        "path": session.path,
        "messages": session.messages,
        "archived": bool(session.archived),
        "subagent": bool(session.subagent),
        "junk": bool(session.junk),
        "pinned": bool(session.pinned),
        "secrets": session.secrets,
        "model": session.model,
        "branch": session.branch,
        "machine": session.machine,
    }


class Ink:
    """Emphasis on a terminal, and plain text anywhere else."""

    def __init__(self) -> None:
        on_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._styled = on_terminal and not os.environ.get("NO_COLOR")

    def bold(self, text: str) -> str:
        return self._paint("1", text)

    def dim(self, text: str) -> str:
        return self._paint("2", text)

    def diff_line(self, line: str) -> str:
        style = {"+": "32", "-": "31", "@": "2"}.get(line[:1])
        return self._paint(style, line) if style else line

    def highlighted(self, text: str, spans: Iterable[tuple[int, int]]) -> str:
        pieces, done = [], 0
        for start, end in spans:
            pieces += [text[done:start], self._paint("1;33", text[start:end])]
            done = end
        return "".join([*pieces, text[done:]])

    def _paint(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._styled else text
