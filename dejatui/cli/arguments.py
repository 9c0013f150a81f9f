"""The command line's grammar. Only the parser of the command in use is built."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, NoReturn, TypeAlias

from dejatui.errors import UsageError

Options: TypeAlias = argparse.Namespace
Parser: TypeAlias = argparse.ArgumentParser


class Command(NamedTuple):
    """Its module has `declare_<name>(parser)` and `run_<name>(options)`."""

    module: str
    summary: str
    example: str


COMMANDS = {
    "search": Command("finding", "find sessions", 'dejatui search "connection refused" --since 30d'),
    "last": Command("finding", "list recent sessions", "dejatui last 5 --project ."),
    "show": Command("showing", "print a session", "dejatui show 3f9c --offset 40 --limit 10"),
    "fix": Command("fixing", "show what followed an error before", "dejatui fix - < build.log"),
    "how": Command("fixing", "list the commands that did a job", "dejatui how run the tests"),
    "resume": Command("resuming", "continue a session in its agent", "dejatui resume 3f9c --print"),
    "blame": Command("blaming", "show who changed a file, and why", "dejatui blame auth.py --lines 10:40"),
    "leaks": Command("leaking", "list the secrets that were masked", "dejatui leaks --rotated 7be1"),
    "forget": Command("forgetting", "remove sessions from our files", "dejatui forget --before 1y --dry-run"),
    "unforget": Command("forgetting", "bring a forgotten session back", "dejatui unforget 3f9c"),
    "ctx": Command("briefing", "print a digest to pipe into an agent", "dejatui ctx flaky login test"),
    "share": Command("briefing", "print a session's digest for a colleague", "dejatui share 3f9c > fix.md"),
    "handoff": Command("briefing", "continue a session in another agent", "dejatui handoff 3f9c --to codex"),
    "notes": Command("noting", "keep, find and tend notes", "dejatui notes search retries"),
    "remember": Command("noting", "save a note", 'dejatui remember "Keep retries at three" --type decision'),
    "stats": Command("counting", "count sessions, tokens, edits and errors", "dejatui stats --card card.svg"),
    "sync": Command("syncing", "move sessions between machines", "dejatui sync ssh devbox --both"),
    "embed": Command("embedding", "turn on search by meaning", "dejatui embed"),
    "install": Command("installing", "give agents the memory", "dejatui install --auto --dry-run"),
    "uninstall": Command("installing", "take it out of agents' settings", "dejatui uninstall --all"),
    "mcp": Command("serving", "serve the history to an agent, over stdio", "dejatui mcp"),
    "hook": Command("serving", "answer an agent's hook", "dejatui hook prompt < payload.json"),
    "index": Command("indexing", "bring the index up to date", "dejatui index --rebuild"),
    "sources": Command("checking", "list the agents' stores and what was read", "dejatui sources"),
    "doctor": Command("checking", "check the stores, the index and the wiring", "dejatui doctor --json"),
}

_FOR_AGENTS = ("search", "last", "show", "fix", "how", "blame")

_OPENING = """\
Search and read the history that coding agents leave on disk.
With no command, opens the TUI on a terminal, and otherwise prints the search."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str) -> None:
        super().__init__(name, None, description, epilog, formatter_class=_formatter, allow_abbrev=False)
        self.add_argument("--json", action="store_true", help="print JSON")
        self.add_argument("--demo", action="store_true", help="use a small made-up history instead of yours")

    def error(self, message: str) -> NoReturn:
        hint = " Put -- before text that starts with a dash." if "unrecognized" in message else ""
        raise UsageError(f"{message}.{hint} See `{self.prog} --help`.")


def parse(words: list[str]) -> Options:
    """`command` is None when the TUI is wanted."""
    place = next((place for place, word in enumerate(words) if word not in ("--json", "--demo")), 0)
    name = words[place] if words and words[place] in COMMANDS else None
    if name:
        words = words[:place] + words[place + 1 :]
        parser = _Parser(f"dejatui {name}", COMMANDS[name].summary, f"example:\n  {COMMANDS[name].example}")
        _function("declare", name)(parser)
        if name in _FOR_AGENTS:
            parser.add_argument(
                "--framed", action="store_true", help="mark the output as recalled, for an agent"
            )
    else:
        listing = "".join(f"\n  {known:10}{command.summary}" for known, command in COMMANDS.items())
        parser = _Parser("dejatui", _OPENING, f"commands:{listing}")
        parser.add_argument("--version", action="store_true", help="print the version")
        parser.add_argument("--mouse", action=argparse.BooleanOptionalAction, help="use the mouse in the TUI")
        _function("declare", "search")(parser)

    literal = words[words.index("--") + 1 :] if "--" in words else []
    words = words[: words.index("--")] if "--" in words else words
    if parser.get_default("query") is None:
        options = parser.parse_args([*words, "--", *literal] if literal else words)
    else:
        # Flags may stand between the words of a query. Only what looks like a flag has to be one.
        options, rest = parser.parse_known_args(words)
        if flags := [word for word in rest if word.startswith("-") and " " not in word and word != "-"]:
            parser.error(f"unrecognized arguments: {' '.join(flags)}")
        options.query = [*options.query, *rest, *literal]
    if getattr(options, "version", False):
        from importlib.metadata import version

        print(f"dejatui {version('dejatui')}")
        parser.exit()
    only_a_query = all(
        value == parser.get_default(key)
        for key, value in vars(options).items()
        if key not in ("query", "demo", "mouse")
    )
    options.command = name or (None if only_a_query and _on_a_terminal() else "search")
    return options


def run_command(options: Options) -> int:
    if getattr(options, "framed", False):
        from dejatui.cli.framing import framed_output

        with framed_output():
            _function("run", options.command)(options)
    else:
        _function("run", options.command)(options)
    return 0


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return min(int(text[:19]), 2**40)


def _function(verb: str, name: str) -> Callable[[object], None]:
    function: Callable[[object], None] = getattr(
        import_module(f"dejatui.cli.{COMMANDS[name].module}"), f"{verb}_{name}"
    )
    return function


def _on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _formatter(prog: str) -> argparse.HelpFormatter:
    # Without a width, argparse imports shutil on every run to ask the terminal for one.
    return argparse.RawDescriptionHelpFormatter(prog, width=80)
