"""A temporary home that holds the made-up history, in place of the user's own."""

import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dejatui.demo import claude, codex
from dejatui.demo.notes import write_notes
from dejatui.demo.script import bundled_projects

_KEPT = (
    *("PATH", "PYTHON", "LD_", "DYLD_", "TMPDIR", "LANG", "LC_", "TZ", "SHELL", "EDITOR", "VISUAL"),
    *("TERM", "COLOR", "NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "PAGER", "TEXTUAL", "ESCDELAY"),
    *("TMUX", "STY", "SSH_", "WSL", "DISPLAY", "XAUTHORITY", "WAYLAND_", "XDG_RUNTIME_DIR"),
)
"""The starts of the variables that Python, the terminal and the clipboard need. Others may name a store."""
_WRITERS = {"claude": claude.write, "codex": codex.write}


@contextmanager
def demo_home() -> Iterator[Path]:
    """Subprocesses started inside see it too. The folder and the environment are put back afterwards."""
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="dejatui-demo-", ignore_cleanup_errors=True) as made:
        folder = os.path.realpath(made)
        try:
            for name in environment:
                if not name.startswith(_KEPT):
                    del os.environ[name]
            # The indexer is a new interpreter, which looks under HOME for a `pip install --user`.
            os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
            os.environ.update(HOME=folder, DEJATUI_HOME=os.path.join(folder, "dejatui"), DEJATUI_DEMO="1")
            _furnish(Path(folder))
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(environment)


def _furnish(home: Path) -> None:
    projects = list(bundled_projects(home))
    for scripts, files in projects:
        for script in scripts:
            _WRITERS[script.agent](home, script)
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    write_notes(script for project in projects for script in project.scripts)
