"""What Kimi Code records about a session outside its logs."""

import os
from functools import lru_cache

from dejatui.sources.base import Facts
from dejatui.sources.documents import read_side_file
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import read_records
from dejatui.sources.kimi import session_folder
from dejatui.sources.stamps import stamp_of_paths
from dejatui.sources.times import parse_time
from dejatui.sources.values import as_record, as_text, first_text

MAIN = "main"
UNTITLED = "New Session"


def describe(wire: str) -> tuple[Facts, int | None]:
    """The facts of one agent's log, and when its session was forked."""
    home = session_folder(wire)
    session = printable_path(os.path.basename(home) or wire)
    agent = printable_path(os.path.basename(os.path.dirname(wire)))
    state = as_record(read_side_file(os.path.join(home, "state.json")))
    folder = first_text(state, ("cwd", "workDir")) or _indexed_folder(home, session) or None
    forked_from = as_text(state.get("forkedFrom")) or None
    forked_at = parse_time(state.get("createdAt")) if forked_from else None
    if agent == MAIN:
        title = as_text(state.get("title")).strip()
        return Facts(
            session, folder, None if title == UNTITLED else title or None, parent_id=forked_from
        ), forked_at
    # Subagents are numbered within their session, so their names alone are no ids.
    parent = as_text(as_record(as_record(state.get("agents")).get(agent)).get("parentAgentId")) or MAIN
    parent_id = session if parent == MAIN else f"{session}:{parent}"
    return Facts(f"{session}:{agent}", folder, subagent=True, parent_id=parent_id), forked_at


def _indexed_folder(home: str, session: str) -> str | None:
    index = os.path.join(home.rsplit(os.sep, 3)[0], "session_index.jsonl")
    return _folders_by_session(index, stamp_of_paths([index])).get(session)


@lru_cache(maxsize=2)
def _folders_by_session(index: str, _stamp: int) -> dict[str, str]:
    try:
        return {as_text(line.get("sessionId")): as_text(line.get("workDir")) for line in read_records(index)}
    except OSError:
        return {}
