"""Chooses between the TUI and a command."""

import gc
import os
import sys
from typing import NoReturn

from dejatui.cli import arguments, output


def main() -> NoReturn:
    # Imports and parsing make many objects and few cycles, so the default collects far too often.
    gc.set_threshold(50_000)
    code = output.guarded(lambda: _run(sys.argv[1:]))
    if sys.argv[1:2] == ["hook"]:
        # Most agents take a failure for a veto on the user's prompt.
        code = 0
    # Everything is committed and flushed, and tearing the interpreter down would add a fifth to a search.
    os._exit(code)


def _run(words: list[str]) -> int:
    options = arguments.parse(words)
    if options.demo:
        from dejatui.demo.home import demo_home

        with demo_home():
            return _dispatch(options)
    return _dispatch(options)


def _dispatch(options: arguments.Options) -> int:
    if options.command is not None:
        return arguments.run_command(options)

    from dejatui.index.updates.background import BackgroundUpdate

    update = BackgroundUpdate()
    update.start_if_first()
    try:
        from dejatui.app import run_app
        from dejatui.resume import hand_over, ignored_signals

        ignored = ignored_signals()
        ending = run_app(" ".join(options.query), update, mouse=options.mouse, demo=options.demo)
    finally:
        update.stop(wait=options.demo)
    if ending.launch:
        hand_over(ending.launch, ignored)
    return ending.exit_code


if __name__ == "__main__":
    main()
