"""Where Kimi Code keeps its sessions: `sessions/<folder>/<session>/agents/<agent>/wire.jsonl`."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed


def agent_folder() -> str:
    return path_from_env("KIMI_CODE_HOME") or home_path(".kimi-code")


def roots() -> list[str]:
    return [(path_from_env("DEJA_KIMI_ROOT") or agent_folder()) + "/sessions"]


def subfolders(folder: str, names: list[str]) -> list[str]:
    *_, above, name = ["", *folder.split(os.sep)]
    if above == "agents" and (name == "main" or name.startswith("agent-")):
        return []
    return ["agents"] if above.startswith("wd_") and name != "sessions" else names


def session_folder(wire: str) -> str:
    return wire.rsplit(os.sep, 3)[0]


READER = Reader(
    harness="kimi",
    label="Kimi Code",
    version=2,
    roots=roots,
    transcripts=lambda _folder, names: ["wire.jsonl"] if "wire.jsonl" in names else [],
    read=streamed("dejatui.sources.kimi.parser:KimiParser"),
    resume=lambda session, _path: ["kimi", "--session", session],
    subfolders=subfolders,
    companions=lambda path: [session_folder(path) + "/state.json"],
)
