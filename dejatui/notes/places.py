"""Where notes are kept outside the archive, and which of them a folder can see."""

import os
from typing import NamedTuple

from dejatui.config import home_path
from dejatui.index import note_schema
from dejatui.index.projects import project_path
from dejatui.text.sanitise import sanitise

ROUTER, MEMORY, TASKS, SPECS = "AGENTS.md", note_schema.MEMORY, ".agents/TASKS.md", ".agents/spec"
GLOBAL = ""


class Place(NamedTuple):
    project: str
    """As sessions name it: the main checkout, for a worktree."""
    checkout: str
    """The folder that holds the team's files."""
    in_repository: bool

    @property
    def names(self) -> list[str]:
        """What a note of this project may have as its own. deja's labels are a path's last segments."""
        segments = self.project.lower().strip("/").split("/")
        return list(dict.fromkeys((self.project, segments[-1], "/".join(segments[-2:]))))


def place_of(folder: str) -> Place:
    # A session's folder may be one on Windows.
    folder = folder if folder[1:3] in (":/", ":\\") else os.path.abspath(folder)
    project = sanitise(project_path(folder)).replace("\n", " ").replace("\t", " ")
    candidate = folder if folder.startswith("/") else ""
    while candidate.strip("/") and candidate != home_path():
        if os.path.exists(os.path.join(candidate, ".git")):
            return Place(project, candidate, True)
        candidate = os.path.dirname(candidate)
    return Place(project, folder, False)
