"""`embed`."""

import os
import sys
import time
from typing import TYPE_CHECKING

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.confirming import confirm, declare_confirmation
from dejatui.cli.indexing import updated_library
from dejatui.cli.output import print_json, tell
from dejatui.errors import UsageError
from dejatui.text.labels import counted, size_label

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.semantic.filling import Filled
    from dejatui.semantic.switching import Status

_REDRAW_SECONDS, _LOG_SECONDS = 0.2, 10


def declare_embed(parser: Parser) -> None:
    parser.add_argument("--url", help="an Ollama or OpenAI-compatible endpoint (default: DEJA_EMBED_URL)")
    parser.add_argument(
        "--model",
        metavar="M",
        help="the endpoint's model, or else an ONNX model's folder or Hugging Face name",
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--status", action="store_true", help="say how much is embedded, and by what")
    instead.add_argument("--off", action="store_true", help="turn it off and delete the vectors")
    declare_confirmation(parser)


def run_embed(options: Options) -> None:
    from dejatui.index.library import Library, semantic_veto

    if (options.status or options.off) and (options.url or options.model):
        raise UsageError("--url and --model do not go with --status or --off.")
    if options.off:
        _turn_off(options, Library())
        return
    veto = semantic_veto()
    if veto and not options.status:
        raise UsageError(f"{veto} turns search by meaning off. Unset it to embed.")
    library, _ = updated_library(wait=not (options.status or options.dry_run))

    from dejatui.semantic.choice import load_choice
    from dejatui.semantic.switching import status_of

    if options.status:
        tell([f"{veto} turns it off here."] * bool(veto))
        _report(options, status_of(library, load_choice(library.folders)))
    else:
        _embed(options, library)


def _embed(options: Options, library: "Library") -> None:
    from dejatui.semantic.filling import fill
    from dejatui.semantic.switching import plan_for, status_of, turn_on

    plan = plan_for(library.folders, options.url, options.model)
    if options.dry_run or plan.needs_consent:
        waiting = status_of(library, plan.earlier if plan.resumes else None).waiting
        _announce(options, f"Would embed {counted(waiting, 'session')} with {plan.source.label}.")
        if plan.source.is_remote:
            warning = (
                "That is not this machine. It gets their prompts and replies, and from then on your queries"
            )
            tell([f"{warning}{', unencrypted' * plan.source.url.startswith('http:')}."])
            tell(["Secrets are masked first, but patterns can miss some."])
        if options.dry_run:
            if options.json:
                _report(options, status_of(library, plan.earlier)._replace(waiting=waiting))
            return
        confirm(options, "Send them?")
    choice = turn_on(library, plan, lambda line: tell([line]))
    meter = _Meter()
    try:
        embedded = fill(
            library, choice, meter.show, lambda: tell(["Waiting for another process that embeds."])
        )
    except BaseException:
        meter.clear()
        tell(["What is embedded so far is kept, and `dejatui embed` goes on from there."])
        raise
    meter.clear()
    _report(options, status_of(library, choice), embedded)


def _turn_off(options: Options, library: "Library") -> None:
    from dejatui.index.vectors.sidecar import sidecar_size
    from dejatui.semantic.choice import load_choice
    from dejatui.semantic.switching import status_of, turn_off

    size, choice = size_label(sidecar_size(library.folders)), None
    if options.dry_run:
        choice = load_choice(library.folders)
        _announce(options, f"Would turn search by meaning off, and delete {size} of vectors.")
    else:
        turn_off(library.folders)
        _announce(options, f"Search by meaning is off, and {size} of vectors are deleted.")
    if options.json:
        _report(options, status_of(library, choice))


def _announce(options: Options, line: str) -> None:
    print(line, file=sys.stderr if options.json else sys.stdout, flush=True)


def _report(options: Options, status: "Status", embedded: int | None = None) -> None:
    choice = status.choice
    if options.json:
        from dejatui.semantic.address import server_of

        print_json(
            {
                "enabled": choice is not None,
                "dry_run": options.dry_run,
                "model": choice and choice.source.model,
                "endpoint": server_of(choice.source.url) if choice and choice.source.url else None,
                "dimensions": choice and choice.dimensions,
                "sessions": status.sessions,
                "waiting": status.waiting,
                "vectors": status.vectors,
                "bytes": status.bytes,
                "embedded": embedded or 0,
            }
        )
    elif choice is None:
        print("Search by meaning is off. `dejatui embed` turns it on.")
    else:
        print(f"Search by meaning is on, with {choice.source.label}.")
        facts = [
            f"{status.sessions - status.waiting:,} of {counted(status.sessions, 'session')} embedded",
            counted(status.vectors, "vector"),
            size_label(status.bytes),
        ]
        print(", ".join(facts + ([] if embedded is None else [counted(embedded, "new message")])))


class _Meter:
    """One line on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._start = self._shown = time.monotonic()
        self._redraws = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def show(self, filled: "Filled") -> None:
        now = time.monotonic()
        if now - self._shown < (_REDRAW_SECONDS if self._redraws else _LOG_SECONDS):
            return
        self._shown = now
        minutes = (now - self._start) * (1 / filled.fraction - 1) / 60 if filled.fraction > 0.01 else 0
        left = f", about {minutes:.0f} min left" * (minutes >= 1)
        line = f"Embedding {filled.fraction:.0%}: {counted(filled.messages, 'message')}{left}"
        if self._redraws:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        else:
            tell([line])

    def clear(self) -> None:
        if self._redraws:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
