"""The command that agents are told to run, and whether one found in a config is ours and would start."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from dejatui.config import path_from_env, xdg_folder
from dejatui.errors import DejatuiError
from dejatui.text.labels import home_label

NAME = "dejatui"
_THROWAWAY = re.compile(r"/archive-v\d+/|/pipx/\.cache/|/(?:\.cache|Caches)/pipx/")
"""Where `uvx` and `pipx run` unpack a program, and later delete it."""
_START_SECONDS = 10


def own_command() -> list[str]:
    """A link on PATH is preferred to its target, since package managers keep the link across upgrades."""
    beside_python = os.path.join(os.path.dirname(sys.executable), NAME)
    running = os.path.abspath(sys.argv[0]) if os.path.basename(sys.argv[0]) == NAME else beside_python
    on_path = [shutil.which(NAME, path=folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    lasting = [path for path in on_path if path and not _THROWAWAY.search(path)]
    if _THROWAWAY.search(running):
        return lasting[:1] or [running]
    if not os.access(running, os.X_OK):
        # Without -P, a folder named dejatui in the agent's project would be run in our place.
        return [sys.executable, "-P", "-m", NAME]
    same = [path for path in lasting if os.path.samefile(path, running)]
    return [next(filter(os.path.islink, same), running)]


def require_lasting(command: Sequence[str]) -> None:
    if _THROWAWAY.search(command[0]):
        raise DejatuiError(
            "This copy runs from a cache that will be cleared, so agents would lose it. "
            "Install it with `uv tool install` or `pipx install`, then try again."
        )


def own_folders() -> dict[str, str]:
    """The variables that have moved our files. Agents start servers without most of the environment."""
    if root := path_from_env("DEJATUI_HOME"):
        return {"DEJATUI_HOME": root}
    named = {f"XDG_{kind}_HOME": xdg_folder(kind) for kind in ("CONFIG", "DATA", "CACHE")}
    return {name: folder for name, folder in named.items() if os.environ.get(name) == folder}


def words_of(line: object) -> list[str]:
    try:
        return shlex.split(line) if isinstance(line, str) else []
    except ValueError:
        return []


def own_arguments(words: Sequence[str]) -> list[str] | None:
    """What follows the program, if that is dejatui itself and not a wrapper of somebody's."""
    if words and os.path.basename(words[0]) == NAME:
        return list(words[1:])
    for start in (["-m", NAME], ["-P", "-m", NAME]):
        if list(words[1 : len(start) + 1]) == start:
            return list(words[len(start) + 1 :])
    return None


def hook_call_in(line: object) -> list[str]:
    """A shell line's words from our program on, if it runs a hook, with the home folder spelt out."""
    words = [word.rstrip(";") for word in words_of(line)]
    for start, word in enumerate(words):
        if (own_arguments(words[start : start + 5]) or [])[:1] == ["hook"]:
            return [os.path.expanduser(os.path.expandvars(word)), *words[start + 1 :]]
    return []


class Starter:
    """Tries each program once, however many agents name it."""

    def __init__(self) -> None:
        self._faults: dict[tuple[str, ...], str | None] = {}

    def fault(self, words: Sequence[str]) -> str | None:
        """Why it would not start. Only dejatui is ever run, and only for its help."""
        if not words:
            return "it names no command"
        if "\0" in "".join(words) or not shutil.which(words[0]):
            return f"{home_label(words[0])} is missing or not executable"
        if (arguments := own_arguments(words)) is None:
            return None
        probe = (*words[: len(words) - len(arguments)], "mcp", "--help")
        if probe not in self._faults:
            self._faults[probe] = _run(probe)
        return self._faults[probe]


def _run(probe: Sequence[str]) -> str | None:
    quiet = subprocess.DEVNULL
    try:
        code = subprocess.call(
            probe, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", timeout=_START_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return f"{home_label(probe[0])} does not start"
    return f"{home_label(probe[0])} fails with exit code {code}" if code else None
