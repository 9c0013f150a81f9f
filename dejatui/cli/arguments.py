"""The command line's grammar. Only the parser of the command in use is built."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import NamedTuple, NoReturn, TypeAlias

from dejatui.cli.output import outlast_reader
from dejatui.errors import UsageError

Options: TypeAlias = argparse.Namespace
Parser: TypeAlias = argparse.ArgumentParser

# All our text is English, and looking for translations of argparse's takes a millisecond of every command.
vars(argparse)["_"] = lambda message: message


class Command(NamedTuple):
    """Its module has `declare_<name>(parser)` and `run_<name>(options)`."""

    module: str
    summary: str
    example: str
    """What follows its name."""

    def function(self, verb: str, name: str) -> Callable[[object], None]:
        found: Callable[[object], None] = getattr(
            import_module(f"dejatui.cli.{self.module}"), f"{verb}_{name}"
        )
        return found

    def parser(self, title: str) -> Parser:
        """`title` is the command as it is typed, such as `dejatui notes save`."""
        parser = _Parser(title, self.summary, f"example:\n  {title} {self.example}".rstrip())
        self.function("declare", title.rpartition(" ")[2])(parser)
        return parser


COMMANDS = {
    "search": Command("finding", "find sessions", '"connection refused" --since 30d'),
    "last": Command("finding", "list recent sessions", "5 --project ."),
    "show": Command("showing", "print a session", "3f9c --offset 40 --limit 10"),
    "fix": Command("fixing", "show what followed an error before", "- < build.log"),
    "how": Command("fixing", "list the commands that did a job", "run the tests"),
    "resume": Command("resuming", "continue a session in its agent", "3f9c --print"),
    "blame": Command("blaming", "show who changed a file, and why", "auth.py --lines 10:40"),
    "leaks": Command("leaking", "list the secrets that were masked", "--rotated 7be1"),
    "forget": Command("forgetting", "remove sessions from our files", "--before 1y --dry-run"),
    "unforget": Command("forgetting", "bring a forgotten session back", "3f9c"),
    "ctx": Command("briefing", "print a digest to pipe into an agent", "flaky login test"),
    "share": Command("briefing", "print a session's digest for a colleague", "3f9c > fix.md"),
    "handoff": Command("briefing", "continue a session in another agent", "3f9c --to codex"),
    "notes": Command("noting", "keep, find and tend notes", "search retries"),
    "remember": Command("noting", "save a note", '"Keep retries at three" --type decision'),
    "stats": Command("counting", "count sessions, tokens, edits and errors", "--card card.svg"),
    "sync": Command("syncing", "move sessions between machines", "ssh devbox --both"),
    "embed": Command("embedding", "turn on search by meaning", ""),
    "install": Command("installing", "give agents the memory", "--auto --dry-run"),
    "uninstall": Command("installing", "take it out of agents' settings", "--all"),
    "mcp": Command("serving", "serve the history to an agent, over stdio", ""),
    "hook": Command("serving", "answer an agent's hook", "prompt < payload.json"),
    "completion": Command("completing", "print a shell's completion script", "zsh"),
    "index": Command("indexing", "bring the index up to date", "--rebuild"),
    "sources": Command("checking", "list the agents' stores and what was read", ""),
    "doctor": Command("checking", "check the stores, the index and the wiring", "--json"),
}

_FOR_AGENTS = ("search", "last", "show", "fix", "how", "blame")
"""These only read."""
_TAKE_A_VALUE = ("--limit", "--offset", "--harness", "--project", "--since", "--role", "--session")

_OPENING = """\
Search and read the history that coding agents leave on disk.
With no command, opens the TUI on a terminal, and otherwise prints the search."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str) -> None:
        super().__init__(name, None, description, epilog, formatter_class=_formatter, allow_abbrev=False)
        self.add_argument("--json", action="store_true", help="print JSON")
        self.add_argument("--demo", action="store_true", help="use a small made-up history instead of yours")

    def _get_validation_formatter(self) -> object:
        """Python 3.14 tries each help text out on every run, and imports `dataclasses` to colour it."""
        return SimpleNamespace(_format_args=lambda *_: "", _expand_help=lambda _: "")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(words: list[str]) -> Options:
    """`command` is None when the TUI is wanted."""
    name, rest = _command_in(words)
    parser = parser_of(name)
    options = parse_with(parser, rest)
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


def _command_in(words: list[str]) -> tuple[str | None, list[str]]:
    """The command, if the first word that belongs to no flag names one, and the other words."""
    match words:
        case ["help" | "version" as word]:
            return None, [f"--{word}"]
        case ["help", name] if name in COMMANDS:
            return name, ["--help"]
    place = 0
    while place < len(words) and words[place].startswith("--") and words[place] != "--":
        place += 1 + (words[place] in _TAKE_A_VALUE)
    if place >= len(words) or (name := words[place]) not in COMMANDS:
        return None, words
    # `--all uninstall` may be meant as a search, and a wrong guess would change files.
    if name not in _FOR_AGENTS and not set(words[:place]) <= {"--json", "--demo", "--help"}:
        raise UsageError(f"Put the flags after `{name}`, or use `dejatui search` to search for that word.")
    return name, words[:place] + words[place + 1 :]


def parser_of(name: str | None) -> Parser:
    if name is None:
        listing = "".join(f"\n  {known:12}{command.summary}" for known, command in COMMANDS.items())
        parser: Parser = _Parser(
            "dejatui", _OPENING, f"commands:{listing}\n\nexample:\n  dejatui jwt rotation"
        )
        parser.add_argument("--version", action="store_true", help="print the version")
        parser.add_argument("--mouse", action=argparse.BooleanOptionalAction, help="use the mouse in the TUI")
        COMMANDS["search"].function("declare", "search")(parser)
        return parser
    parser = COMMANDS[name].parser(f"dejatui {name}")
    if name in _FOR_AGENTS:
        parser.add_argument("--framed", action="store_true", help="mark the output as recalled, for an agent")
    return parser


def parse_with(parser: Parser, words: list[str], options: Options | None = None) -> Options:
    if parser.get_default("query") is None:
        return parser.parse_args(
            words[:-1] if words.count("--") == 1 and words[-1] == "--" else words, options
        )
    cut = words.index("--") if "--" in words else len(words)
    # Flags may stand between the words of a query. Only what looks like a flag has to be one.
    parsed, rest = parser.parse_known_args(words[:cut], options or Options())
    if flags := [word for word in rest if word.startswith("-") and " " not in word and word != "-"]:
        parser.error(f"unrecognized arguments: {' '.join(flags)}. Put -- before text that starts with a dash")
    parsed.query = [*parsed.query, *rest, *words[cut + 1 :]]
    return parsed


def run_command(options: Options) -> int:
    run = COMMANDS[options.command].function("run", options.command)
    if options.command not in _FOR_AGENTS:
        outlast_reader()
    if getattr(options, "framed", False):
        from dejatui.cli.framing import framed_output

        with framed_output():
            run(options)
    else:
        run(options)
    return 0


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return min(int(text.lstrip("0")[:19] or 0), 2**40)


def _on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _formatter(prog: str) -> argparse.HelpFormatter:
    # Without a width, argparse imports shutil on every run to ask the terminal for one.
    return argparse.RawDescriptionHelpFormatter(prog, width=80)
