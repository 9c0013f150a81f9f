"""Several machines in one test, each with a home and an archive of its own."""

import json
import os
from functools import partial
from pathlib import Path

import pytest
from xxhash import xxh3_128_hexdigest

from dejatui.forget import selectors
from dejatui.forget.plan import forget
from dejatui.forget.undo import find_forgotten, unforget
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.sync.folder import export_to, import_from
from tests.history import call, indexed, result, texts

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Machine:
    """Calling it makes it the machine that the test runs on, as each of its methods does."""

    def __init__(self, root, name, monkeypatch):
        self.name, self.home, self.ours = name, root / name / "home", root / name / "dejatui"
        self.environment = {"HOME": str(self.home), "DEJATUI_HOME": str(self.ours), "DEJATUI_MACHINE": name}
        self._monkeypatch = monkeypatch
        self.home.mkdir(parents=True)
        self.ours.mkdir()

    def __call__(self):
        for name, value in self.environment.items():
            self._monkeypatch.setenv(name, value)
        return self

    @property
    def library(self):
        self()
        return indexed()

    def export(self, folder, **how):
        return export_to(*self._ready(folder), **how)[0]

    def take(self, folder):
        return import_from(*self._ready(folder))

    def held(self):
        """Each session's machine and live texts, by the agent's id. None may be there twice."""
        library = self.library
        sessions = library.catalog.stored()
        held = {one.session_id: (one.machine, texts(library, one.id)) for one in sessions}
        assert len(held) == len(sessions)
        return held

    def forget(self, *ids):
        library = self.library
        plan = selectors.by_ids(library, list(ids))
        forget(library, plan.entries)
        return plan

    def unforget(self, reference):
        library = self.library
        unforget(library, [find_forgotten(library, reference)])

    def _ready(self, folder):
        self()
        library = Library()
        return library, str(folder), partial(freshen, library, wait=True)


@pytest.fixture
def machines(tmp_path, monkeypatch):
    """A laptop, a server and a desktop. The test starts on the laptop."""
    made = [Machine(tmp_path, name, monkeypatch) for name in ("laptop", "server", "desktop")]
    made[0]()
    return made


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "carried"


def edit(path):
    return [call("e", "Edit", file_path=path, old_string="old", new_string="new"), result("e", "done")]


def batches_in(folder):
    return sorted(Path(folder).glob("*.jsonl"), key=lambda path: path.name.split("-")[2:])


def records_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rewrite(path, edit):
    """Change a batch's records, and give it the right checksum for them."""
    records = records_in(path)[:-1]
    edit(records)
    body = "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in records).encode()
    path.write_bytes(body + b'{"kind":"end","checksum":"%s"}\n' % xxh3_128_hexdigest(body).encode())


def checkout(folder, address):
    os.makedirs(folder / ".git")
    (folder / ".git/config").write_text(f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {address}\n')
    return str(folder)


def everything(library):
    """All that an import must keep, by our id."""

    def rows(sql, session):
        return library.db.execute(f"{sql} WHERE session = ? ORDER BY 1, 2", (session.number,)).fetchall()

    catalog = library.catalog
    return {
        session.id: (
            session._replace(number=0, machine=None, project="", path=""),
            list(library.transcript(session.number).between()),
            rows("SELECT message, text, result, ok, exit_code FROM commands", session),
            rows(
                "SELECT message, path, action, result, ok FROM file_events JOIN files ON file = number",
                session,
            ),
            rows("SELECT message, start, kind, fingerprint FROM secrets", session),
            catalog.tokens(session),
            (parent := catalog.parent(session)) and parent.id,
        )
        for session in catalog.stored()
    }
