"""Where GitHub Copilot CLI keeps its event logs."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed

EVENTS = "events.jsonl"
WORKSPACE = "workspace.yaml"


def agent_folder() -> str:
    return path_from_env("COPILOT_HOME") or home_path(".copilot")


def roots() -> list[str]:
    return [path_from_env("DEJA_COPILOT_ROOT") or os.path.join(agent_folder(), "session-state")]


def _is_session(folder: str) -> bool:
    return os.path.basename(os.path.dirname(folder)) == "session-state" or os.path.dirname(folder) in roots()


def transcripts(folder: str, names: list[str]) -> list[str]:
    if EVENTS in names:
        return [EVENTS]
    flat = [name for name in names if name.endswith(".jsonl")]
    return [] if flat and _is_session(folder) else flat


READER = Reader(
    harness="copilot",
    label="Copilot CLI",
    version=3,
    roots=roots,
    transcripts=transcripts,
    read=streamed("dejatui.sources.copilot.parser:CopilotParser"),
    resume=lambda session, _path: ["copilot", "--resume", session],
    subfolders=lambda folder, names: [] if _is_session(folder) else names,
    companions=lambda path: [path.removesuffix(EVENTS) + WORKSPACE] if path.endswith(EVENTS) else [],
)
