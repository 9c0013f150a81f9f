"""How much is recalled unasked, by `DEJA_RECALL`."""

import os
from typing import NamedTuple


class Mode(NamedTuple):
    all_projects: bool
    max_bytes: int
    matches: int


SAFE, AGGRESSIVE = Mode(False, 2000, 3), Mode(True, 4000, 6)
LEAST_WORTH = 0.3
"""The cap is a limit, and is not filled with whatever is left."""


def mode_in_force() -> Mode | None:
    """None when recall is off."""
    name = os.environ.get("DEJA_RECALL", "").strip().lower()
    if name in ("off", "0", "false", "no", "none"):
        return None
    return AGGRESSIVE if name == "aggressive" else SAFE
