"""`notes reflect`, `export` and `restore`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.note_input import opened_notebook
from dejatui.cli.note_output import note_json, step_json
from dejatui.cli.output import Ink, iso_time, print_json, tell
from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.notes.backup import export_notes, restore_notes
from dejatui.notes.places import MEMORY
from dejatui.notes.recall import note_line
from dejatui.notes.reflection import ACTIONS, Step, past_sweeps, reflect, undo_reflection
from dejatui.notes.scaffold import template
from dejatui.text.framing import framed
from dejatui.text.labels import counted, first_line, minute_label
from dejatui.text.sanitise import sanitise

_MOST_REVIEWED = 200


def declare_reflect(parser: Parser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show what would happen, and change nothing")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--apply", action="store_true", help=f"also strike entries out of {MEMORY}")
    instead.add_argument("--undo", action="store_true", help="take the last sweep back")
    instead.add_argument("--log", action="store_true", help="list past sweeps")
    instead.add_argument(
        "--prompt", action="store_true", help="print the notes for an agent to check against the code"
    )


def declare_export(parser: Parser) -> None:
    parser.add_argument("--out", required=True, metavar="FILE", help="a new file, or an earlier export")
    parser.add_argument("--force", action="store_true", help="replace any other file of that name")


def declare_restore(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="what `notes export` wrote")


def run_reflect(options: Options) -> None:
    if options.log:
        return _print_log(options)
    if options.prompt:
        return _print_prompt(options)
    if options.undo:
        outcome = undo_reflection(Library(), dry_run=options.dry_run)
    else:
        outcome = reflect(Library(), options.folder, dry_run=options.dry_run, apply=options.apply)
    counts = Counter(step.action for step in outcome.steps)
    if options.json:
        return print_json(
            {
                "dry_run": options.dry_run,
                "undo": options.undo,
                "sweep": outcome.sweep,
                **{action: counts[action] for action in ACTIONS},
                "changes": list(map(step_json, outcome.steps)),
                "suggested": list(map(step_json, outcome.suggested)),
                "changed_since": outcome.changed_since,
            }
        )
    _print_steps([step for step in outcome.steps if step.action != "decayed"])
    verbs = ("Would undo", "Undid") if options.undo else ("Would sweep", "Swept")
    print(f"{verbs[not options.dry_run]}: {_summary(counts)}.", flush=True)
    if outcome.suggested:
        tell([f"--apply would also strike {len(outcome.suggested):,} out of {MEMORY}: see `notes report`."])
    if outcome.changed_since:
        tell([f"Later changes to {counted(outcome.changed_since, 'note')} are kept."])
    if outcome.steps and not (options.dry_run or options.undo):
        tell(["`dejatui notes reflect --undo` takes this back."])
    return None


def run_export(options: Options) -> None:
    if not options.out:
        raise UsageError("--out takes the name of a file.")
    notes = export_notes(Library(), options.out, force=options.force)
    if options.json:
        print_json({"path": os.path.abspath(options.out), "exported": notes})
    else:
        print(f"Wrote {counted(notes, 'note')} to {sanitise(options.out)}, and read them back.", flush=True)
        tell(["Recognised secrets are masked, but patterns can miss things. Read it before you share it."])


def run_restore(options: Options) -> None:
    merged = restore_notes(Library(), options.file)
    if merged.deleted:
        from dejatui.cli.indexing import updated_library

        updated_library(wait=True)
    if options.json:
        print_json(merged._asdict())
        return
    counts = (f"{number:,} {name}" for name, number in merged._asdict().items() if number or name == "added")
    print(", ".join(counts), flush=True)
    if merged.withheld:
        tell(["Withheld notes were deleted here, or belong to an excluded project or a forgotten session."])


def _print_steps(steps: Sequence[Step]) -> None:
    ink = Ink()
    for action, _, note in steps:
        marks = ", ".join(
            filter(None, ("team" * note.shared, note.merged_into and f"into {note.merged_into}"))
        )
        print(
            f"{action:9} {ink.dim(note.id)}  {first_line(note.text, 100)}{marks and ink.dim(f'  ({marks})')}"
        )


def _summary(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[one]:,} {one}" for one in ACTIONS if counts.get(one)) or "no change"


def _print_log(options: Options) -> None:
    sweeps = past_sweeps(Library())
    if options.json:
        rows = [
            {"sweep": number, "time": iso_time(time), "undone": iso_time(undone), "counts": counts}
            for number, time, undone, counts in sweeps
        ]
        print_json({"sweeps": rows})
        return
    for number, time, undone, counts in sweeps:
        print(f"{number:3}  {minute_label(time)}  {_summary(counts)}{'  (undone)' * bool(undone)}")
    if not sweeps:
        tell(["There has been no sweep yet."])


def _print_prompt(options: Options) -> None:
    notebook = opened_notebook(options)
    notes = sorted(notebook.notes(notebook.here), key=lambda note: note.fades)
    chosen = notes[:_MOST_REVIEWED]
    listing = framed("\n".join(f"- {note_line(note)}" for note in chosen))
    prompt = f"{template('review.md')}\n{listing}" if notes else ""
    if options.json:
        print_json({"prompt": prompt, "notes": list(map(note_json, chosen))})
    elif prompt:
        print(prompt, flush=True)
    if not notes:
        tell(["There are no notes here."])
    elif len(notes) > len(chosen):
        tell([f"These are the {len(chosen)} weakest of {len(notes):,}."])
