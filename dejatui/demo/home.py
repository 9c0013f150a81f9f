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

_LEADS_ELSEWHERE = ("DEJA", "XDG_CONFIG", "XDG_DATA", "XDG_CACHE", "XDG_STATE", "CLAUDE_CONFIG_DIR", "CODEX_")
"""The starts of the names of variables that could point at real history, or at our real files."""
_WRITERS = {"claude": claude.write, "codex": codex.write}


@contextmanager
def demo_home() -> Iterator[Path]:
    """Subprocesses started inside see it too. The folder and the environment are put back afterwards."""
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="dejatui-demo-", ignore_cleanup_errors=True) as made:
        folder = os.path.realpath(made)
        try:
            for name in environment:
                if name.startswith(_LEADS_ELSEWHERE):
                    del os.environ[name]
            # The indexer is a new interpreter, which looks under HOME for a `pip install --user`.
            os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
            os.environ.update(HOME=folder, DEJATUI_HOME=os.path.join(folder, "dejatui"))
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
