"""`stats`."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.filters import declare_filters, filtered
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import Ink, print_json, tell
from dejatui.errors import UsageError
from dejatui.model import Tokens
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line, sanitise

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.search.query import Query
    from dejatui.stats.artifacts import Kind
    from dejatui.stats.rows import Row
    from dejatui.stats.summary import Summary

_ROWS = 10
_JSON_ROWS = 50
_WIDTH_OFF_TERMINAL = 110
_STDOUT = "-"


def declare_stats(parser: Parser) -> None:
    declare_filters(parser)
    parser.add_argument("--all", action="store_true", help="print every row, and read every failed command")
    parser.add_argument(
        "--redaction", action="store_true", help="count masked values, tombstones and vectors"
    )
    for flag, default, what in (
        ("--card", "dejatui-stats.svg", "an SVG for a README"),
        ("--html", "dejatui-stats.html", "a timeline to open in a browser"),
    ):
        told = f"write {what} (default {default}; - prints it)"
        parser.add_argument(flag, nargs="?", const=default, metavar="FILE", help=told)
    parser.add_argument("--name-projects", action="store_true", help="name the busiest projects on the card")


def run_stats(options: Options) -> None:
    named: dict[Kind, str | None] = {"card": options.card, "page": options.html}
    places = {kind: path for kind, path in named.items() if path is not None}
    if options.name_projects and "card" not in places:
        raise UsageError("--name-projects goes with --card.")
    if options.redaction and places:
        raise UsageError("--redaction does not go with --card or --html.")

    from dejatui.search.query import Query

    query = filtered(Query(), options)
    if places:
        _export(options, query, places)
    elif options.redaction:
        _report_redaction(options, query)
    else:
        _report(options, query)


def _report(options: Options, query: "Query") -> None:
    most = None if options.all else _JSON_ROWS if options.json else _ROWS

    def ask(library: "Library", is_cancelled: Callable[[], bool]) -> "tuple[Summary, Sequence[str]]":
        from dejatui.stats.summary import summarise

        # One more than is printed shows whether there are more.
        files = most and most + 1
        summary = summarise(
            library, query.scope, most_files=files, every_failure=options.all, is_cancelled=is_cancelled
        )
        return summary, _why_nothing(library, query)

    (summary, notes), update = up_to_date(ask)
    tell(notes)
    if options.json:
        print_json({**_summary_json(summary, most), "stale": update.stale})
    elif summary.days:
        _print_summary(summary, most)


def _why_nothing(library: "Library", query: "Query") -> Sequence[str]:
    if library.catalog.count(query.scope):
        return ()

    from dejatui.search.no_results import why_nothing

    return why_nothing(library, query, 0)


def _summary_json(summary: "Summary", most: int | None) -> dict[str, Any]:
    def tokens(spent: Tokens) -> dict[str, int]:
        return {**spent._asdict(), "total": sum(spent)}

    def share(row: "Row") -> dict[str, Any]:
        return {"sessions": row.sessions, "messages": row.amount, "tokens": tokens(row.tokens)}

    subagents, their_messages = summary.subagents
    errors = summary.errors
    return {
        **share(summary.total),
        "junk": summary.junk,
        "subagents": subagents,
        "subagent_messages": their_messages,
        "replayed_messages": summary.replayed,
        "edits": summary.edits,
        "failed_commands": errors.failures,
        "failed_commands_read": errors.read,
        "longest_streak": summary.calendar.longest_streak,
        "days": [
            {"date": row.name, "sessions": row.sessions, "messages": row.amount} for row in summary.days[::-1]
        ],
        "agents": [{"harness": row.name, **share(row)} for row in summary.agents],
        "projects": [
            {"project": row.name, "path": row.path or None, **share(row)} for row in summary.projects
        ],
        "models": [{"model": row.name, **share(row)} for row in summary.models],
        "machines": [{"machine": row.name, **share(row)} for row in summary.machines],
        "files": [
            {"path": row.path, "edits": row.amount, "sessions": row.sessions} for row in summary.files[:most]
        ],
        "errors": [
            {"error": row.name, "times": row.amount, "sessions": row.sessions, "query": row.sought or None}
            for row in errors.rows[:most]
        ],
    }


def _print_summary(summary: "Summary", most: int | None) -> None:
    ink, calendar = Ink(), summary.calendar
    width = (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or _WIDTH_OFF_TERMINAL
    print(ink.bold(summary.headline))
    print(calendar.caption, end="\n\n")
    print("\n".join(calendar.lines(*calendar.fitted(width))))
    for subject, rows, figures in summary.sections:
        if subject == "day" or not rows:
            continue
        cells = [[*(cell(row) for _, cell in figures), row.name] for row in rows[:most]]
        _print_table([*(title for title, _ in figures), subject], cells, len(figures))
        if left := len(rows) - len(cells):
            print(ink.dim("and more" if subject == "file" else f"and {left:,} more"))
    print()
    for note in filter(None, (summary.errors.basis, summary.reckoning)):
        print(ink.dim(note))
    if summary.errors.read < summary.errors.failures:
        tell(["To read every failed command and print every row: --all"])


def _print_table(titles: list[str], rows: list[list[str]], figures: int) -> None:
    """Figures come first, so that no name, however long or wide, puts a column out of line."""
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.rjust(width) if place < figures else one_line(cell).ljust(width)
            for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    print("", Ink().bold(line(titles)), *map(line, rows), sep="\n")


def _report_redaction(options: Options, query: "Query") -> None:
    from dejatui.stats.redaction import redaction_of

    report, update = up_to_date(lambda library, _: redaction_of(library, query.scope))
    total = report.total
    if options.json:
        figures = {"values": total.values, "distinct": total.distinct, "sessions": total.sessions}
        rules = [one._asdict() for one in report.rules]
        rest = {name: value for name, value in report._asdict().items() if name != "total"}
        print_json({**figures, **rest, "rules": rules, "stale": update.stale})
        return
    if not report.enabled:
        tell(["Redaction is off in config.toml, so new text is stored as it is."])
    masked = f"{counted(total.values, 'value')} masked in {counted(total.sessions, 'session')}"
    print(Ink().bold(f"{masked} · {total.distinct:,} distinct"))
    if report.rules:
        cells = [[*(f"{count:,}" for count in one[2:]), one.harness, one.rule] for one in report.rules]
        _print_table(["values", "distinct", "sessions", "agent", "rule"], cells, 3)
    print()
    if report.dismissed:
        print(f"{counted(report.dismissed, 'more value')} marked as not a secret")
    dejas = f", and {report.dejas_tombstones:,} of deja's" * bool(report.dejas_tombstones)
    print(counted(report.tombstones, "tombstone") + dejas)
    print(counted(report.vectors, "vector"))


def _export(options: Options, query: "Query", places: "dict[Kind, str]") -> None:
    from dejatui.stats import artifacts, card, page

    if not all(places.values()):
        raise UsageError("The file's name is empty.")
    if len({os.path.realpath(os.path.expanduser(path)) for path in places.values()}) < len(places):
        raise UsageError("The card and the page cannot go to the same place.")
    if options.json and _STDOUT in places.values():
        raise UsageError("--json needs the output to itself. Name a file in place of -.")
    files = {kind: os.path.expanduser(path) for kind, path in places.items() if path != _STDOUT}
    for kind, path in files.items():
        artifacts.check_place(path, kind)

    def ask(library: "Library", _: object) -> "tuple[dict[Kind, str], Sequence[str]]":
        texts = {
            kind: page.page_of(library, query.scope)
            if kind == "page"
            else card.card_of(library, query.scope, name_projects=options.name_projects)
            for kind in places
        }
        return texts, _why_nothing(library, query)

    (texts, notes), update = up_to_date(ask)
    tell(notes)
    for kind, text in texts.items():
        if kind in files:
            artifacts.save(files[kind], kind, text)
        else:
            sys.stdout.buffer.write(text.encode(errors="replace"))
    written = {"html" if kind == "page" else kind: os.path.abspath(path) for kind, path in files.items()}
    if options.json:
        print_json({**written, "stale": update.stale})
    elif len(files) == len(places):
        print(*map(sanitise, written.values()), sep="\n")
    if "page" in places:
        tell(["The page names projects and holds masked titles. Read it before you share it."])
