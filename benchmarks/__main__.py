"""Measure speed on generated history, and ranking on LoCoMo. Prints a Markdown table."""

import argparse
from pathlib import Path

from benchmarks import (
    bench,
    blaming,
    blaming_lines,
    briefs,
    context,
    counting,
    indexing,
    locomo,
    meaning,
    notes,
    peers,
    recalling,
    remedies,
    searching,
    shapes,
    sweep,
    syncing,
    terminal,
)

COMMAND_PARTS = {
    "commands": searching.as_processes,
    "blame": blaming.measure,
    "fix": remedies.measure,
    "recall": recalling.measure,
    "meaning": meaning.measure,
    "ctx": briefs.measure,
    "stats": counting.measure,
    "sync": syncing.measure,
    "notes": notes.measure,
}
WITH_OWN_HISTORY = ("lines", "context", "large", "database", "many", "sweep")
PARTS = ("index", "truth", *COMMAND_PARTS, "typing", "terminal", "forget", "peers", *WITH_OWN_HISTORY)


def main() -> None:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("--mb", type=int, default=1000, help="size of the history (default 1000)")
    parser.add_argument("--large-mb", type=int, default=3300, help="size for the part `large` (default 3300)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument(
        "--shapes", nargs="*", choices=sweep.SHAPES, default=sweep.QUICK_SHAPES, help="for the part `sweep`"
    )
    parser.add_argument("--locomo", type=Path, metavar="DIALOGS.json", help="also measure ranking on these")
    parser.add_argument(
        "--work", type=Path, default=bench.PROJECT / ".bench", help="where histories are kept"
    )
    options = parser.parse_args()
    work, parts, seed = options.work.resolve(), options.only, options.seed
    work.mkdir(parents=True, exist_ok=True)

    # Before any measurement replaces this process's environment, which pip may need.
    programs = bench.installed(work) if parts else work
    print("| What | Measured | Target | |\n|---|---|---|---|")
    if set(parts) - set(WITH_OWN_HISTORY):
        home, label = bench.generated_home(work, options.mb, seed), f"{options.mb / 1000:g} GB"
        if "index" in parts:
            indexing.first_index(home, programs, label)
        home.run([programs / "dejatui", "index"])
        if "truth" in parts:
            indexing.check_truth(home)
        for part, measure in COMMAND_PARTS.items():
            if part in parts:
                measure(home, programs, seed)
        if "typing" in parts:
            searching.as_typed(home, label, seed, slowest_target=0.04)
        if "terminal" in parts:
            terminal.measure(home, programs, seed)
            terminal.measure_live(home, programs, label)
        if "forget" in parts:
            terminal.measure_forget(home, programs)
        if "peers" in parts:
            peers.measure(home, seed)
    if "lines" in parts:
        blaming_lines.measure(work, programs, seed)
    if "context" in parts:
        context.measure(work, seed)
    if "large" in parts:
        home, label = bench.generated_home(work, options.large_mb, seed), f"{options.large_mb / 1000:g} GB"
        indexing.first_index(home, programs, label)
        searching.as_typed(home, label, seed, slowest_target=0.06)
    if "database" in parts:
        shapes.large_database(work, programs, seed)
    if "many" in parts:
        shapes.many_sessions(work, programs, seed)
    if "sweep" in parts:
        sweep.measure(work, programs, seed, options.shapes)
    if options.locomo:
        locomo.measure(options.locomo, work)


if __name__ == "__main__":
    main()
