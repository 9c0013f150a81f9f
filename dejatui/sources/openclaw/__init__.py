"""Where OpenClaw keeps its transcripts: in files, or in one database for each agent."""

import os

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import databases, late, streamed
from dejatui.sources.locations import folders_in, write_ahead_log

DATABASE = "openclaw-agent.sqlite"
STATE_FOLDERS = (".openclaw", ".clawdbot", ".moltbot")


def state_folders() -> list[str]:
    state = path_from_env("OPENCLAW_STATE_DIR")
    return [state] if state else [home_path(name) for name in STATE_FOLDERS]


def roots() -> list[str]:
    if root := path_from_env("DEJA_OPENCLAW_ROOT"):
        return [root]
    return [state + "/agents" for state in state_folders()]


def subfolders(folder: str, names: list[str]) -> list[str]:
    """An agent's folder also holds other programs' homes, with transcripts of their own."""
    if os.path.basename(folder) == "agents" or folder in roots():
        return names
    return [name for name in names if name in ("agents", "sessions", "agent")]


def transcripts(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == DATABASE or _is_transcript(name, names)]


def _is_transcript(name: str, names: list[str]) -> bool:
    stem, extension, rest = name.partition(".jsonl")
    if not extension or ".checkpoint." in stem or stem.endswith((".trajectory", ".acp-stream")):
        return False
    if rest == ".full.bak":
        return stem + extension not in names
    return not rest or (rest.startswith((".reset.", ".deleted.")) and not rest.endswith((".tmp", ".lock")))


def side_files() -> list[str]:
    return [agent + "/sessions/sessions.json" for root in roots() for agent in folders_in(root)]


def titles() -> dict[str, str]:
    if not (listings := side_files()):
        return {}
    from dejatui.sources.openclaw.listing import listed_in

    return {session: one.title for path in listings for session, one in listed_in(path).items() if one.title}


READER = Reader(
    harness="openclaw",
    label="OpenClaw",
    version=2,
    roots=roots,
    transcripts=transcripts,
    read=streamed("dejatui.sources.openclaw.parser:FileParser"),
    resume=late("dejatui.sources.openclaw.resume:command"),
    side_files=side_files,
    titles=titles,
    subfolders=subfolders,
    companions=lambda path: write_ahead_log(path) if path.endswith(".sqlite") else [],
    members=databases("dejatui.sources.openclaw.database:members", lambda path: path.endswith(".sqlite")),
    read_member=late("dejatui.sources.openclaw.database:read_member"),
)
