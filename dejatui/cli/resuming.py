"""`resume`."""

from dejatui.cli.arguments import Options, Parser
from dejatui.cli.indexing import updated_library
from dejatui.cli.output import print_json, session_json, tell
from dejatui.errors import DejatuiError
from dejatui.index.clean import mask_for_export
from dejatui.resume import Plan, hand_over, ignored_signals, plan_resume


def declare_resume(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="our id or the agent's, whole or as a prefix")
    parser.add_argument("--print", action="store_true", help="print the command instead of running it")


def run_resume(options: Options) -> None:
    ignored = ignored_signals()
    library, _ = updated_library()
    asked = library.catalog.find(options.id)
    plan = plan_resume(library, asked, demo=options.demo)
    only_prints = options.print or options.json or options.demo
    if plan.launch is None or (plan.problem and not only_prints):
        raise DejatuiError("\n".join([plan.problem, *_offers(plan, asked.id)]))
    if plan.session != asked:
        tell([f"A subagent resumes through its parent, {plan.session.id}."])
    if not only_prints:
        hand_over(plan.launch, ignored)
    command = mask_for_export(library.folders)(plan.launch.command)
    if options.json:
        print_json(
            {"session": session_json(plan.session), "command": command, "problem": plan.problem or None}
        )
    else:
        tell(plan.problem.splitlines())
        print(command)


def _offers(plan: Plan, asked: str) -> list[str]:
    offers = [(f"Resume in {name}", launch.command) for name, launch in plan.elsewhere]
    if plan.launch:
        offers.append(("Print the command", f"dejatui resume {asked} --print"))
    offers.append(("Continue from its digest", f"dejatui handoff {asked} --to AGENT"))
    offers += [("Export Markdown", f"dejatui show {asked} --markdown"), ("Read it", f"dejatui show {asked}")]
    return [f"  {offer}: {command}" for offer, command in offers]
