"""One script, and what it takes to write it in an agent's format. Each module here has `STORES`."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from dejatui.model import Tokens
from tests.reading import encode

SESSION_ID = "01990000-0000-7000-8000-00000000abcd"
TITLE = "Tune the shop limits"
MODEL = "test-model"
START = 1_773_144_000_000
TOKENS = Tokens(input=100, output=20, cache_read=7, cache_write=3)
"""What each turn spends. `input` leaves out the cached ones."""
EXIT_CODE = 3

FEATURES = {
    "id": "the session has an id of the agent's",
    "folder": "the working folder",
    "title": "a title other than the first prompt",
    "model": "the model's name",
    "times": "any time at all",
    "message times": "times other than the session's start",
    "thinking": "the model's reasoning",
    "reads": "calls that read a file",
    "edits": "calls that change a file",
    "old text": "the text that an edit replaced",
    "failed edits": "any trace of an edit that failed",
    "commands": "calls that run a command",
    "outputs": "the text of results",
    "outcomes": "whether any call succeeded",
    "command outcomes": "whether a command succeeded",
    "exit codes": "a command's exit code",
    "tokens": "any count of tokens",
    "cache reads": "tokens read from the cache",
    "cache writes": "tokens written to the cache",
}
"""What a format may be unable to record."""


class Turn(NamedTuple):
    """In order: prompt, thinking, a read, a good edit, a failed edit, a command that exits 3, a reply."""

    number: int
    time: int
    """A whole second, in milliseconds. Everything in the turn happens then."""
    folder: str
    prompt: str
    thinking: str
    path: str
    """Absolute. It is read, and then `old` in it becomes `new`."""
    read_output: str
    old: str
    new: str
    failed_path: str
    """The same replacement fails here, with `edit_error`."""
    edit_error: str
    command: str
    command_output: str
    reply: str

    @property
    def iso(self) -> str:
        return datetime.fromtimestamp(self.time / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def id(self, step: object) -> str:
        """An id for a call or message, which no other turn has."""
        return f"t{self.number:03}-{step}"


class Store(NamedTuple):
    harness: str
    generation: str
    write: Callable[[Path, list[Turn]], None]
    """Writes one session under a home. Called again with more turns, it brings the same files up to date."""
    resume: list[str] | None
    lacks: tuple[str, ...] = ()
    """Keys of `FEATURES`."""
    session_id: str = SESSION_ID
    environment: tuple[tuple[str, str], ...] = ()
    """Variables that the store cannot be found without. `~` in a value is the home."""


def every_store() -> list[Store]:
    modules = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [store for module in modules for store in import_module(f"tests.stores.{module.stem}").STORES]


def script(home: Path, turns: int) -> list[Turn]:
    folder = home / "work" / "shop"
    folder.mkdir(parents=True, exist_ok=True)
    return [
        Turn(
            number=n,
            time=START + n * 60_000,
            folder=str(folder),
            prompt=f"raise the café limit, step {n}",
            thinking=f"weighing option {n}",
            path=f"{folder}/limits{n}.py",
            read_output=f"contents of file {n}",
            old=f"LIMIT = {n}",
            new=f"LIMIT = {n + 10}",
            failed_path=f"{folder}/frozen{n}.py",
            edit_error=f"no match in attempt {n}",
            command=f"make check{n}",
            command_output=f"check {n} went wrong",
            reply=f"The limit is raised, round {n}.",
        )
        for n in range(turns)
    ]


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_json(path: Path, document: object) -> None:
    write_bytes(path, json.dumps(document, indent=1).encode())


def write_jsonl(path: Path, records: list) -> None:
    write_bytes(path, encode(records))


def write_database(path: Path, tables: dict[str, list[dict]], schema: str = "") -> None:
    """In WAL mode. A table that `schema` does not create gets its rows' keys. Lists and dicts become JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + schema)
        for table, rows in tables.items():
            if columns := ", ".join(dict.fromkeys(f'"{key}"' for row in rows for key in row)):
                database.execute(f'CREATE TABLE IF NOT EXISTS "{table}" ({columns})')
            for row in rows:
                names, marks = ", ".join(f'"{key}"' for key in row), ", ".join("?" * len(row))
                values = [json.dumps(one) if isinstance(one, dict | list) else one for one in row.values()]
                database.execute(f'INSERT INTO "{table}" ({names}) VALUES ({marks})', values)
        database.commit()
