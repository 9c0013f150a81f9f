"""Sync with the dejatui on another machine, through the system's ssh."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from dejatui.errors import DejatuiError, UsageError
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.sync import exchange
from dejatui.sync.channel import Broken, Channel, Closed, PeerFailed
from dejatui.sync.machine import own_name, usable_name
from dejatui.sync.receiving import Received, Refresh
from dejatui.text.sanitise import one_line

PROTOCOL = 1
_GREETING = b"dejatui-sync-protocol "
_REMOTE_COMMAND = """sh -c 'PATH="$PATH:$HOME/.local/bin"; exec dejatui sync serve -'"""
"""Through `sh`, since the login shell may be fish or csh."""
_OPTIONS = ("ConnectTimeout=20", "ServerAliveInterval=15", "ServerAliveCountMax=4")
_NOT_FOUND, _USAGE = 127, 2
_EXIT_SECONDS = 3
_LINES_QUOTED = 3


def sync_with(
    library: Library, host: str, refresh: Refresh, *, push: bool, pull: bool, full: bool = False
) -> Iterator[tuple[bool, Received]]:
    """After each transfer: whether it was the push, and the receiver's account of it."""
    if not host or host.startswith("-") or not host.isprintable() or " " in host:
        raise UsageError(f"{one_line(host)!r} is not a host. Give [user@]host, or a name from ~/.ssh/config.")
    with _connection(host) as channel:
        protocol = channel.line_after(_GREETING).strip()
        if protocol != str(PROTOCOL).encode():
            raise DejatuiError(f"The dejatui on {host} syncs in another way. Install one version on both.")
        channel.start_beating()
        channel.send_json({"push": push, "pull": pull, "full": full, "machine": own_name()})
        refresh()
        if push:
            yield True, exchange.send(library, channel, f"ssh {host}")
        if pull:
            yield False, exchange.receive(library, channel, f"ssh {host}", refresh, full=full)


def serve(library: Library, refresh: Refresh) -> None:
    """The other end of `sync_with`, on standard input and output."""
    if sys.stdin.isatty():
        raise UsageError("This is what `dejatui sync ssh` runs on the other machine, with no terminal.")
    with closing(Channel(sys.stdin.fileno(), os.dup(sys.stdout.fileno()))) as channel:
        # Nothing else may write to the connection.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        channel.write(b"\n%s%d\n" % (_GREETING, PROTOCOL))
        channel.start_beating()
        try:
            request = channel.receive_json()
            refresh()
            place = f"ssh {usable_name(str(request.get('machine')))}"
            if request.get("push"):
                exchange.receive(library, channel, place, refresh, full=bool(request.get("full")))
            if request.get("pull"):
                exchange.send(library, channel, place)
        except Exception as error:
            with suppress(Broken):
                channel.send(b"E", explain(error).encode(errors="replace"))
            raise


@contextmanager
def _connection(host: str) -> Iterator[Channel]:
    # With no terminal to ask on, as under cron, a prompt must fail and not wait.
    options = (*_OPTIONS, *["BatchMode=yes"] * (not sys.stdin.isatty()))
    command = ["ssh", "-T", *(word for option in options for word in ("-o", option)), host, _REMOTE_COMMAND]
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        except FileNotFoundError:
            raise DejatuiError("`ssh` is not on PATH.") from None
        assert process.stdin and process.stdout
        channel = Channel(process.stdout.fileno(), process.stdin.fileno())
        try:
            try:
                yield channel
            except Closed:
                channel.raise_peers_failure()
                raise
            finally:
                channel.close()
                _end(process)
        except PeerFailed as reason:
            raise DejatuiError(f"On {host}: {one_line(str(reason))[:1000]}") from None
        except Broken as reason:
            raise DejatuiError(_why_broken(host, str(reason), process.returncode, errors)) from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    for pipe in filter(None, (process.stdin, process.stdout)):
        pipe.close()
    try:
        process.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _why_broken(host: str, reason: str, status: int, errors: IO[bytes]) -> str:
    if status == _NOT_FOUND:
        return f"dejatui was not found on {host}, on PATH or in ~/.local/bin."
    errors.seek(max(errors.seek(0, os.SEEK_END) - 1000, 0))
    said = [line for line in map(one_line, errors.read().decode(errors="replace").split("\n")) if line]
    hint = " Its dejatui may be too old." * (status == _USAGE)
    quoted = f" ssh said: {' '.join(said[-_LINES_QUOTED:])}" * bool(said)
    return f"Sync with {host} stopped: {reason}.{hint}{quoted}"
