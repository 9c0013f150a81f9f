"""Getting text to the clipboard of the machine that the user sits at."""

import base64
import os
import subprocess
from typing import NamedTuple

from dejatui.config import Folders
from dejatui.index.clean import mask_for_export

LARGEST_FOR_TERMINAL = 74_000
"""In bytes. Some terminals drop or cut an OSC 52 sequence beyond 100,000 characters, and none says so."""
_PATIENCE_SECONDS = 3


class _Tool(NamedTuple):
    argv: tuple[str, ...]
    needs: str = ""
    """The variable that shows its desktop to be there."""
    encoding: str = "utf-8"


_TOOLS = (
    _Tool(("clip.exe",), "WSL_DISTRO_NAME", "utf-16"),
    _Tool(("wl-copy",), "WAYLAND_DISPLAY"),
    _Tool(("xclip", "-selection", "clipboard"), "DISPLAY"),
    _Tool(("xsel", "--clipboard", "--input"), "DISPLAY"),
    _Tool(("pbcopy",)),
)


class Copied(NamedTuple):
    text: str
    """As it was copied, with secrets masked."""
    report: str
    """What was done, claiming no more than is known."""
    sequence: str = ""
    """What the caller has yet to write to the terminal."""


def copy(folders: Folders, text: str) -> Copied:
    """It runs other programs, so call it on a thread."""
    text = mask_for_export(folders)(text)
    data = text.encode(errors="replace")
    fits = len(data) <= LARGEST_FOR_TERMINAL
    in_tmux = bool(os.environ.get("TMUX"))
    # By default tmux ignores a program's own OSC 52, but sends one itself for -w, which came in 3.2.
    passed_on = in_tmux and fits and _feed(("tmux", "load-buffer", "-w", "-"), data)
    buffered = passed_on or (in_tmux and _feed(("tmux", "load-buffer", "-"), data))
    if tool := _copy_locally(text):
        return Copied(text, f"Copied with {tool}{', and to the tmux buffer' * buffered}.")
    if passed_on:
        return Copied(text, "Copied to the tmux buffer, and offered to the terminal, which does not confirm.")
    if not fits:
        too_large = f"{len(data) // 1000:,} KB is too large for the terminal's clipboard"
        outcome = "Copied to the tmux buffer only" if buffered else "Not copied"
        return Copied(text, f"{outcome}: {too_large}. Export the session instead.")
    report = (
        "Copied to the tmux buffer. This tmux may not pass it on to the terminal."
        if buffered
        else "Sent to the terminal's clipboard (OSC 52), which does not confirm."
    )
    return Copied(text, report, f"\x1b]52;c;{base64.b64encode(data).decode()}\a")


def _copy_locally(text: str) -> str | None:
    """The name of the tool that took it. Over SSH, that would be the wrong machine's clipboard."""
    if any(os.environ.get(name) for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")):
        return None
    for argv, needs, encoding in _TOOLS:
        if (not needs or os.environ.get(needs)) and _feed(argv, text.encode(encoding, "replace")):
            return argv[0]
    return None


def _feed(argv: tuple[str, ...], data: bytes) -> bool:
    # No pipe is read: xclip and wl-copy leave a child behind that would hold it open.
    try:
        done = subprocess.run(
            argv,
            input=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
