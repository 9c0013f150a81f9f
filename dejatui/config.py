"""Where our own files live."""

import os
from typing import NamedTuple

NETWORK_FILESYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "lustre", "gpfs", "ceph")
_USUAL_XDG = {"CONFIG": ".config", "DATA": ".local/share", "CACHE": ".cache"}


class Folders(NamedTuple):
    settings: str
    data: str
    """The archive: the user's data."""
    cache: str
    """Derived files, safe to delete."""


def home_path(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def path_from_env(variable: str) -> str | None:
    """The absolute path that a variable names. An empty variable counts as unset."""
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else None


def switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in ("1", "true", "yes", "on")


def switched_off(variable: str) -> bool:
    """As opposed to unset."""
    return os.environ.get(variable, "").strip().lower() in ("0", "false", "no", "none", "off")


def xdg_folder(kind: str, *parts: str) -> str:
    """The specification says to ignore a relative path."""
    value = os.environ.get(f"XDG_{kind}_HOME", "")
    return os.path.join(value if os.path.isabs(value) else home_path(_USUAL_XDG[kind]), *parts)


def settings_folder() -> str:
    return path_from_env("DEJATUI_HOME") or xdg_folder("CONFIG", "dejatui")


def folders() -> Folders:
    if root := path_from_env("DEJATUI_HOME"):
        data, cache = os.path.join(root, "data"), os.path.join(root, "cache")
    else:
        data = xdg_folder("DATA", "dejatui")
        cache = xdg_folder("CACHE", "dejatui")
    # SQLite's WAL works only when all its users are on one host.
    if _is_on_network(data):
        host = os.path.join("hosts", os.uname().nodename)
        data, cache = os.path.join(data, host), os.path.join(cache, host)
    return Folders(settings_folder(), data, cache)


def _is_on_network(path: str, mount_table: str = "/proc/self/mounts") -> bool:
    try:
        with open(mount_table, errors="surrogateescape") as table:
            mounts = [line.split()[1:3] for line in table]
    except OSError:
        return False
    kinds = {point.replace("\\040", " ").rstrip("/") + "/": kind for point, kind in mounts}
    real = os.path.realpath(path) + "/"
    nearest = max((point for point in kinds if real.startswith(point)), key=len, default="")
    return kinds.get(nearest) in NETWORK_FILESYSTEMS
