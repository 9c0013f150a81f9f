"""`ctx`, `share` and `handoff` as whole processes."""

import json
import random
import subprocess
from pathlib import Path

from benchmarks import queries
from benchmarks.bench import Home
from benchmarks.searching import time_against_floor

_RUNS = 21


def measure(home: Home, programs: Path, seed: int) -> None:
    listing = subprocess.check_output([programs / "dejatui", "last", "--all", "--json"], env=home.environment)
    sessions = sorted(json.loads(listing)["sessions"], key=lambda session: session["messages"])
    any_ids = [session["id"] for session in random.Random(seed).choices(sessions, k=_RUNS)]
    largest = sessions[-1]["id"]
    cases = {
        "`ctx` as a process: any session": [["ctx", one] for one in any_ids],
        "`ctx` as a process: the largest session": [["ctx", largest]] * _RUNS,
        "`share` as a process: the largest session": [["share", largest]] * _RUNS,
        "`handoff --print` as a process: the largest session": [["handoff", largest, "--print"]] * _RUNS,
    }
    for kind, texts in queries.by_kind(home, _RUNS, seed).items():
        cases[f"`ctx` as a process: {kind}"] = [["ctx", "--", text] for text in texts]
    for what, commands in cases.items():
        time_against_floor(home, programs, what, commands, 1.75 if commands[0][0] == "ctx" else None)
