"""Where omp, a fork of pi, keeps its sessions."""

from dejatui.config import home_path, path_from_env
from dejatui.sources.base import Reader
from dejatui.sources.lazy import streamed
from dejatui.sources.locations import folders_in, xdg_data
from dejatui.sources.pi import transcripts


def roots() -> list[str]:
    if root := path_from_env("DEJA_OMP_ROOT"):
        return [root]
    return [
        f"{scope}/{sessions}"
        for base, sessions in ((home_path(".omp"), "agent/sessions"), (xdg_data("omp"), "sessions"))
        for scope in (base, *folders_in(base + "/profiles"))
    ]


def resume(session: str, path: str) -> list[str]:
    """A profile has its own models and sign-ins, so its sessions continue under it."""
    _, inside, rest = path.rpartition("omp/profiles/")
    profile = ["--profile", rest.partition("/")[0]] if inside and not rest.startswith("-") else []
    return ["omp", *profile, "--resume", path]


READER = Reader(
    harness="omp",
    label="omp",
    version=1,
    roots=roots,
    transcripts=transcripts,
    read=streamed("dejatui.sources.omp.parser:OmpParser"),
    resume=resume,
)
