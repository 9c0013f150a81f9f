"""Repositories, notes and a clock, for the tests of notes."""

import json
import os
import time
from pathlib import Path

import pytest

from dejatui.cli import arguments, output
from dejatui.index.library import Library
from dejatui.notes.notebook import Notebook
from dejatui.notes.saving import note_from_message, save_note
from tests.history import indexed

TOKEN = "ghp_" + "A1b2C3d4E5" * 3 + "f6G7h8"


def repository(name):
    folder = Path.home().parent / name
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    """The repository that the test stands in."""
    folder = repository("shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def notes(capfd):
    """Runs `dejatui notes` in this process. Gives its JSON, or what it printed if it is not asked for."""

    def run(*words, code=0, plain=False):
        line = ["notes", *["--json"] * (not plain), *map(str, words)]
        ended = output.guarded(lambda: arguments.run_command(arguments.parse(line)))
        out, run.told = capfd.readouterr()
        assert ended == code, run.told
        return out if plain or not out else json.loads(out)

    run.texts = lambda *words: [note["text"] for note in run(*words)["notes"]]
    run.one = lambda *words: run(*words)["notes"][0]
    return run


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        before = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: before() + days * 86_400 * 10**9)

    return advance


def saved(text, folder=".", **details):
    return save_note(Library(), str(folder), text, **details)[0]


def made_from(session, text):
    library = indexed()
    return note_from_message(library, library.catalog.find(session), 0, text)[0]


def every_note(folder="."):
    notebook = Notebook(Library(), str(folder))
    return notebook.notes(notebook.here._replace(retired=True))


def team_file(text, name="MEMORY.md", folder="."):
    path = Path(folder) / ".agents" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def setting(name, text):
    folder = Path(os.environ["DEJATUI_HOME"])
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)


def move_to_machine(monkeypatch, name):
    monkeypatch.setenv("DEJATUI_HOME", str(Path.home().parent / name))


def files_holding(text):
    files = (path for path in Path(os.environ["DEJATUI_HOME"]).rglob("*") if path.is_file())
    return [path.name for path in files if path.name != "config.toml" and text.encode() in path.read_bytes()]
