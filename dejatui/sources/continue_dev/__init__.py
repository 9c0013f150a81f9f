"""Where Continue keeps its sessions, for both its extensions and its CLI."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole

LISTING = "sessions.json"

READER = Reader(
    harness="continue",
    label="Continue",
    version=3,
    roots=lambda: [os.path.join(path_from_env("CONTINUE_GLOBAL_DIR") or home_path(".continue"), "sessions")],
    transcripts=lambda _folder, names: [name for name in names if name.endswith(".json") and name != LISTING],
    read=read_whole("dejatui.sources.continue_dev.parser:read"),
)
