"""`notes save`, `update`, `applied`, `archive`, `unarchive` and `invalidate`."""

import re
import sys

from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.note_input import declare_id, declare_sides
from dejatui.cli.note_output import print_changed
from dejatui.errors import UsageError
from dejatui.index.library import Library
from dejatui.index.notes.note import LONGEST_TEXT, OUTCOMES, TYPES
from dejatui.index.tombstones import session_key
from dejatui.notes.lifecycle import record_applied, set_state, update_note
from dejatui.notes.notebook import Notebook
from dejatui.notes.places import MEMORY
from dejatui.notes.saving import LONGEST_INPUT, USUAL_TYPE, save_note
from dejatui.text.versions import MARKER_PATTERN

_OUTCOME_NAMES = {"worked": "success", "helped": "success", "failed": "failure"}


def declare_save(parser: Parser) -> None:
    parser.add_argument(
        "query",
        nargs="*",
        default=[],
        metavar="TEXT",
        help=f"up to {LONGEST_TEXT:,} characters; - reads stdin",
    )
    parser.add_argument("--file", metavar="F", help="read the text from a file")
    parser.add_argument("--type", type=str.lower, choices=TYPES, help=f"default {USUAL_TYPE}")
    parser.add_argument("--global", dest="everywhere", action="store_true", help="for every project")
    _declare_links(parser)
    parser.add_argument("--session", metavar="ID", help="the session that it was learned in")
    parser.add_argument("--message", type=count, metavar="N", help="and the message, counted from 0")
    declare_sides(parser, "the default", f"write it into {MEMORY}")


def declare_update(parser: Parser) -> None:
    _declare_note(parser)
    parser.add_argument("--type", type=str.lower, choices=TYPES)
    scope = parser.add_mutually_exclusive_group()
    for flag, value, says in (
        ("--global", True, "every project"),
        ("--here", False, "the project you are in"),
    ):
        scope.add_argument(flag, dest="everywhere", action="store_const", const=value, help=f"for {says}")
    _declare_links(parser)
    parser.add_argument("--untrigger", action="append", default=[], metavar="PHRASE", help="drop a trigger")
    parser.add_argument("--unrelate", action="append", default=[], metavar="ID", help="drop a link")


def declare_applied(parser: Parser) -> None:
    declare_id(parser)
    parser.add_argument(
        "--outcome",
        type=lambda name: _OUTCOME_NAMES.get(name.lower(), name.lower()),
        choices=OUTCOMES,
        default=OUTCOMES[0],
        help=f"default {OUTCOMES[0]}",
    )
    parser.add_argument("--remark", default="", metavar="TEXT", help="what happened, in a line")


def _declare_note(parser: Parser) -> None:
    declare_id(parser)
    declare_sides(parser, "the default", f"edit its line in {MEMORY}")


declare_archive = declare_unarchive = declare_invalidate = _declare_note


def run_save(options: Options) -> None:
    text, library = _text(options), Library()
    if options.message is not None and options.session is None:
        raise UsageError("--message needs --session.")
    key = ""
    if options.session is not None:
        from dejatui.cli.indexing import updated_library

        session = updated_library()[0].catalog.find(options.session)
        if (options.message or 0) >= session.messages:
            raise UsageError(f"That session has the messages 0 to {session.messages - 1}.")
        key = session_key(session.harness, session.session_id)
    note, created = save_note(
        library,
        options.folder,
        text,
        type=options.type,
        everywhere=options.everywhere,
        triggers=options.trigger,
        related=options.relate,
        source=(key, options.message),
        team=options.team,
    )
    told = ["Saved." if created else "That was saved before, and is now stronger."]
    if len(re.findall(MARKER_PATTERN, note.text)) > len(re.findall(MARKER_PATTERN, text)):
        told.append("A secret in it was masked.")
    if options.team:
        told.append(f"Commit {MEMORY} to share it.")
    print_changed(options, note, [" ".join(told)], created=created)


def run_update(options: Options) -> None:
    links = {
        "triggers": options.trigger,
        "related": options.relate,
        "drop_triggers": options.untrigger,
        "drop_related": options.unrelate,
    }
    library = Library()
    if not (options.type or any(links.values())) and options.everywhere is None:
        Notebook(library, options.folder).find(options.id)
        raise UsageError("Say what to change. See `dejatui notes update --help`.")
    note = update_note(
        library,
        options.folder,
        options.id,
        type=options.type,
        everywhere=options.everywhere,
        team=options.team,
        **links,
    )
    print_changed(options, note, ["Updated."])


def run_applied(options: Options) -> None:
    note = record_applied(Library(), options.folder, options.id, options.outcome, options.remark)
    print_changed(options, note, [f"Recorded: {options.outcome}."])


def run_archive(options: Options) -> None:
    _set_state(options, "archived", "Archived. `dejatui notes unarchive` brings it back.")


def run_unarchive(options: Options) -> None:
    _set_state(options, "active", "It will be recalled again.")


def run_invalidate(options: Options) -> None:
    _set_state(options, "invalidated", "Marked as wrong. `dejatui notes unarchive` takes that back.")


def _set_state(options: Options, state: str, told: str) -> None:
    print_changed(options, set_state(Library(), options.folder, options.id, state, team=options.team), [told])


def _declare_links(parser: Parser) -> None:
    parser.add_argument(
        "--trigger",
        action="append",
        default=[],
        metavar="PHRASE",
        help="offer it before a command that holds this",
    )
    parser.add_argument("--relate", action="append", default=[], metavar="ID", help="link it to another note")


def _text(options: Options) -> str:
    path = "-" if options.query == ["-"] else options.file
    if (options.file is None) == (not options.query):
        raise UsageError("Give the note's text, or --file F, or - to read standard input: one of the three.")
    if path is None:
        return " ".join(options.query)
    try:
        with open(
            sys.stdin.fileno() if path == "-" else path, encoding="utf-8-sig", closefd=path != "-"
        ) as file:
            text = file.read(LONGEST_INPUT + 1)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{'Standard input' if path == '-' else path} is not UTF-8 text. Save it as UTF-8.")
    return text
