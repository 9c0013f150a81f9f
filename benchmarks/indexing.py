"""The first index: its time, memory and size, and whether it holds what was planted and no secret."""

import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import orjson
import psutil
import re2
import zstandard

from benchmarks.bench import Home, median_of, milliseconds, report, report_ratio
from dejatui.index.library import Library
from dejatui.search.engine import search
from dejatui.search.query import parse


def parse_floor(home: Home, buffering: int = -1) -> float:
    def parse_every_line() -> float:
        start = time.perf_counter()
        for path in home.transcripts():
            with path.open("rb", buffering=buffering) as file:
                for line in file:
                    orjson.loads(line)
        return time.perf_counter() - start

    return median_of(3, parse_every_line)


def first_index(home: Home, programs: Path, label: str) -> None:
    floor = parse_floor(home)
    report(f"P at {label}, orjson parsing every line", milliseconds(floor))
    home.forget_indexes()
    seconds, memory, private = watched(home, [programs / "dejatui", "index"])
    report_ratio(f"First index of {label}", seconds, floor, "P", 8)
    report_ratio(
        "The same against a floor that reads a megabyte at a time", seconds, parse_floor(home, 1 << 20), "P'"
    )
    report("Its peak resident memory, all processes", f"{memory / 1e6:.0f} MB", "400 MB", memory <= 400e6)
    report("The same without mapped files", f"{private / 1e6:.0f} MB", "400 MB", private <= 400e6)
    share = size_of(home.ours) / sum(path.stat().st_size for path in home.transcripts())
    report("Our files, as a share of the source", f"{share:.1%}", "25%", share <= 0.25)


def watched(home: Home, command: list) -> tuple[float, int, int]:
    """Wall time, peak resident memory, and the peak of it that is not mapped files. Sampled at 20 Hz."""
    start, resident, private = time.perf_counter(), 0, 0
    process = subprocess.Popen(
        command, env=home.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    watcher = psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            usage = [one.memory_info() for one in (watcher, *watcher.children(recursive=True))]
            resident = max(resident, sum(one.rss for one in usage))
            private = max(private, sum(one.rss - getattr(one, "shared", 0) for one in usage))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, resident, private


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def check_truth(home: Home) -> None:
    home.enter()
    truth = home.truth
    missed = missed_needles(Library(), truth["needles"])
    total = len(truth["needles"])
    report(
        "Planted needles that are the first hit, in their tier",
        f"{total - len(missed):,} of {total:,}",
        "all",
        not missed,
    )
    kept = secrets_kept(home.ours, [secret["value"] for secret in truth["secrets"]])
    report("Planted secrets in our files", f"{len(kept)} of {len(truth['secrets'])}", "none", not kept)


def missed_needles(library: Library, needles: list[dict]) -> list[dict]:
    def is_first(needle: dict) -> bool:
        hits = search(library, parse(needle["query"]), 1).hits
        return bool(hits) and (hits[0].session.session_id, hits[0].tier) == (
            needle["session"],
            needle["tier"] or "exact",
        )

    return [needle for needle in needles if not is_first(needle)]


def secrets_kept(folder: Path, values: list[str]) -> set[bytes]:
    """Looks, in any case, through every file's bytes and every block unpacked."""
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 1 << 28
    pattern = re2.compile("|".join(re2.escape(value.lower()) for value in values).encode(), options)
    found = set()
    for path in folder.rglob("*"):
        if path.is_file():
            found.update(pattern.findall(path.read_bytes().lower()))
    with closing(sqlite3.connect(folder / "data/archive.db")) as db:
        for [block] in db.execute("SELECT data FROM blocks"):
            found.update(pattern.findall(zstandard.decompress(block).lower()))
    return found
