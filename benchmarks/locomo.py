"""Ranking on LoCoMo: each dialog is indexed alone, and each question is searched as it stands."""

import json
import shutil
from pathlib import Path

from benchmarks.bench import Home, report
from dejatui.index.freshen import freshen
from dejatui.index.library import Library
from dejatui.search.engine import search
from dejatui.search.query import parse

TARGETS = {1: 0.71, 5: 0.92}


def measure(dialogs: Path, work: Path) -> None:
    ranks = [rank for dialog in json.loads(dialogs.read_text()) for rank in ranks_in(dialog, work / "locomo")]
    for depth, target in TARGETS.items():
        share = sum(rank < depth for rank in ranks) / len(ranks)
        report(
            f"LoCoMo, {len(ranks)} questions, right at {depth}",
            f"{share:.1%}",
            f"{target:.0%}",
            share >= target,
        )


def ranks_in(dialog: dict, folder: Path) -> list[int]:
    """For each question, how many hits come before the first right one."""
    shutil.rmtree(folder, ignore_errors=True)
    home = Home(folder / "home", folder / "scratch")
    project = home.history / ".claude/projects/-dialog"
    project.mkdir(parents=True)
    for session in dialog["sessions"]:
        head = {"type": "user", "cwd": "/dialog", "timestamp": session["time"]}
        lines = [
            json.dumps(head | {"message": {"role": "user", "content": turn}}) for turn in session["turns"]
        ]
        (project / f"{session['number']}.jsonl").write_text("\n".join(lines) + "\n")
    home.enter()
    library = Library()
    freshen(library, wait=True)
    depth, ranks = max(TARGETS), []
    for question in dialog["questions"]:
        found = [
            int(hit.session.session_id) for hit in search(library, parse(question["question"]), depth).hits
        ]
        ranks.append(
            next((rank for rank, number in enumerate(found) if number in question["sessions"]), depth)
        )
    return ranks
