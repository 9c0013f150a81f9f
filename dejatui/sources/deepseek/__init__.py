"""Where DeepSeek Harness keeps its sessions."""

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole


def roots() -> list[str]:
    home = path_from_env("DSH_HOME") or home_path(".dsh")
    return [path_from_env("DEJA_DEEPSEEK_ROOT") or home + "/sessions"]


def format_of(name: str) -> int | None:
    """The version in a log's name: `session.jsonl` or `session.v3.jsonl`, with or without `.zstd`."""
    stem, extension, rest = name.partition(".jsonl")
    if not extension or rest not in ("", ".zstd"):
        return None
    if stem == "session":
        return 0
    return int(stem[9:]) if stem.startswith("session.v") and stem[9:].isdecimal() and len(stem) < 15 else None


def transcripts(folder: str, names: list[str]) -> list[str]:
    """A migration leaves the older log beside the new one."""
    logs = [(version, name) for name in names if (version := format_of(name)) is not None]
    return [max(logs)[1]] if logs else []


READER = Reader(
    harness="deepseek",
    label="DeepSeek Harness",
    version=2,
    roots=roots,
    transcripts=transcripts,
    read=read_whole("dejatui.sources.deepseek.parser:read"),
)
