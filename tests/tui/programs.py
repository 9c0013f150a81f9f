"""A PATH that holds only what a test puts there, so that no real agent, tmux or clipboard is reached."""

import shutil

_CAT = shutil.which("cat")
_SURROUNDINGS = ("TMUX", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")


class Programs:
    def __init__(self, folder, monkeypatch):
        self._folder = folder
        folder.mkdir()
        monkeypatch.setenv("PATH", str(folder))
        for name in (*_SURROUNDINGS, "SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
            monkeypatch.delenv(name, raising=False)

    def add(self, name, script=""):
        program = self._folder / name
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def add_recorder(self, name, first=""):
        """Gives the file to which it writes its arguments, a colon and its input."""
        record = self._folder / f"{name}.record"
        self.add(name, f"{first}\n{{ printf '%s:' \"$*\"; {_CAT}; }} > '{record}'")
        return record
