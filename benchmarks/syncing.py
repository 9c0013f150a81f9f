"""Export and import against the first index, and how long one new message takes to reach another machine."""

import json
import shutil
import statistics
from pathlib import Path

from benchmarks.bench import Home, milliseconds, report, report_ratio, report_time
from benchmarks.indexing import size_of, watched

_APPENDS = 5


def measure(home: Home, programs: Path, seed: int) -> None:
    dejatui = programs / "dejatui"
    work = home.scratch.with_name(home.scratch.name + "-sync")
    shutil.rmtree(work, ignore_errors=True)
    here, there = Home(home.history, work / "here"), Home(work / "empty", work / "there")
    folder = work / "batches"
    try:
        there.history.mkdir(parents=True)
        live = _live_session(here)
        floor, _, _ = watched(here, [dejatui, "index"])
        report("I, the first index", milliseconds(floor))
        for what, machine, action in (("Export", here, "export"), ("Import", there, "import")):
            seconds, memory, _ = watched(machine, [dejatui, "sync", action, folder])
            report_ratio(f"{what} of everything", seconds, floor, "I", 1)
            report("Its peak resident memory", f"{memory / 1e6:.0f} MB", "400 MB", memory <= 400e6)
        report("The batches", f"{size_of(folder) / 1e6:.0f} MB in {len(list(folder.iterdir()))} files")
        times = []
        for count in range(_APPENDS):
            text = f"syncprobe{seed}x{count}"
            with live.open("a") as file:
                print(json.dumps({"type": "user", "message": {"role": "user", "content": text}}), file=file)
            exporting = here.run([dejatui, "sync", "export", folder])
            times.append(exporting + there.run([dejatui, "sync", "import", folder]))
        report_time("One new message in a 40 MB session, export and import", statistics.median(times), 1)
        there.enter()
        report(
            "The last of them is found on the other machine", str(_is_found(text)), "True", _is_found(text)
        )
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _live_session(home: Home) -> Path:
    """A copy of the largest session to append to, so that the history stays as it was generated."""
    root = home.scratch / "live"
    live = root / "project" / "live.jsonl"
    live.parent.mkdir(parents=True)
    shutil.copyfile(home.history / home.truth["large_session"]["path"], live)
    home.ours.mkdir()
    (home.ours / "config.toml").write_text(f"[roots]\nclaude = [{json.dumps(str(root))}]\n")
    return live


def _is_found(text: str) -> bool:
    from dejatui.index.library import Library
    from dejatui.search.engine import search
    from dejatui.search.query import parse

    return any(hit.tier == "exact" for hit in search(Library(), parse(text), 1).hits)
