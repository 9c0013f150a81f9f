"""The same jobs done by other programs, where they are on PATH."""

import shutil
import statistics
import subprocess

from benchmarks import queries
from benchmarks.bench import Home, milliseconds, report
from benchmarks.indexing import watched


def measure(home: Home, seed: int) -> None:
    stores = [home.history / ".claude", home.history / ".codex"]
    peers = {
        "fr": (["fr", "--rebuild", "--list"], lambda text: ["fr", "--list", text]),
        "deja": (["deja", "index"], lambda text: ["deja", "search", text]),
        "rg": (None, lambda text: ["rg", "--ignore-case", "--files-with-matches", text.split()[0], *stores]),
    }
    texts = queries.by_kind(home, 7, seed)
    for name, (index, search) in peers.items():
        if not shutil.which(name):
            report(f"`{name}`", "not on PATH")
            continue
        try:
            if index:
                seconds, memory, _ = watched(home, index)
                report(f"`{name}`: first index", f"{milliseconds(seconds)}, {memory / 1e6:.0f} MB")
            for kind in ("rare word", "common words"):
                seconds = statistics.median(home.run(search(text)) for text in texts[kind])
                report(f"`{name}`: search as a process, {kind}", milliseconds(seconds))
        except subprocess.CalledProcessError as failure:
            report(f"`{name}`", f"failed with exit code {failure.returncode}")
