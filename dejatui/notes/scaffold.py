"""The files that `notes init` starts a repository with, and the other texts that ship with notes."""

import os
from collections.abc import Collection

from dejatui.notes.places import MEMORY, ROUTER, SPECS, TASKS
from dejatui.notes.repository import create_team_file, inside

LAYERS = {ROUTER: "AGENTS.md", MEMORY: "MEMORY.md", TASKS: "TASKS.md", f"{SPECS}/README.md": "spec.md"}
ROUTERS = {
    "copilot": (".github/copilot-instructions.md", "copilot.md"),
    "cursor": (".cursor/rules/agents.mdc", "cursor.mdc"),
}


def template(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "templates", name), encoding="utf-8") as file:
        return file.read()


def scaffold(checkout: str, routers: Collection[str] = ()) -> dict[str, bool]:
    """Each file, and whether it was made. One that is there is never touched."""
    files = LAYERS | dict(ROUTERS[name] for name in routers)
    for name in files:
        if not os.path.lexists(os.path.join(checkout, name)):
            inside(checkout, name)
    return {name: create_team_file(checkout, name, template(source)) for name, source in files.items()}
