"""`sync`."""

from functools import partial
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.indexing import update_index
from dejatui.cli.output import print_json, tell
from dejatui.errors import UsageError
from dejatui.text.labels import counted, home_label
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.sync.receiving import Received, Refresh

_PATTERNS_NOTE = (
    "Secrets that dejatui recognises are masked, but patterns can miss some. Keep the folder private."
)
_FLAGS = {"export": ("full",), "import": (), "ssh": ("full", "pull", "both"), "serve": ()}


def declare_sync(parser: Parser) -> None:
    parser.add_argument(
        "action",
        choices=_FLAGS,
        metavar="{export,import,ssh}",
        help="write batches to DIR, take in those in DIR, or send sessions and notes to HOST",
    )
    parser.add_argument("target", metavar="DIR|HOST", help="the folder, or [user@]host")
    parser.add_argument("--full", action="store_true", help="everything, and not only what is new")
    direction = parser.add_mutually_exclusive_group()
    direction.add_argument("--pull", action="store_true", help="with ssh: fetch the host's sessions instead")
    direction.add_argument("--both", action="store_true", help="with ssh: send and fetch")


def run_sync(options: Options) -> None:
    action = options.action
    for flag in ("full", "pull", "both"):
        if getattr(options, flag) and flag not in _FLAGS[action]:
            raise UsageError(f"`sync {action}` does not take --{flag}.")
    if options.demo and action in ("ssh", "serve"):
        raise UsageError("The demo's made-up sessions are not sent to another machine.")

    from dejatui.index.library import Library

    library = Library()
    run = {"export": _export, "import": _import, "ssh": _ssh, "serve": _serve}[action]
    run(library, partial(_refresh, library, set()), options)


def _refresh(library: "Library", told: set[str], **how: Any) -> None:
    notes = update_index(library, wait=True, **how).notes
    tell(note for note in notes if note not in told)
    told.update(notes)


def _export(library: "Library", refresh: "Refresh", options: Options) -> None:
    from dejatui.sync.folder import export_to

    sent, names = export_to(library, options.target, refresh, full=options.full)
    if options.json:
        print_json({**sent._asdict(), "batches": names})
    elif names:
        batches = f"{len(names):,} {'batch' if len(names) == 1 else 'batches'}"
        print(f"Exported {_amount(*sent) or 'no sessions'} to {home_label(options.target)}, in {batches}.")
    else:
        print("Nothing new to export.")
    tell([_PATTERNS_NOTE] * bool(names))


def _import(library: "Library", refresh: "Refresh", options: Options) -> None:
    from dataclasses import asdict

    from dejatui.sync.folder import import_from

    received = import_from(library, options.target, refresh)
    if options.json:
        print_json(asdict(received))
    elif amount := _amount(received.sessions, received.messages, received.notes):
        print(f"Imported {amount}.")
    else:
        print("Nothing new to import.")
    tell(_remarks(received, "here"))
    if received.refused:
        raise SystemExit(1)


def _ssh(library: "Library", refresh: "Refresh", options: Options) -> None:
    from dataclasses import asdict

    from dejatui.sync.ssh import sync_with

    host, accounts = options.target, {}
    ways = {"push": not options.pull, "pull": options.pull or options.both}
    for pushed, received in sync_with(library, host, refresh, full=options.full, **ways):
        accounts["sent" if pushed else "received"] = received
        amount = _amount(received.sessions, received.messages, received.notes) or "nothing new"
        if not options.json:
            print(f"Sent {amount} to {host}." if pushed else f"Received {amount} from {host}.", flush=True)
        tell(_remarks(received, f"on {host}" if pushed else "here"))
    if options.json:
        print_json({"sent": None, "received": None} | {way: asdict(one) for way, one in accounts.items()})
    if any(received.refused for received in accounts.values()):
        raise SystemExit(1)


def _serve(library: "Library", refresh: "Refresh", _: Options) -> None:
    from dejatui.sync.ssh import serve

    serve(library, refresh)


def _amount(sessions: int, messages: int, notes: int) -> str:
    history = [counted(sessions, "session"), counted(messages, "message")] * bool(sessions)
    return ", ".join(history + [counted(notes, "note")] * bool(notes))


def _remarks(received: "Received", where: str) -> list[str]:
    counts = {
        f"Skipped, as forgotten or excluded {where}": received.withheld,
        f"Skipped, as the agent's own transcript was read {where}": received.local,
        "Waiting for a batch that is missing or incomplete": received.waiting,
        "Restored as forgotten": received.tombstones,
    }
    lines = [
        *(f"{label}: {counted(count, 'session')}." for label, count in counts.items() if count),
        *[f"Skipped, as forgotten or excluded {where}: {counted(received.notes_withheld, 'note')}."]
        * bool(received.notes_withheld),
        *(
            f"{name} is incomplete, and may still be on its way. It is left for next time."
            for name in received.cut_short
        ),
        *(f"dejatui: {reason}." for reason in received.refused),
    ]
    return list(map(one_line, lines))
