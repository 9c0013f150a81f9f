"""Where Zed keeps the threads of its built-in agent."""

import os

from dejatui.config import path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import late
from dejatui.sources.locations import application_support, write_ahead_log, xdg_data

DATABASE = "threads.db"


def roots() -> list[str]:
    if database := path_from_env("DEJA_ZED_DB"):
        return [database]
    if moved := path_from_env("DEJA_ZED_ROOT"):
        folders = [moved]
    else:
        flatpak = path_from_env("FLATPAK_XDG_DATA_HOME")
        folders = [os.path.join(flatpak, "zed") if flatpak else xdg_data("zed"), application_support("Zed")]
    return [os.path.join(folder, "threads", DATABASE) for folder in folders]


READER = Reader(
    harness="zed",
    label="Zed",
    version=2,
    roots=roots,
    transcripts=lambda _folder, names: [DATABASE] if DATABASE in names else [],
    subfolders=lambda _folder, _names: ["threads"],
    companions=write_ahead_log,
    members=late("dejatui.sources.zed.threads:members"),
    read_member=late("dejatui.sources.zed.threads:read_member"),
)
