"""`ctx`, `share` and `handoff`."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from dejatui.briefs import budgets
from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.filters import declare_filters, filtered
from dejatui.cli.indexing import up_to_date
from dejatui.cli.output import print_json, session_json, tell
from dejatui.errors import DejatuiError, UsageError
from dejatui.text.sanitise import sanitise

if TYPE_CHECKING:
    from dejatui.briefs.digest import Brief
    from dejatui.handoff import Handoff
    from dejatui.index.library import Library
    from dejatui.model import Session

_ID_HELP = "our id or the agent's, whole or as a prefix"


def declare_ctx(parser: Parser) -> None:
    parser.add_argument("query", nargs="*", default=[], metavar="QUERY|ID", help="a search, or a session")
    _declare_budget(parser, budgets.CTX)
    declare_filters(parser)
    parser.add_argument("--session", metavar="ID", help="one session, in which QUERY is looked for if given")
    parser.add_argument("--no-embed", action="store_true", help="match by words alone")


def declare_share(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help=_ID_HELP)
    _declare_budget(parser, budgets.SHARE)


def declare_handoff(parser: Parser) -> None:
    from argparse import BooleanOptionalAction

    parser.add_argument("id", metavar="ID", help=_ID_HELP)
    parser.add_argument("--to", metavar="AGENT", help="the agent to start, such as claude or codex")
    parser.add_argument("--print", action="store_true", help="print the first prompt and start nothing")
    parser.add_argument("--folder", metavar="DIR", help="start there, not in the session's folder")
    parser.add_argument(
        "--private",
        action=BooleanOptionalAction,
        help="have the agent fetch the digest, so that ps cannot show it (default on a shared machine)",
    )
    _declare_budget(parser, budgets.HANDOFF)


def run_ctx(options: Options) -> None:
    from dejatui.search.query import parse
    from dejatui.text.framing import FRAME_BYTES, framed

    text, room = sanitise(" ".join(options.query)).strip(), _budget(options) - FRAME_BYTES - len("\n")
    query = filtered(parse(text), options)
    if not (text or query.filters or options.session):
        raise UsageError("Give a query or a session's id. `dejatui ctx project:.` digests recent work here.")

    def ask(library: "Library", is_cancelled: Callable[[], bool]) -> "Brief":
        from dejatui.briefs.subjects import brief_on
        from dejatui.index.outgoing import outgoing_session

        brief = brief_on(
            library, text, room, query, options.session, is_cancelled, by_meaning=not options.no_embed
        )
        return brief._replace(sessions=[outgoing_session(library, one) for one in brief.sessions])

    brief, update = up_to_date(ask)
    tell(brief.notes)
    digest = framed(brief.text) + "\n" if brief.text else ""
    if options.json:
        sessions = list(map(session_json, brief.sessions))
        print_json({"digest": digest, "sessions": sessions, "stale": update.stale})
    else:
        _write(digest)


def run_share(options: Options) -> None:
    budget = _budget(options)

    def ask(library: "Library", _: object) -> "tuple[Session, str]":
        from dejatui.briefs.sharing import shared_brief
        from dejatui.index.outgoing import outgoing_session

        session = library.catalog.find(options.id)
        return outgoing_session(library, session), shared_brief(library, session, budget)

    (session, digest), update = up_to_date(ask)
    if options.json:
        print_json({"digest": digest, "session": session_json(session), "stale": update.stale})
    else:
        _write(digest)

    from dejatui.export import WARNING

    tell([WARNING])


def run_handoff(options: Options) -> None:
    from dejatui import handoff
    from dejatui.index.outgoing import outgoing_session
    from dejatui.resume import hand_over, ignored_signals

    ignored, budget = ignored_signals(), _budget(options, budgets.LEAST_HANDOFF)
    agent = None if options.to is None else handoff.agent_named(options.to)
    if agent is None and not (options.print or options.json):
        raise UsageError(f"Add --print, or --to with one of: {', '.join(handoff.STARTERS)}.")
    how = {"folder": options.folder, "private": options.private, "demo": options.demo}

    def ask(library: "Library", _: object) -> "tuple[Session, Handoff]":
        session = library.catalog.find(options.id)
        shown = outgoing_session(library, session)
        if agent:
            return shown, handoff.plan_handoff(library, session, agent, budget=budget, **how)
        return shown, handoff.Handoff(handoff.first_prompt(library, session, budget))

    (session, plan), update = up_to_date(ask)
    if options.json:
        argv, folder = plan.launch or (None, None)
        launch = {"agent": agent, "argv": argv, "folder": folder, "problem": plan.problem or None}
        print_json({"session": session_json(session), "prompt": plan.prompt, **launch, "stale": update.stale})
    elif options.print or options.demo:
        tell(plan.problem.splitlines())
        _write(plan.prompt + "\n")
    elif plan.launch and not plan.problem:
        hand_over(plan.launch, ignored)
    else:
        raise DejatuiError("\n".join([plan.problem, *_offers(plan, session.id, str(agent))]))


def _offers(plan: "Handoff", session: str, agent: str) -> list[str]:
    import shlex

    from dejatui.handoff import STARTERS, is_installed

    command = f"dejatui handoff {session}"
    offers = [
        f"Start in {name}: {command} --to {agent} --folder {shlex.quote(launch.folder or '.')}"
        for name, launch in plan.elsewhere
    ]
    offers.append(f"Print the text, to copy or pipe: {command} --print")
    if not is_installed(agent) and (installed := list(filter(is_installed, STARTERS))):
        offers.append(f"Installed here: {', '.join(installed)}")
    return [f"  {offer}" for offer in offers]


def _declare_budget(parser: Parser, default: int) -> None:
    about = f"the most bytes of text, about four to a token (default {default})"
    parser.add_argument("--budget", type=count, default=default, metavar="BYTES", help=about)


def _budget(options: Options, least: int = budgets.LEAST) -> int:
    if options.budget < least:
        raise UsageError(f"--budget is in bytes, and must be at least {least}.")
    return int(options.budget)


def _write(text: str) -> None:
    """As UTF-8 in any locale, since that is what the budget counts and what agents read."""
    sys.stdout.buffer.write(text.encode())
