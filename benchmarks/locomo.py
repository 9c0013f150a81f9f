"""Ranking on LoCoMo: each dialog is indexed alone, and each question is searched as it stands."""

import json
import shutil
from pathlib import Path

from benchmarks.bench import Home, report
from benchmarks.meaning import embed_all, model_folder
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.search.engine import search
from dejatui.search.query import parse

TARGETS = {1: 0.71, 5: 0.92}
LIFTS = {1: 0.02, 5: 0.01}


def measure(dialogs: Path, work: Path) -> None:
    model = model_folder(work)
    by_words, by_meaning = [], []
    for dialog in json.loads(dialogs.read_text()):
        library = indexed(dialog, work / "locomo")
        by_words.append(ranks_in(dialog, library))
        if model:
            embed_all(library, model)
            by_meaning.append(ranks_in(dialog, library))
    for depth, target in TARGETS.items():
        share = share_right(by_words, depth)
        name = f"LoCoMo, {sum(map(len, by_words))} questions, right at {depth}"
        report(name, f"{share:.1%}", f"{target:.0%}", share >= target)
    if not model:
        return
    # The semantic tier's weights were chosen on the first dialog.
    for name, part in (("all dialogs", slice(None)), ("held-out dialogs", slice(1, None))):
        for depth, target in LIFTS.items() if by_words[part] else ():
            before, after = share_right(by_words[part], depth), share_right(by_meaning[part], depth)
            report(
                f"LoCoMo with embeddings, {name}, right at {depth}",
                f"{after:.1%}, {(after - before) * 100:+.1f} points on {before:.1%}",
                f"{target * 100:+.0f}",
                after - before >= target,
            )


def share_right(ranks: list[list[int]], depth: int) -> float:
    return sum(rank < depth for own in ranks for rank in own) / sum(map(len, ranks))


def indexed(dialog: dict, folder: Path) -> Library:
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
    return library


def ranks_in(dialog: dict, library: Library) -> list[int]:
    """For each question, how many hits come before the first right one."""
    depth, ranks = max(TARGETS), []
    for question in dialog["questions"]:
        text = question["question"]
        found = [
            int(hit.session.session_id) for hit in search(library, parse(text), depth, meaning=text).hits
        ]
        ranks.append(
            next((rank for rank, number in enumerate(found) if number in question["sessions"]), depth)
        )
    return ranks
