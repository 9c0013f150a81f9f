"""How much is recalled unasked, by `DEJA_RECALL`."""

import os
from typing import NamedTuple

from dejatui.config import switched_off


class Mode(NamedTuple):
    all_projects: bool
    max_bytes: int
    matches: int


SAFE, AGGRESSIVE = Mode(False, 2000, 3), Mode(True, 4000, 6)
LEAST_WORTH = 0.3
"""The cap is a limit, and is not filled with whatever is left."""


def mode_in_force() -> Mode | None:
    """None when recall is off."""
    if switched_off("DEJA_RECALL"):
        return None
    return AGGRESSIVE if os.environ.get("DEJA_RECALL", "").strip().lower() == "aggressive" else SAFE
