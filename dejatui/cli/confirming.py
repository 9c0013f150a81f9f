"""Asking before something that cannot simply be run again."""

import sys

from dejatui.cli.arguments import Options, Parser
from dejatui.errors import DejatuiError, UsageError


def declare_confirmation(parser: Parser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show what would happen, and change nothing")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")


def confirm(options: Options, question: str) -> None:
    """Returns only on a yes."""
    if options.yes:
        return
    if not sys.stdin.isatty():
        raise UsageError("Nothing was changed. There is no terminal to ask on: add --yes, or --dry-run.")
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise DejatuiError("Nothing was changed.")
