"""`fix` and `how`."""

import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import Ink, iso_time, print_json, session_json, tell
from dejatui.errors import UsageError
from dejatui.model import Session
from dejatui.text.labels import counted, day_label, first_line
from dejatui.text.sanitise import sanitise

if TYPE_CHECKING:
    from dejatui.index.library import Library
    from dejatui.remedies.fixes import Fix, Fixes
    from dejatui.remedies.recipes import Recipe, Recipes

_FIXES, _RECIPES = 5, 10
_LINES_SHOWN = 12
_LONGEST_INPUT = 1_000_000
_LONGEST_LINE = 200


def declare_fix(parser: Parser) -> None:
    parser.add_argument(
        "query", nargs="*", default=[], metavar="ERROR", help="a line, traceback or log; - reads up to 1 MB"
    )
    _declare_limits(parser, _FIXES)
    parser.add_argument("--project", metavar="P", help="a project's name or path; . is the one you are in")


def declare_how(parser: Parser) -> None:
    parser.add_argument("query", nargs="*", default=[], metavar="WORDS", help="what the command is for")
    _declare_limits(parser, _RECIPES)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", metavar="P", help="a name or path, instead of the project you are in")
    where.add_argument("--all-projects", action="store_true", help="look in every project")


def run_fix(options: Options) -> None:
    text = _standard_input() if options.query == ["-"] else " ".join(options.query)
    if not text.strip():
        raise UsageError("Give the error's text, or - to read it from standard input.")
    project = options.project and sanitise(options.project)

    def ask(library: "Library", is_cancelled: Callable[[], bool]) -> "Fixes":
        from dejatui.index.queries.runs import of_project
        from dejatui.remedies.fixes import find_fixes

        limit = None if options.all else options.limit
        return find_fixes(library, text, limit, of_project(project), is_cancelled)

    (error, found, more), update = up_to_date(ask)
    if options.json:
        print_json(
            {"error": error, "fixes": list(map(_fix_json, found)), "more": more, "stale": update.stale}
        )
        return
    for place, fix in enumerate(found):
        print("\n" * bool(place) + "\n".join(_fix_lines(fix, Ink())))
    if more:
        tell(["It was seen more often. For every time: --all"])
    elif not found:
        where = " in that project" * bool(project)
        tell([f"Not seen before{where}: {error}", "Try a shorter part of it, or `dejatui search`."])


def run_how(options: Options) -> None:
    text = " ".join(options.query)
    project = None if options.all_projects else sanitise(options.project or "")

    def ask(library: "Library", is_cancelled: Callable[[], bool]) -> "Recipes":
        from dejatui.remedies.recipes import find_recipes

        return find_recipes(library, text, None if options.all else options.limit, project, is_cancelled)

    (found, total, elsewhere, widened), update = up_to_date(ask)
    if widened:
        tell(["No session ran in this folder, so all projects were searched."])
    is_wide = widened or project is None
    if options.json:
        scope = {"all_projects": is_wide, "elsewhere": elsewhere, "stale": update.stale}
        print_json({"commands": list(map(_recipe_json, found)), "total": total, **scope})
        return
    ink = Ink()
    for recipe in found:
        facts = [counted(recipe.runs, "run"), f"last {day_label(recipe.time)}", recipe.session.project]
        print(ink.bold(first_line(recipe.command, _LONGEST_LINE)))
        print("    " + ink.dim(" · ".join(filter(None, [*facts, _place(recipe.source, recipe.message)]))))
        if recipe.said:
            print("    " + ink.dim(f"after: {first_line(recipe.said, 100)}"))
    if total > len(found):
        tell([f"{len(found)} of {total:,}. For more: --all"])
    elif not found:
        where = "" if is_wide else " in that project" if project else " in this project"
        tell([f"No command is known to have succeeded for that{where}."])
    if elsewhere:
        tell(["Other projects have matches: --all-projects"])


def _declare_limits(parser: Parser, default: int) -> None:
    parser.add_argument(
        "--limit", type=count, default=default, metavar="N", help=f"answers to print (default {default})"
    )
    parser.add_argument("--all", action="store_true", help="print every answer")


def _standard_input() -> str:
    data = sys.stdin.buffer.read(_LONGEST_INPUT + 1) if sys.stdin else b""
    if len(data) > _LONGEST_INPUT:
        raise UsageError("The input is over 1 MB. Pass the part with the error, as from `tail -n 200`.")
    # Windows PowerShell saves a redirected log as UTF-16.
    return data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8", "replace")


def _place(source: Session, message: int) -> str:
    return f"show {source.id} --offset {message}"


def _fix_lines(fix: "Fix", ink: Ink) -> list[str]:
    session = fix.session
    facts = "  ".join(filter(None, (session.harness, session.project, day_label(fix.time))))
    rows = fix.story(_LINES_SHOWN)
    return [
        f"{ink.bold(fix.verdict)}  {facts}  {ink.bold(first_line(session.title, 80))}",
        *(f"    {ink.dim(f'{label:7}')} {first_line(text, _LONGEST_LINE)}" for label, text in rows),
        "    " + ink.dim(f"{'':7} dejatui {_place(fix.source, fix.message)}"),
    ]


def _found_json(one: "Fix | Recipe") -> dict[str, Any]:
    subagent = None if one.source.number == one.session.number else one.source.id
    where = {"time": iso_time(one.time), "message": one.message, "subagent_id": subagent}
    return {**session_json(one.session), **where, "command": one.command}


def _fix_json(fix: "Fix") -> dict[str, Any]:
    remedy = {"commands": fix.commands, "files": fix.files, "worked": fix.worked}
    return {**_found_json(fix), "error": fix.error, **remedy}


def _recipe_json(recipe: "Recipe") -> dict[str, Any]:
    return {**_found_json(recipe), "runs": recipe.runs, "said": recipe.said}
