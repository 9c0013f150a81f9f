"""Histories of other shapes: one large SQLite store, and very many small sessions."""

import json
import shutil
import statistics
import subprocess
import uuid
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from benchmarks import make_history, make_opencode, terminal
from benchmarks.bench import Home, median_of, milliseconds, report
from benchmarks.indexing import watched

DATABASE_MB = 500
SMALL_SESSIONS = 50_000


def large_database(work: Path, programs: Path, seed: int) -> None:
    home = _empty_home(work, "database")
    sessions = make_opencode.write_store(home.history, DATABASE_MB, seed)
    label = f"opencode, {DATABASE_MB} MB in {len(sessions):,} sessions"
    _measure(
        home, programs, label, lambda run, text: make_opencode.add_message(home.history, sessions[run], text)
    )


def write_small_sessions(home: Home, seed: int) -> list[Path]:
    world, paths = make_history.World(seed, projects=200), []
    for number in range(SMALL_SESSIONS):
        project, session = world.rng.choice(world.projects), str(uuid.UUID(int=world.rng.getrandbits(128)))
        when = (make_history.END - timedelta(minutes=10 * number)).isoformat()
        records = [
            record
            for kind in ("user", "say")
            for record in make_history.claude_records(
                world, project, session, when, kind, {"text": world.prose(project, 3)}
            )
        ]
        paths.append(
            home.history / ".claude/projects" / project["cwd"].replace("/", "-") / f"{session}.jsonl"
        )
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_text("".join(json.dumps(record) + "\n" for record in records))
    return paths


def many_sessions(work: Path, programs: Path, seed: int) -> None:
    home = _empty_home(work, "many")
    paths = write_small_sessions(home, seed)

    def append(run: int, text: str) -> None:
        with paths[run].open("a") as file:
            print(json.dumps({"type": "user", "message": {"role": "user", "content": text}}), file=file)

    label = f"{SMALL_SESSIONS:,} small sessions"
    _measure(home, programs, label, append)
    terminal.measure_live(home, programs, label)


def _empty_home(work: Path, name: str) -> Home:
    shutil.rmtree(work / name, ignore_errors=True)
    return Home(work / name / "history", work / name / "scratch")


def _measure(home: Home, programs: Path, label: str, add_message: Callable[[int, str], None]) -> None:
    dejatui = programs / "dejatui"
    seconds, memory, _ = watched(home, [dejatui, "index"])
    report(f"{label}: first index", f"{milliseconds(seconds)}, {memory / 1e6:.0f} MB")
    unchanged = median_of(7, lambda: home.run([dejatui, "search", "connection"]))
    report(f"{label}: `search`, nothing changed", milliseconds(unchanged))
    times = []
    for run in range(7):
        add_message(run, f"added{run}word")
        times.append(home.run([dejatui, "search", f"added{run}word"]))
    found = subprocess.check_output([dejatui, "search", "--json", "added6word"], env=home.environment)
    assert json.loads(found)["hits"][0]["tier"] == "exact", "the added message was not indexed"
    report(f"{label}: `search`, one session changed", milliseconds(statistics.median(times)))
