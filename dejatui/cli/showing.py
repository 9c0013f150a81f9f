"""`show`."""

import sys
from typing import Any

from dejatui.cli.arguments import Options, Parser, count
from dejatui.cli.indexing import updated_library
from dejatui.cli.output import Ink, iso_time, print_json, session_json
from dejatui.errors import UsageError
from dejatui.model import WITHDRAWN, Message, Session
from dejatui.text.labels import counted, minute_label, outcome_label, speaker


def declare_show(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="our id or the agent's, whole or as a prefix")
    parser.add_argument(
        "--offset", type=count, default=0, metavar="N", help="the first message to print, from 0"
    )
    parser.add_argument("--limit", type=count, metavar="N", help="messages to print (default all)")
    parser.add_argument("--all", action="store_true", help="print every message from the offset on")
    parser.add_argument("--withdrawn", action="store_true", help="print the messages that a rewind dropped")
    parser.add_argument("--markdown", action="store_true", help="print Markdown, with secrets masked")


def run_show(options: Options) -> None:
    if options.markdown and options.json:
        raise UsageError("Choose one of --markdown and --json.")
    library, update = updated_library()
    catalog = library.catalog
    session = catalog.find(options.id)
    start = options.offset + WITHDRAWN * (options.withdrawn and options.offset < WITHDRAWN)
    end = WITHDRAWN * (1 + (start >= WITHDRAWN))
    stop = end if options.all or options.limit is None else min(start + options.limit, end)
    if options.markdown:
        from dejatui.export import markdown

        sys.stdout.writelines(markdown(library, session, start, stop))
        return
    messages = library.transcript(session.number).between(start, stop)
    parent, subagents = catalog.parent(session), catalog.subagents(session)
    if options.json:
        details = {
            "parent": parent and parent.id,
            "subagents": [subagent.id for subagent in subagents],
            "withdrawn": session.withdrawn,
            "tokens": {model: tokens._asdict() for model, tokens in catalog.tokens(session).items()},
        }
        listed = [_message_json(position, message) for position, message in messages]
        print_json({"session": session_json(session) | details, "messages": listed, "stale": update.stale})
        return
    ink = Ink()
    print(ink.bold(session.title))
    print(ink.dim("\n".join(_heading(session, parent, subagents))))
    for position, message in messages:
        labels = (
            ink.bold(speaker(message.role, session)),
            minute_label(message.time),
            outcome_label(message),
        )
        print(f"\n{ink.dim(f'[{position % WITHDRAWN}]')} {'  '.join(filter(None, labels))}")
        print(message.text.rstrip())


def _heading(session: Session, parent: Session | None, subagents: list[Session]) -> list[str]:
    facts = (
        session.id,
        session.harness,
        session.cwd,
        minute_label(session.started),
        counted(session.messages, "message"),
    )
    lines = ["  ".join(filter(None, facts))]
    if session.machine:
        lines.append(f"Imported from {session.machine}.")
    elif session.archived:
        lines.append("The agent's own file is gone. This is the only copy.")
    if session.withdrawn:
        lines.append(f"{counted(session.withdrawn, 'message')} dropped by a rewind: see --withdrawn")
    if parent:
        lines.append(f"{'Subagent' if session.subagent else 'Fork'} of {parent.id}  {parent.title}")
    return lines + [f"Subagent {subagent.id}  {subagent.title}" for subagent in subagents]


def _message_json(position: int, message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "role": message.role,
        "time": iso_time(message.time),
        "text": message.text,
        "message": position,
    }
    optional = {
        "tool": message.tool or None,
        "files": [event._asdict() for event in message.files] or None,
        "answers": message.answers,
        "ok": message.ok,
        "exit_code": message.exit_code,
        "replayed": message.replayed or None,
    }
    return fields | {name: value for name, value in optional.items() if value is not None}
