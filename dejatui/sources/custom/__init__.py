"""Sessions of any other agent, in the neutral format of `docs/custom-format.md`."""

import os

from dejatui.config import path_from_env, settings_folder
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed

READER = Reader(
    harness="custom",
    label="Custom",
    version=2,
    roots=lambda: [path_from_env("DEJATUI_CUSTOM_ROOT") or os.path.join(settings_folder(), "sessions")],
    transcripts=lambda _folder, names: [name for name in names if name.lower().endswith(".jsonl")],
    read=streamed("dejatui.sources.custom.parser:CustomParser"),
    subfolders=lambda _folder, names: [name for name in names if not name.startswith(".")],
)
