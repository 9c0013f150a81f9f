"""Line blame: its speed as a whole process, and how often it is right."""

import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.bench import Home, median_of, report, report_time
from benchmarks.make_edits import edited_file
from dejatui.blame.lines import blame_lines
from dejatui.blame.timeline import file_at
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen

_HISTORIES = 1000


def verdicts(home: Path, seeds: Iterable[int]) -> Counter[str]:
    """Write a history for each seed into `home`, which must be HOME, and check every line of each."""
    files = [
        edited_file(seed, home / f"project{seed}/main.go", 60, edits=30, unrecorded=10) for seed in seeds
    ]
    for file in files:
        file.save(home)
    library, counts = Library(), Counter[str]()
    freshen(library, wait=True)
    for file in files:
        for line, truth in zip(
            blame_lines(library, file_at(library, str(file.path))), file.lines, strict=True
        ):
            if line.edit:
                author = library.transcript(line.edit.session).get(line.edit.message).call_id
                counts[
                    "right" if author == truth.author else "twin" if author in truth.twins else "wrong"
                ] += 1
            elif truth.author:
                counts["missed"] += 1
            counts["by agents" if truth.author else "by people"] += 1
    return counts


def measure(work: Path, programs: Path, seed: int) -> None:
    home = _empty_home(work)
    file = edited_file(seed, home.history / "project/main.go", 1600, edits=500, unrecorded=50)
    file.save(home.history)
    command = [programs / "dejatui", "blame", file.path, "--lines", f"1:{len(file.lines)}", "--json"]
    home.run(command)
    what = f"`blame --lines` as a process: {len(file.lines):,} lines, 500 edits"
    report_time(what, median_of(15, lambda: home.run(command)), 0.3)

    _empty_home(work).enter()
    counts = verdicts(home.history, range(seed * 10_000, seed * 10_000 + _HISTORIES))
    lines = counts["by agents"] + counts["by people"]
    what = f"Line blame of {_HISTORIES:,} random histories"
    report(f"{what}: wrong", f"{counts['wrong']:,} of {lines:,} lines", "0", not counts["wrong"])
    twins = counts["twin"]
    report(f"{what}: given to the author of an equal line beside it", f"{twins:,}", "0", not twins)
    report(f"{what}: agents' lines left unattributed", f"{counts['missed'] / counts['by agents']:.1%}")


def _empty_home(work: Path) -> Home:
    shutil.rmtree(work / "lines", ignore_errors=True)
    return Home(work / "lines/history", work / "lines/scratch")
