"""Where Crush keeps its databases: one in each project, listed in a file of their own."""

import errno
import os

from dejatui.config import path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import late
from dejatui.sources.locations import read_agent_settings, write_ahead_log, xdg_data

DATABASE = "crush.db"


def projects() -> dict[str, str]:
    """The working folder of each database. Raises `OSError` if the list is there and cannot be read."""
    listing = os.path.join(path_from_env("CRUSH_GLOBAL_DATA") or xdg_data("crush"), "projects.json")
    if not os.path.isfile(listing):
        return {}
    # The shared decoder would cost every command of a Crush user several times as much to import.
    import json

    try:
        listed = list(json.loads(read_agent_settings(listing))["projects"] or ())
    except (ValueError, LookupError, TypeError, RecursionError):
        raise OSError(errno.EINVAL, "Half written, or not a list of projects", listing) from None
    found: dict[str, str] = {}
    for project in listed:
        if type(project) is dict and type(folder := project.get("path")) is str:
            data = project.get("data_dir")
            database = os.path.join(folder, data if data and type(data) is str else ".crush", DATABASE)
            if os.path.isabs(database):
                found.setdefault(os.path.normpath(database), folder)
    return found


READER = Reader(
    harness="crush",
    label="Crush",
    version=2,
    roots=lambda: list(projects()),
    transcripts=lambda _folder, names: [DATABASE] if DATABASE in names else [],
    subfolders=lambda _folder, _names: [".crush"],
    companions=write_ahead_log,
    members=late("dejatui.sources.crush.parser:members"),
    read_member=late("dejatui.sources.crush.parser:read_member"),
    resume=lambda session, _path: ["crush", "--session", session],
)
