"""`install` and `uninstall`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.indexing import updated_library
from dejatui.cli.output import Ink, print_json, tell
from dejatui.config import folders
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.clean import mask_for_export
from dejatui.text.labels import counted, home_label
from dejatui.text.sanitise import one_line

if TYPE_CHECKING:
    from dejatui.install.changes import Change, Outcome

_WOULD = {"created": "would create", "changed": "would change", "removed": "would remove"}


def declare_install(parser: Parser) -> None:
    _declare_choice(parser, "every agent found: the MCP server and guidance")
    parser.add_argument(
        "--auto", action="store_true", help="add hooks too; with no AGENT, for every agent found"
    )
    parser.add_argument(
        "--no-guidance", action="store_true", help="leave out the skill and the /deja command"
    )


def declare_uninstall(parser: Parser) -> None:
    _declare_choice(parser, "every agent")
    parser.add_argument("--auto", action="store_true", help="with no AGENT, the same as --all")


def _declare_choice(parser: Parser, everyone: str) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="such as claude, codex or gemini")
    parser.add_argument("--all", action="store_true", help=everyone)
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")


def run_install(options: Options) -> None:
    from dejatui.install.changes import install

    dry_run, mask = _settle_choice(options), mask_for_export(folders())
    outcome = install(options.agents, hooks=options.auto, guidance=not options.no_guidance, dry_run=dry_run)
    _report(outcome, options, dry_run, mask)
    if not outcome.agents:
        tell(["No agent was found. To wire one that has not run yet, name it: `dejatui install claude`."])
    elif not dry_run:
        sessions, _ = updated_library(wait=True)[0].catalog.totals()
        is_changed = any(change.action in _WOULD for change in outcome.changes)
        tell(
            [f"{counted(sessions, 'session')} indexed." + " Restart any agent that is running." * is_changed]
        )
    _fail_if_refused(outcome)


def run_uninstall(options: Options) -> None:
    from dejatui.install.changes import uninstall

    dry_run, mask = _settle_choice(options), mask_for_export(folders())
    outcome = uninstall(options.agents, dry_run=dry_run)
    _report(outcome, options, dry_run, mask)
    if not outcome.changes:
        tell(["There is nothing of dejatui's to remove."])
    _fail_if_refused(outcome)


def _settle_choice(options: Options) -> bool:
    """Whether it is a dry run. The demo always is: it does not hide every agent's real folder."""
    if (options.agents and options.all) or not (options.agents or options.all or options.auto):
        raise UsageError(f"Name an agent, or give --all or --auto. See `dejatui {options.command} --help`.")
    return bool(options.dry_run or options.demo)


def _report(outcome: "Outcome", options: Options, dry_run: bool, mask: Callable[[str], str]) -> None:
    from dejatui.install.diffs import diff_of

    shown = [(change, diff_of(change, mask)) for change in outcome.changes]
    if options.json:
        changes = [_change_json(change, diff) for change, diff in shown]
        print_json({"dry_run": dry_run, "agents": outcome.agents, "changes": changes, "notes": outcome.notes})
        return
    for change, diff in shown:
        _print_change(change, diff, dry_run)
    tell(outcome.notes)


def _print_change(change: "Change", diff: list[str], dry_run: bool) -> None:
    ink = Ink()
    action = _WOULD.get(change.action, change.action) if dry_run else change.action
    aside = f": {one_line(change.reason)}" if change.reason else ""
    aside += f" (backup: {home_label(change.backup)})" if change.backup else ""
    print(f"{ink.bold(f'{change.agent:12}')} {action} {home_label(change.path)}{aside}")
    if change.snippet:
        print("Add this by hand:", *(f"    {line}" for line in change.snippet.splitlines()), "", sep="\n")
    elif diff and not change.is_ours_whole:
        print(*map(ink.diff_line, diff), "", sep="\n")


def _change_json(change: "Change", diff: list[str]) -> dict[str, Any]:
    return {
        "agent": change.agent,
        "path": change.path,
        "action": change.action,
        "diff": "\n".join(diff),
        "backup": change.backup or None,
        "reason": change.reason or None,
        "snippet": change.snippet or None,
    }


def _fail_if_refused(outcome: "Outcome") -> None:
    if refused := [change for change in outcome.changes if change.action == "refused"]:
        reasons = "; ".join(f"{home_label(change.path)}: {one_line(change.reason)}" for change in refused)
        raise DejatuiError(f"Left untouched: {reasons}.")
