"""The demo's sessions, read from the TOML files beside this one.

A file is a project: its `folder` under the home, its `sessions`, and its `files` as the sessions left them.

A session is a list of steps. A step is one of `user`, `think`, `agent`, `run` (with `output` and `exit`),
`read` (with `output`), `edit` (with `diff` and `line`) and `delegate` (with the subagent's own `steps`).
A session's `notes` were made from it: each has a `text`, a `type` and its `message`, and may have
`triggers`, an `origin` or `everywhere`.
"""

import json
import string
import tomllib
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

Step = dict[str, Any]
Record = dict[str, Any]

_BETWEEN_RECORDS = timedelta(seconds=17)


class Script(NamedTuple):
    agent: str
    folder: str
    branch: str
    title: str
    started: datetime
    steps: list[Step]
    notes: tuple[dict[str, Any], ...] = ()

    @property
    def id(self) -> str:
        """The same on every run, so that an id from one demo command works in the next."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{Path(self.folder).name}/{self.title}"))

    def stamp(self, record: int) -> str:
        return f"{self.started + record * _BETWEEN_RECORDS:%Y-%m-%dT%H:%M:%S}.000Z"


class Project(NamedTuple):
    scripts: list[Script]
    files: dict[Path, str]


def bundled_projects(home: Path) -> Iterator[Project]:
    now = datetime.now(UTC)
    for file in sorted(files("dejatui.demo").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            project = tomllib.loads(string.Template(file.read_text("utf-8")).safe_substitute(_secrets()))
            folder = home / project["folder"]
            scripts = [_script(session, str(folder), now) for session in project["sessions"]]
            yield Project(scripts, {folder / name: text for name, text in project["files"].items()})


def _script(session: Record, folder: str, now: datetime) -> Script:
    started = now - timedelta(hours=session["hours_ago"])
    facts = session["agent"], folder, session.get("branch", "main"), session["title"], started
    return Script(*facts, session["steps"], tuple(session.get("notes", ())))


def write_records(path: Path, records: list[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def _secrets() -> dict[str, str]:
    """Assembled here, so that no file of ours holds anything that a scanner takes for a credential."""
    letters = "".join(Random(7).choices(string.ascii_letters + string.digits, k=54))
    return {"github_token": "_".join(("ghp", letters[:36])), "database_password": letters[36:]}
