"""Where omp, a fork of pi, keeps its sessions."""

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed
from dejatui.sources.locations import folders_in, xdg_data
from dejatui.sources.pi import transcripts


def _with_profiles(base: str) -> list[str]:
    return [base, *folders_in(base + "/profiles")]


def agent_folders() -> list[str]:
    return [f"{scope}/agent" for scope in _with_profiles(home_path(".omp"))]


def roots() -> list[str]:
    if root := path_from_env("DEJA_OMP_ROOT"):
        return [root]
    return [f"{folder}/sessions" for folder in (*agent_folders(), *_with_profiles(xdg_data("omp")))]


def resume(session: str, path: str) -> list[str]:
    """A profile has its own models and sign-ins, so its sessions continue under it."""
    _, inside, rest = path.rpartition("omp/profiles/")
    profile = ["--profile", rest.partition("/")[0]] if inside and not rest.startswith("-") else []
    return ["omp", *profile, "--resume", path]


READER = Reader(
    harness="omp",
    label="omp",
    version=3,
    roots=roots,
    transcripts=transcripts,
    read=streamed("dejatui.sources.omp.parser:OmpParser"),
    resume=resume,
)
