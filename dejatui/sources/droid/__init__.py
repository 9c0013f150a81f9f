"""Where Factory's Droid keeps its sessions."""

from dejatui.config import home_path
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed


def settings_file(transcript: str) -> str:
    return transcript.removesuffix(".jsonl") + ".settings.json"


READER = Reader(
    harness="droid",
    label="Droid",
    version=3,
    roots=lambda: [home_path(".factory", "sessions")],
    transcripts=lambda _folder, names: [name for name in names if name.endswith(".jsonl")],
    read=streamed("dejatui.sources.droid.parser:DroidParser"),
    resume=lambda session, _path: ["droid", "--resume", session],
    companions=lambda path: [settings_file(path)],
)
