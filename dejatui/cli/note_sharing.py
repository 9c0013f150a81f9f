"""`notes init`, `doctor`, `report`, `share` and `unshare`."""

import sys
from collections import Counter

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.note_input import declare_id, opened_notebook
from dejatui.cli.note_output import note_json, print_changed, print_tally, step_json
from dejatui.cli.output import Ink, print_json, tell
from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.notes.checkup import MOST_LINES, check_team_files
from dejatui.notes.notebook import Notebook
from dejatui.notes.places import MEMORY, place_of
from dejatui.notes.reflection import personal_steps, team_steps
from dejatui.notes.scaffold import ROUTERS, scaffold
from dejatui.notes.sharing import share_note, unshare_note
from dejatui.notes.tally import tally_of
from dejatui.text.labels import counted, first_line, home_label


def declare_init(parser: Parser) -> None:
    for name, (path, _) in ROUTERS.items():
        parser.add_argument(f"--{name}", action="store_true", help=f"also make {path}")


def declare_doctor(parser: Parser) -> None:
    """It takes no options of its own."""


declare_report = declare_doctor


declare_unshare = declare_id


def declare_share(parser: Parser) -> None:
    declare_id(parser)
    parser.add_argument("--category", metavar="NAME", help="its heading, instead of the one for its type")


def run_init(options: Options) -> None:
    checkout = place_of(options.folder).checkout
    files = scaffold(checkout, [name for name in ROUTERS if getattr(options, name)])
    made = [name for name, created in files.items() if created]
    if options.json:
        print_json({"root": checkout, "created": made, "kept": [name for name in files if name not in made]})
    else:
        print(*(f"{'created' if name in made else 'kept':8} {name}" for name in files), sep="\n", flush=True)
        tell([f"In {home_label(checkout)}. Commit them to share them."] * bool(made))
    tell(check_team_files(Notebook(Library(), checkout)).notices)


def run_doctor(options: Options) -> None:
    lines, problems, notices, _ = check_team_files(Notebook(Library(), options.folder))
    if options.json:
        found = [problem._asdict() for problem in problems]
        print_json({"ok": not problems, "problems": found, "notices": notices, "lines": lines})
    else:
        for path, line, _, message in problems:
            print(f"{path}{f':{line}' if line else ''}: {message}.")
        if not problems:
            print(f"No problems in {counted(len(lines), 'file')}.", flush=True)
        tell(notices)
    if problems:
        raise DejatuiError(f"{counted(len(problems), 'problem')} in the team's files.")


def run_report(options: Options) -> None:
    notebook = opened_notebook(options)
    checkup, notes = check_team_files(notebook), notebook.notes(notebook.here._replace(retired=True))
    steps = [*team_steps(notebook), *personal_steps(notebook, notebook.here)]
    spent = [step for step in steps if step.action in ("merged", "archived")]
    counts = tally_of(notes)._asdict() | {
        "categories": dict(Counter(note.topic or "uncategorised" for note in notes if note.shared)),
        "tasks": checkup.tasks,
        "specs": len(checkup.lines.keys() - MOST_LINES.keys()),
        "lines": {name: count for name, count in checkup.lines.items() if name in MOST_LINES},
        "problems": len(checkup.problems),
    }
    if options.json:
        print_json(counts | {"suggested": list(map(step_json, spent))})
        return
    print_tally(options, counts)
    ink = Ink()
    print("\nWorth archiving:" if spent else "\nNothing needs archiving.")
    for _, _, note in spent:
        reason = f"repeats {note.merged_into}" if note.merged_into else "faded"
        print(f"{ink.dim(note.id)}  {first_line(note.text, 100)}  ({'team, ' * note.shared}{reason})")
    if spent:
        apply = " --apply" * any(step.after.shared for step in spent)
        sys.stdout.flush()
        tell([f"`dejatui notes reflect{apply}` archives these."])


def run_share(options: Options) -> None:
    note, line = share_note(Library(), options.folder, options.id, options.category)
    if options.json:
        print_json({"notes": [note_json(note)], "path": MEMORY, "line": line})
    else:
        print(line, flush=True)
        tell([f"It is in {MEMORY}. Commit that to share it."])


def run_unshare(options: Options) -> None:
    print_changed(options, unshare_note(Library(), options.folder, options.id), ["It is personal again."])
