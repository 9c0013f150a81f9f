"""Readers that other packages offer through the entry point group `dejatui.readers`.

`importlib.metadata` would take half as long to import as a whole search takes to run, so the
installed packages' `entry_points.txt` files are read directly.
"""

import os
import sys
from collections.abc import Iterator

from dejatui.sources.locations import names_in

_HEADING = "[dejatui.readers]"


def plugin_addresses() -> Iterator[str]:
    """Each as `module:attribute`."""
    for folder in filter(None, sys.path):
        for name in names_in(folder):
            if name.endswith((".dist-info", ".egg-info")):
                yield from _addresses_in(os.path.join(folder, name, "entry_points.txt"))


def _addresses_in(path: str) -> list[str]:
    try:
        with open(path, "rb", buffering=0) as file:
            section = file.read().decode(errors="replace").partition(_HEADING)[2].partition("\n[")[0]
    except OSError:
        return []
    return [line.partition("=")[2].partition("[")[0].strip() for line in section.splitlines() if "=" in line]
