"""The MCP server: one process for as long as its client stays, holding no lock between calls."""

import os
import sys
from contextlib import suppress
from importlib.metadata import version
from urllib.parse import unquote, urlsplit

from dejatui.agents.protocol import Object, Server
from dejatui.agents.tools import INSTRUCTIONS, TOOLS, Arguments
from dejatui.errors import UsageError
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.queries.whereabouts import sessions_named
from dejatui.index.updates.lookout import Lookout
from dejatui.recall.answers import Answer, Asking
from dejatui.recall.caller import caller_at
from dejatui.recall.freshness import Keeper
from dejatui.text.framing import framed

STALE = "The index is still being updated, so the newest sessions may be missing."


def serve() -> None:
    # Whatever else prints, such as a plug-in's reader, must not break a frame.
    output = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    history = History(Lookout(stays=True))
    Server(history, {"name": "dejatui", "version": version("dejatui")}, output).serve(sys.stdin.buffer)


class History:
    instructions = INSTRUCTIONS

    def __init__(self, lookout: Lookout | None = None) -> None:
        self._lookout, self._library = lookout, Library()
        self._started_in = "/"
        # Its folder may have been deleted, and other projects can be asked about all the same.
        with suppress(FileNotFoundError):
            self._started_in = os.getcwd()
        self._keeper = Keeper(self._library, self._started_in)
        # The first call will meet any trouble again, and has someone to tell.
        with suppress(Exception):
            self._keeper.keep_up()

    def listed(self) -> list[Object]:
        may_widen = True
        with suppress(Exception):
            may_widen = self._library.settings.all_projects
        return [tool.described(name, may_widen=may_widen) for name, tool in TOOLS.items()]

    def work_in(self, uris: list[str]) -> None:
        """An editor starts its servers in a folder of its own."""
        roots = [unquote(urlsplit(uri).path).rstrip("/") for uri in uris if uri.startswith("file:///")]
        is_inside = any(f"{self._started_in}/".startswith(f"{root}/") for root in roots)
        self._keeper.folder = roots[0] if roots and not is_inside else self._started_in

    def call(self, name: str, arguments: Object, meta: Object) -> tuple[str, bool]:
        try:
            return self._answer(name, Arguments(arguments), meta), False
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            return explain(error), True

    def _answer(self, name: str, given: Arguments, meta: Object) -> str:
        library = self._library
        all_projects = given.switch("all_projects")
        if all_projects and not library.settings.all_projects:
            raise UsageError("The user's settings keep recall to this project. Leave all_projects out.")
        session_id = _session_named(library, meta)
        transcripts = sessions_named(library, session_id).values() if session_id else ()
        own, keeper, tool = next(iter(transcripts), ""), self._keeper, TOOLS[name]

        def ask() -> Answer:
            return tool.answer(
                Asking(library, caller_at(library, keeper.folder, session_id), all_projects), given
            )

        if tool.only_reads and self._lookout:
            (recalled, remarks), is_current = keeper.answered(ask, self._lookout, own)
        else:
            is_current = keeper.keep_up(own)
            recalled, remarks = ask()
        return "\n".join([*[framed(recalled)] * bool(recalled), *remarks, *[STALE] * (not is_current)])


def _session_named(library: Library, meta: Object) -> str:
    """Codex names it in each call. Claude Code does so once, and not again when `/clear` starts another."""
    if isinstance(thread := meta.get("threadId"), str):
        return thread.encode(errors="replace").decode()
    named = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    for transcript in list(sessions_named(library, named).values())[:1] if named else ():
        with suppress(OSError, ValueError):
            beside = (one for one in os.scandir(os.path.dirname(transcript)) if one.name.endswith(".jsonl"))
            if max(beside, key=lambda one: one.stat().st_mtime_ns).path != transcript:
                return ""
    return named
