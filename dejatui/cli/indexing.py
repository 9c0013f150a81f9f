"""`index`, and the update that every other command starts with."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.output import print_json, tell
from dejatui.errors import Cancelled, DejatuiError
from dejatui.text.labels import counted, progress_label

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.index.updates.status import Progress, Update

Answer = TypeVar("Answer")

_QUIET_SECONDS = 0.4
_BAR_CELLS = 30


def declare_index(parser: Parser) -> None:
    one_of = parser.add_mutually_exclusive_group()
    one_of.add_argument(
        "--rebuild", action="store_true", help="read every transcript again and remake the term index"
    )
    one_of.add_argument(
        "--salvage", action="store_true", help="replace a damaged archive with all that can be read of it"
    )


def run_index(options: Options) -> None:
    report: dict[str, Any] = {}
    if options.salvage:
        from dejatui.cli.salvaging import salvaged_library

        library, update, report["salvage"] = salvaged_library()
    else:
        library, update = updated_library(wait=True, rebuild=options.rebuild)
    sessions, messages = library.catalog.totals()
    if not sessions:
        from dejatui.search.no_results import no_history

        tell(no_history(library))
    if options.json:
        print_json({"sessions": sessions, "messages": messages, "changed": update.changed, **report})
    else:
        print(f"{counted(sessions, 'session')}, {counted(messages, 'message')}, {update.changed:,} changed")


def updated_library(*, wait: bool = False, rebuild: bool = False) -> "tuple[Library, Update]":
    return up_to_date(lambda library, _: library, wait=wait, rebuild=rebuild)


def up_to_date(
    ask: "Callable[[Library, Callable[[], bool]], Answer]", **how: bool
) -> "tuple[Answer, Update]":
    """The answer from an updated index. `ask` must only read, and may be called twice.

    It is first tried while the stores are being looked over, since mostly nothing has changed.
    """
    # Imported here because the TUI parses its arguments too, and must start its writer first.
    from dejatui.index.updates.lookout import Lookout

    lookout = Lookout()

    from dejatui.index.library import Library

    library, early = Library(), []
    snapshot = library.terms
    with suppress(Cancelled, DejatuiError):
        early.append(ask(library, lookout.has_seen_work))
    update = update_index(library, surveyed=lookout.survey, **how)
    tell(update.notes)
    return early[0] if early and library.terms is snapshot else ask(library, lambda: False), update


def update_index(library: "Library", **how: Any) -> "Update":
    """`freshen`, with a progress bar."""
    from dejatui.index.updates.freshen import freshen

    bar = ProgressBar()
    try:
        return freshen(library, bar.show, **how)
    finally:
        bar.clear()


class ProgressBar:
    """Appears only once the work has proved long. A log gets a line for each stage instead."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._stage = ""
        self._redraws = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def show(self, progress: "Progress") -> None:
        if progress.stage != "waiting" and time.monotonic() - self._start < _QUIET_SECONDS:
            return
        label = progress_label(progress.stage)
        if self._redraws:
            bar = ("#" * round(progress.fraction * _BAR_CELLS)).ljust(_BAR_CELLS, "-")
            print(f"\r\x1b[K{label} [{bar}] {progress.fraction:.0%}", end="", file=sys.stderr, flush=True)
        elif progress.stage != self._stage:
            tell([f"{label}..."])
        self._stage = progress.stage

    def clear(self) -> None:
        if self._stage and self._redraws:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
