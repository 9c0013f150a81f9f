"""Write docs/reference.md from the commands' own --help. A test fails while it is out of date."""

import argparse
from pathlib import Path

from dejatui.cli.completing import every_parser

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
_OPENING = """\
# Command reference

`make reference` writes this page from each command's `--help`. [Commands](commands.md) has the JSON and the \
exit codes. All of them also take `--json`, `--demo` and `--help`.
"""
_SHARED = ("help", "json", "demo")


def page() -> str:
    """Laid out here, since argparse's own layout differs between versions of Python."""
    return _OPENING + "".join(_section(parser, len(words)) for words, parser in every_parser().items())


def _section(parser: argparse.ArgumentParser, depth: int) -> str:
    about = " ".join(parser.description.split()).removesuffix(".")
    example = parser.epilog.rpartition("example:")[2].strip()
    rows = [
        f"| {_spelling(argument)} | {argument.help} |".replace("DIR|", "DIR\\|").replace("Y|", "Y\\|")
        for argument in parser._actions
        if argument.dest not in _SHARED and argument.help != argparse.SUPPRESS
    ]
    table = "\n".join(["", "| Argument | Meaning |", "|---|---|", *rows, ""]) if rows else ""
    heading = f"{'#' * max(2, depth + 1)} {parser.prog}"
    return f"\n{heading}\n\n{about[0].upper()}{about[1:]}.\n\n```sh\n{example}\n```\n{table}"


def _spelling(argument: argparse.Action) -> str:
    value = argument.metavar or (
        "{" + ",".join(argument.choices) + "}" if argument.choices else argument.dest.upper()
    )
    if not argument.option_strings:
        return f"`{value}`"
    taken = "" if argument.nargs == 0 else f" [{value}]" if argument.nargs == "?" else f" {value}"
    return ", ".join(f"`{flag}{taken}`" for flag in argument.option_strings)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
