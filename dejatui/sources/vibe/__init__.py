"""Where Mistral Vibe keeps its sessions: a folder for each, or in older versions one file."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole
from dejatui.sources.locations import names_in, read_agent_settings

MESSAGES, META, SUBAGENTS = "messages.jsonl", "meta.json", "agents"
UNIFIED, CURRENT = "unified", "CURRENT"
"""Where Vibe 3 keeps its sessions, and the file in each that names its latest snapshot."""


def agent_folder() -> str:
    return path_from_env("VIBE_HOME") or home_path(".vibe")


def roots() -> list[str]:
    home = agent_folder()
    usual, configured = os.path.join(home, "logs", "session"), _save_dir(os.path.join(home, "config.toml"))
    return [usual, configured] if os.path.isabs(configured) and configured != usual else [usual]


def _save_dir(settings: str) -> str:
    """Vibe writes this setting on a line of its own. Importing a TOML parser would slow every command."""
    try:
        for line in read_agent_settings(settings).decode(errors="replace").split("\n"):
            key, _, value = line.partition("=")
            value = value.strip()
            if key.strip() in ("save_dir", "session_logging.save_dir") and value[:1] in ('"', "'"):
                return os.path.expanduser(value[1:].partition(value[0])[0])
    except (OSError, ValueError):
        return ""
    return ""


def _is_unified(folder: str) -> bool:
    return os.path.basename(os.path.dirname(folder)) == UNIFIED


def transcripts(folder: str, names: list[str]) -> list[str]:
    if CURRENT in names and _is_unified(folder):
        return [CURRENT]
    if MESSAGES in names:
        return [MESSAGES]
    return [name for name in names if name.startswith("session_") and name.endswith(".json")]


def subfolders(folder: str, names: list[str]) -> list[str]:
    """A session's folder is named `<prefix>_<date>_<time>_<id>`, or in Vibe 3 by its id."""
    if os.path.basename(folder) == UNIFIED:
        return names
    return [name for name in names if name.count("_") >= 3 or name in (SUBAGENTS, UNIFIED, "logs", "session")]


def journals(folder: str) -> list[str]:
    journal = os.path.join(folder, "journal")
    return [os.path.join(journal, name) for name in sorted(names_in(journal))]


def companions(path: str) -> list[str]:
    folder, name = os.path.split(path)
    if name == CURRENT:
        return [os.path.join(folder, META), *journals(folder)[-1:]]
    return [os.path.join(folder, META)] if name == MESSAGES else []


READER = Reader(
    harness="vibe",
    label="Mistral Vibe",
    version=3,
    roots=roots,
    transcripts=transcripts,
    subfolders=subfolders,
    companions=companions,
    read=read_whole("dejatui.sources.vibe.parser:read"),
    resume=lambda session, _path: ["vibe", "--resume", session],
)
