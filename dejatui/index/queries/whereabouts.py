"""Where an agent that asks us something stands: in which project, and in which session."""

import os

from dejatui.config import home_path
from dejatui.index.library import Library
from dejatui.index.projects import project_path


def project_at(library: Library, folder: str) -> str:
    """The folder's project as sessions record it. Outside a repository, that may be a folder above."""
    root = project_path(folder)
    candidates = [root]
    if not os.path.exists(root + "/.git"):
        # Sessions that were started in a folder of many projects belong to none of them.
        above = root
        while (above := above.rpartition("/")[0]) and not f"{home_path()}/".startswith(f"{above}/"):
            candidates.append(above)
    known = f"SELECT 1 FROM sessions WHERE project_path = ? AND {library.catalog.visible}"
    found = next((one for one in candidates if library.db.execute(known, (one,)).fetchone()), root)
    return root if root.startswith(f"{found}/") and _holds_projects(library, found) else found


def sessions_named(library: Library, session_id: str) -> dict[int, str]:
    """The numbers and files of the sessions that an agent calls so, and of their subagents."""
    named = "SELECT number, path FROM sessions WHERE session_id = ?1 OR (parent_id = ?1 AND subagent)"
    return dict(library.db.execute(f"{named} ORDER BY subagent", (session_id,)))


def is_an_agents_id(library: Library, word: str) -> bool:
    """It reads an index alone, where `Catalog.find` reads every session. Hidden ones count."""
    named = "SELECT 1 FROM sessions WHERE session_id = ? COLLATE NOCASE"
    return bool(library.db.execute(named, (word,)).fetchone())


def _holds_projects(library: Library, folder: str) -> bool:
    inside = "SELECT 1 FROM sessions WHERE project_path > ?1 || '/' AND project_path < ?1 || '0'"
    return bool(library.db.execute(inside, (folder,)).fetchone())
