"""Where pi keeps its sessions."""

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed


def agent_folder() -> str:
    return path_from_env("PI_CODING_AGENT_DIR") or home_path(".pi", "agent")


def roots() -> list[str]:
    if root := path_from_env("DEJA_PI_ROOT"):
        return [root]
    usual = agent_folder() + "/sessions"
    named = path_from_env("PI_CODING_AGENT_SESSION_DIR")
    return [usual, named] if named else [usual]


def transcripts(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.endswith(".jsonl")]


READER = Reader(
    harness="pi",
    label="pi",
    version=2,
    roots=roots,
    transcripts=transcripts,
    read=streamed("dejatui.sources.pi.parser:PiParser"),
    resume=lambda _session, path: ["pi", "--session", path],
)
