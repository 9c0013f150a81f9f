"""`fix` and `how` as whole processes."""

import random
import re
from collections import Counter
from pathlib import Path

from benchmarks.bench import Home
from benchmarks.make_history import ERRORS
from benchmarks.searching import time_against_floor

_RUNS = 31
_TRANSCRIPTS_SAMPLED = 60
_FRAME = '  File "/srv/app/main.py", line 9, in start\n    settings = load(path)\n'
_PURPOSES = ("run the tests", "lint", "build", "docker up", "check")


def measure(home: Home, programs: Path, seed: int) -> None:
    rng = random.Random(seed)
    sampled = rng.sample(home.transcripts(), min(_TRANSCRIPTS_SAMPLED, len(home.transcripts())))
    missing = [line for path in sampled for line in re.findall(ERRORS[0].format(w=r"\w+"), path.read_text())]
    errors = rng.choices(sorted(set(missing)), k=_RUNS)
    edits = Counter()
    for path, sessions in home.truth["edits"].items():
        edits[path.partition("/src/")[0]] += sum(sessions.values())
    busiest, middling = (edits.most_common()[place][0] for place in (0, len(edits) // 2))
    purposes = rng.choices(_PURPOSES, k=_RUNS)

    for name, what, arguments in (
        ("fix", "one line", [[error] for error in errors]),
        (
            "fix",
            "a traceback",
            [[f"Traceback (most recent call last):\n{_FRAME * 20}{one}"] for one in errors],
        ),
        ("fix", "the commonest error", [[ERRORS[-1].replace("3", str(number))] for number in range(_RUNS)]),
        ("fix", "an error never seen", [[error.replace("named '", "named 'un")] for error in errors]),
        ("how", "a middling project", [[words, "--project", middling] for words in purposes]),
        ("how", "the busiest project", [[words, "--project", busiest] for words in purposes]),
        ("how", "all projects", [[words, "--all-projects"] for words in purposes]),
        ("how", "all projects, the commonest word", [[_PURPOSES[0], "--all-projects"]] * _RUNS),
    ):
        commands = [[name, "--json", *own] for own in arguments]
        time_against_floor(home, programs, f"`{name}` as a process: {what}", commands, 1.75)
