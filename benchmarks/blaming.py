"""`blame`: its counts against the generated truth, and its speed as a whole process."""

from functools import partial
from pathlib import Path
from random import Random

from benchmarks.bench import Home, report
from benchmarks.searching import time_against_floor
from dejatui.blame.credits import timeline_of
from dejatui.blame.timeline import resolve
from dejatui.index.library import Library

_RUNS = 31


def measure(home: Home, programs: Path, seed: int) -> None:
    edits, against_floor = home.truth["edits"], partial(time_against_floor, home, programs)
    paths = Random(seed).choices(sorted(edits), k=_RUNS)
    against_floor("`blame` as a process: any file", [["blame", "--json", path] for path in paths], 1.75)
    most = max(edits, key=lambda path: sum(edits[path].values()))
    what = f"`blame` as a process: the most edited file, {sum(edits[most].values()):,} edits"
    against_floor(what, [["blame", "--json", most]] * _RUNS, 1.75)
    against_floor("The same with `--all`", [["blame", "--json", "--all", most]] * _RUNS, None)

    home.enter()
    right = len(edits) - len(miscounted(Library(), edits))
    report(
        "Files whose edits blame counts rightly", f"{right:,} of {len(edits):,}", "all", right == len(edits)
    )


def miscounted(library: Library, edits: dict[str, dict[str, int]]) -> list[str]:
    def counts(path: str) -> dict[str, int]:
        credits = timeline_of(library, resolve(library, path)).credits
        return {credit.session.session_id: credit.edits for credit in credits}

    return [path for path, expected in edits.items() if counts(path) != expected]
