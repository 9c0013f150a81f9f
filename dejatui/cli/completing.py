"""`completion`."""

import argparse
from collections.abc import Iterable
from typing import Any

from dejatui.cli.arguments import COMMANDS, Options, Parser, parser_of
from dejatui.cli.output import print_json


def declare_completion(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell that will load it")


def run_completion(options: Options) -> None:
    import shtab

    script = shtab.complete(_whole_grammar(), options.shell)
    if options.json:
        print_json({"shell": options.shell, "script": script})
    else:
        print(script)


def every_parser() -> dict[tuple[str, ...], Parser]:
    """By the words that lead to each, a command coming before its actions."""
    from dejatui.cli.noting import ACTIONS

    parsers: dict[tuple[str, ...], Parser] = {(): parser_of(None)}
    for name in COMMANDS:
        parsers[(name,)] = parser_of(name)
        for action, command in ACTIONS.items() if name == "notes" else ():
            parsers[name, action] = command.parser(f"dejatui {name} {action}")
    return parsers


def _whole_grammar() -> Parser:
    """One tree of subparsers, as shtab wants it. Building this for every run would double a search's time."""
    import shtab

    from dejatui.handoff import STARTERS
    from dejatui.install.agents import AGENTS
    from dejatui.model import ROLES
    from dejatui.sources.registry import readers

    paths = dict.fromkeys(("PATH", "FILE", "F"), shtab.FILE) | dict.fromkeys(
        ("DIR", "DIR|HOST"), shtab.DIRECTORY
    )
    choices: dict[str, Iterable[str]] = {
        "harness": readers(),
        "role": ROLES,
        "agents": AGENTS,
        "to": STARTERS,
    }
    # `sync serve` is not for people to run.
    choices["action"] = ["export", "import", "ssh"]
    parsers = every_parser()
    tree: dict[tuple[str, ...], Parser] = {(): argparse.ArgumentParser("dejatui", add_help=False)}
    branches: dict[tuple[str, ...], Any] = {}
    for words, parser in parsers.items():
        if words:
            about = parser.description
            tree[words] = branches[words[:-1]].add_parser(
                words[-1], help=about, description=about, add_help=False
            )
        has_actions = any(other[:-1] == words for other in parsers if other)
        for argument in parser._actions:
            if argument.option_strings or not has_actions:
                argument.choices = list(choices.get(argument.dest, ())) or argument.choices
                if argument.metavar in paths:
                    vars(argument)["complete"] = paths[str(argument.metavar)]
                tree[words]._add_action(argument)
        if has_actions:
            branches[words] = tree[words].add_subparsers()
    return tree[()]
