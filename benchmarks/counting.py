"""`stats` as a whole process."""

import statistics
from pathlib import Path

from benchmarks.bench import Home, report_time
from benchmarks.searching import time_against_floor

_RUNS = 15
_TARGET_SECONDS = 0.3


def measure(home: Home, programs: Path, seed: int) -> None:
    time_against_floor(home, programs, "`stats` against the floor", [["stats"]] * _RUNS, None)
    for flags in ([], ["--json"], ["--since", "1y"], ["--redaction"], ["--card", "-"], ["--html", "-"]):
        seconds = statistics.median(home.run([programs / "dejatui", "stats", *flags]) for _ in range(_RUNS))
        report_time(f"`{' '.join(['stats', *flags])}` as a process", seconds, _TARGET_SECONDS)
    time_against_floor(
        home, programs, "`stats --all`, which reads every failure", [["stats", "--all"]] * 3, None
    )
