"""Where agents keep things. Every command loads this, so it imports nothing heavy."""

import os
import sys

from dejatui.config import home_path, path_from_env, xdg_folder

EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
MAX_SETTINGS_BYTES = 8 << 20


def xdg_data(*parts: str) -> str:
    return xdg_folder("DATA", *parts)


def xdg_config(*parts: str) -> str:
    return xdg_folder("CONFIG", *parts)


def application_support(*parts: str) -> str:
    return home_path("Library", "Application Support", *parts)


def editor_user_folders(editors: tuple[str, ...] = EDITORS) -> list[str]:
    """The `User` folders that exist, of VS Code and its forks, in the places of both Linux and macOS."""
    bases = [xdg_config(), application_support()]
    if sys.platform == "darwin":
        bases.reverse()
    folders = [f"{base}/{editor}/User" for base in bases if os.path.isdir(base) for editor in editors]
    return [folder for folder in folders if os.access(folder, os.F_OK)]


def first_from_env(*variables: str) -> str | None:
    """The path in the first of these variables that is set."""
    return next(filter(None, map(path_from_env, variables)), None)


def paths_from_env(variable: str) -> list[str]:
    """The absolute paths in a variable that is laid out as `PATH` is."""
    listed = os.environ.get(variable, "").split(os.pathsep)
    return [os.path.abspath(os.path.expanduser(path)) for path in listed if path]


def names_in(folder: str) -> list[str]:
    """Sorted, and none if the folder cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def folders_in(folder: str, prefix: str = "") -> list[str]:
    """The paths of the subfolders whose names start with `prefix`, and none if it cannot be listed."""
    paths = [os.path.join(folder, name) for name in names_in(folder) if name.startswith(prefix)]
    return [path for path in paths if os.path.isdir(path)]


def read_agent_settings(path: str) -> bytes:
    """The start of a file that says where a store is. Nothing, if it is not there or is not a file."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(min(os.path.getsize(path), MAX_SETTINGS_BYTES))


def write_ahead_log(database: str) -> list[str]:
    """The `companions` of a SQLite file, whose recent changes may be in its log alone."""
    # SQLite puts the log beside the file that a link leads to.
    return [(os.path.realpath(database) if os.path.islink(database) else database) + "-wal"]
