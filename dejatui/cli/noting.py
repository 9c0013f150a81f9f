"""`notes` and `remember`. Only the parser of the action in use is built."""

import argparse
import os
from typing import Any

from dejatui.cli.arguments import Command, Options, Parser, parse, parse_with
from dejatui.config import home_path

ACTIONS = {
    "save": Command(
        "note_keeping", "save one fact", '"Run make gen after editing a .proto" --trigger protoc'
    ),
    "search": Command("note_reading", "find notes by words or by a command", '--command "git push -f"'),
    "load": Command("note_reading", "print the bundle for a session's start", '--context "flaky login test"'),
    "list": Command("note_reading", "list notes, the newest first", "--type decision"),
    "show": Command("note_reading", "print a note with its details", "4be1"),
    "stats": Command("note_reading", "count notes and their uses", "--all-projects"),
    "update": Command("note_keeping", "change a note's type, scope, triggers or links", "4be1 --type gotcha"),
    "applied": Command("note_keeping", "record that a note changed what was done", "4be1 --outcome success"),
    "archive": Command("note_keeping", "stop recalling a note", "4be1"),
    "unarchive": Command("note_keeping", "recall it again", "4be1"),
    "invalidate": Command("note_keeping", "mark a note as wrong", "4be1"),
    "reflect": Command("note_tending", "decay, promote, merge and archive", "--dry-run"),
    "export": Command("note_tending", "write the personal notes to a file", "--out notes.jsonl"),
    "restore": Command("note_tending", "merge an export in", "notes.jsonl"),
    "init": Command("note_sharing", "start the team's files in this repository", "--cursor"),
    "doctor": Command("note_sharing", "check the team's files", "--json"),
    "report": Command("note_sharing", "count what they hold, and suggest what to archive", "--json"),
    "share": Command("note_sharing", "move a note into .agents/MEMORY.md", "4be1"),
    "unshare": Command("note_sharing", "move it back", "4be1"),
}


def declare_notes(parser: Parser) -> None:
    listing = "".join(f"\n  {name:12}{action.summary}" for name, action in ACTIONS.items())
    parser.epilog = f"actions:{listing}\n\n{parser.epilog}"
    parser.add_argument(
        "action", nargs=argparse.PARSER, action=_Action, metavar="ACTION", help="each has its own --help"
    ).required = False


def run_notes(options: Options) -> None:
    if options.action is None:
        options = parse(["notes", "list", *["--json"] * options.json, *["--demo"] * options.demo])
    _run(options.action, options)


def declare_remember(parser: Parser) -> None:
    ACTIONS["save"].function("declare", "save")(parser)


def run_remember(options: Options) -> None:
    _run("save", options)


def _run(action: str, options: Options) -> None:
    # The demo must neither show nor edit the files of a real repository.
    options.folder = home_path() if options.demo else os.getcwd()
    ACTIONS[action].function("run", action)(options)


class _Action(argparse.Action):
    def __call__(self, parser: Parser, options: Options, values: Any, _: str | None = None) -> None:
        name, *words = values
        if name not in ACTIONS:
            parser.error(f"{name[:40]!r} is not one of: {', '.join(ACTIONS)}")
        options.action = name
        parse_with(ACTIONS[name].parser(f"{parser.prog} {name}"), words, options)
