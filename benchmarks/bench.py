"""What the measurements share: scratch homes, the installed program, and the table of results."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from benchmarks import make_history

PROJECT = Path(__file__).parents[1]
LARGE_SESSION_BYTES = 40_000_000


@dataclass(frozen=True)
class Home:
    """A history, and a folder for what programs make of it."""

    history: Path
    scratch: Path

    @property
    def ours(self) -> Path:
        return self.scratch / "dejatui"

    @property
    def environment(self) -> dict[str, str]:
        """Nothing of the caller's, so that no program can find a real store."""
        return {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "HOME": str(self.history),
            "DEJATUI_HOME": str(self.ours),
            "DEJA_INDEX_DIR": str(self.scratch / "deja"),
            "XDG_CACHE_HOME": str(self.scratch / "cache"),
        }

    @property
    def truth(self) -> dict:
        return json.loads((self.history / "truth.json").read_text())

    def transcripts(self) -> list[Path]:
        return sorted(
            path for agent in (".claude", ".codex") for path in (self.history / agent).rglob("*.jsonl")
        )

    def enter(self) -> None:
        """For measurements made in this process."""
        environment = self.environment
        os.environ.clear()
        os.environ.update(environment)

    def forget_indexes(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)

    def run(self, command: Sequence[str | Path], given: bytes = b"") -> float:
        """Its wall time in seconds."""
        start = time.perf_counter()
        subprocess.run(command, env=self.environment, input=given, capture_output=True, check=True)
        return time.perf_counter() - start


def generated_home(work: Path, megabytes: int, seed: int) -> Home:
    """Made once and kept. It has one session of 40 MB, named in `large_session` of its truth."""
    history = work / f"history-{megabytes}-{seed}"
    if not (history / "truth.json").exists():
        print(f"Generating {megabytes} MB of history...", file=sys.stderr)
        shutil.rmtree(history, ignore_errors=True)
        world = make_history.World(seed, projects=8 + megabytes // 40)
        size = make_history.write_session(
            world, history, LARGE_SESSION_BYTES, make_history.END - timedelta(days=9)
        )
        large = {"path": str(next(history.rglob("*.jsonl")).relative_to(history)), **world.needles[0]}
        truth = make_history.write_history(world, history, megabytes * 1_000_000 - size)
        (history / "truth.json").write_text(json.dumps(truth | {"large_session": large}))
    return Home(history, work / f"scratch-{megabytes}-{seed}")


def installed(work: Path) -> Path:
    """The `bin` folder of an ordinary install, since an editable one starts more slowly."""
    folder, copy = work / "venv", work / "source"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(PROJECT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", work.name))
    pip = [
        folder / "bin/python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        copy / "constraints.txt",
        copy,
    ]
    subprocess.run(pip, check=True, capture_output=True)
    return folder / "bin"


def median_of(runs: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(runs))


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds * 1000:,.0f} ms"


def report(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)


def report_ratio(what: str, seconds: float, floor: float, unit: str, target: float | None = None) -> None:
    ratio = seconds / floor
    measured = f"{milliseconds(seconds)}, {ratio:.2f} {unit}"
    report(what, measured, f"{target} {unit}" if target else "", ratio <= target if target else None)


def report_time(what: str, seconds: float, target: float) -> None:
    report(what, milliseconds(seconds), f"{target * 1000:.0f} ms", seconds <= target)
