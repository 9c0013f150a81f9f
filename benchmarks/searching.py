"""Search: as a whole process, after an append, and in process key by key."""

import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks import queries
from benchmarks.bench import Home, milliseconds, percentile, report, report_ratio, report_time
from dejatui.index.library import Library
from dejatui.search.engine import search
from dejatui.search.query import parse

FLOOR = "import argparse, sqlite3, orjson, tantivy, zstandard"
RUNS = 31


def time_against_floor(
    home: Home,
    programs: Path,
    what: str,
    commands: list[list[str]],
    target: float | None,
    before=lambda _: None,
) -> float:
    """Each run follows one of the floor, so that both see the same machine. Returns the floor's median."""
    floors, times = [], []
    for command in commands:
        before(command)
        floors.append(home.run([programs / "python", "-c", FLOOR]))
        times.append(home.run([programs / "dejatui", *command]))
    report_ratio(what, statistics.median(times), statistics.median(floors), "S", target)
    return statistics.median(floors)


def as_processes(home: Home, programs: Path, seed: int) -> None:
    dejatui, against_floor = programs / "dejatui", partial(time_against_floor, home, programs)
    start = against_floor("`last` as a process", [["last"]] * RUNS, 1.75)
    report("S, Python's start and five imports", milliseconds(start))
    for kind, texts in queries.by_kind(home, RUNS, seed).items():
        against_floor(f"`search` as a process: {kind}", [["search", "--json", text] for text in texts], 1.75)

    large = home.history / home.truth["large_session"]["path"]
    size = large.stat().st_size

    def append(command: list[str]) -> None:
        queries.append_prompt(large, f"and now try {command[1]}")

    try:
        commands = [["search", f"appended{number}word"] for number in range(RUNS)]
        against_floor("`search` after a line was added to a 40 MB session", commands, 3, append)
    finally:
        os.truncate(large, size)
        home.run([dejatui, "index"])


def as_typed(home: Home, label: str, seed: int, slowest_target: float) -> None:
    home.enter()
    library, timed = Library(), []
    kinds = queries.by_kind(home, 12, seed)
    # Until its last key, every question is one without its mark.
    del kinds["question without its mark"]
    for text in (text for texts in kinds.values() for text in texts):
        # Nothing looked up for one query may help the next.
        library.refresh()
        library.terms_are_current()
        for typed in (text[:end] for end in range(1, len(text) + 1) if text[end - 1] != " "):
            start = time.perf_counter()
            search(library, parse(typed), 20)
            timed.append((time.perf_counter() - start, typed))
    times = [seconds for seconds, _ in timed]
    what = f"Search in process at {label}, {len(times):,} keys"
    report_time(f"{what}: median", statistics.median(times), 0.012)
    report_time(f"{what}: 95th percentile", percentile(times, 0.95), slowest_target)
    for seconds, typed in sorted(timed, reverse=True)[:3]:
        print(f"slowest: {milliseconds(seconds)} for {typed!r}", file=sys.stderr)
