"""`mcp` and `hook`: the commands that agents run."""

from dejatui.agents.payloads import EVENTS, FORMATS
from dejatui.cli.arguments import Options, Parser


def declare_mcp(parser: Parser) -> None:
    """It takes no arguments."""


def run_mcp(options: Options) -> None:
    from dejatui.agents.server import serve

    serve()


def declare_hook(parser: Parser) -> None:
    parser.add_argument(
        "event", choices=EVENTS, help="a session's start, a prompt, a command about to run, or compaction"
    )
    parser.add_argument(
        "--format", choices=FORMATS, default=FORMATS[0], help="the reply that the host expects"
    )
    parser.add_argument(
        "--with-digest", action="store_true", help="give a session's first prompt the opening digest too"
    )


def run_hook(options: Options) -> None:
    from dejatui.agents.hooks import answer_hook

    answer_hook(options.event, options.format, with_digest=options.with_digest)
