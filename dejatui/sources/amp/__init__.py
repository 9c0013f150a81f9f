"""Where Amp keeps its local copies of threads."""

from dejatui.sources.base import Reader
from dejatui.sources.lazy import read_whole
from dejatui.sources.locations import xdg_data

READER = Reader(
    harness="amp",
    label="Amp",
    version=2,
    roots=lambda: [xdg_data("amp", "threads")],
    transcripts=lambda _folder, names: [name for name in names if name[:2] == "T-" and name[-5:] == ".json"],
    subfolders=lambda _folder, names: [name for name in names if name == "threads"],
    read=read_whole("dejatui.sources.amp.parser:read"),
    resume=lambda session, _path: ["amp", "threads", "continue", session],
    resumes_anywhere=True,
)
