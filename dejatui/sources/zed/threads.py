"""Reads Zed's table of threads, each of which is one JSON document."""

from collections.abc import Iterator

from dejatui.sources.base import Batch, Facts, Member
from dejatui.sources.documents import decompress, embedded_record
from dejatui.sources.session_tables import list_sessions, require, session_row, snapshot, with_digests
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.untimed import spread_times
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text
from dejatui.sources.whole import whole_batches
from dejatui.sources.zed.messages import ZedConversation, is_prompt

COLUMNS = (
    *("summary", "updated_at", "data_type", "data"),
    *("parent_id", "folder_paths", "folder_paths_order", "created_at"),
)
TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
PLACEHOLDERS = ("New Thread", "New Agent Thread")


def members(path: str) -> list[Member]:
    with snapshot(path) as (database, _):
        require(database, "threads", "data_type", "data")
        # The length of a blob is known without reading it.
        listed = list_sessions(database, "threads", "updated_at", ("summary",), ["length(data)"])
        return with_digests(database, listed, "SELECT data FROM threads WHERE id = ?")


def read_member(path: str, key: str) -> Iterator[Batch]:
    with snapshot(path) as (database, _):
        row = session_row(database, "threads", COLUMNS, key)
    thread = _document(row)
    project = as_record(thread.get("initial_project_snapshot"))
    worktrees = [as_record(one) for one in as_list(project.get("worktree_snapshots"))]
    roots = _roots(row) or [root for one in worktrees if (root := as_text(one.get("worktree_path")))]
    talk, messages = ZedConversation(roots), as_list(thread.get("messages"))
    started = parse_time(row["created_at"]) or parse_time(project.get("timestamp"))
    times = spread_times(list(map(is_prompt, messages)), started, parse_time(row["updated_at"]))
    skipped = 0
    for message, time in zip(messages, times, strict=True):
        talk.recorder.time = time
        skipped += not talk.message(message)
    if skipped and not talk.recorder.position:
        raise OSError("the thread is in a format that this version does not know")
    title = as_text(row["summary"]) or first_text(thread, ("title", "summary"))
    parent = as_text(row["parent_id"] or as_record(thread.get("subagent_context")).get("parent_thread_id"))
    model = as_text(as_record(thread.get("model")).get("model")) or None
    git = as_record(worktrees[0].get("git_state")) if worktrees else {}
    facts = Facts(
        key,
        talk.folder,
        None if title in PLACEHOLDERS else title or None,
        as_text(git.get("current_branch")) or None,
        model,
        subagent=bool(parent),
        parent_id=parent or None,
        usage=_usage(thread, model).by_model(),
    )
    return whole_batches(talk.recorder, facts, skipped)


def _document(row: Record) -> Record:
    data = row["data"]
    if row["data_type"] == "zstd" and type(data) is bytes:
        data = decompress(data)
    thread = embedded_record(data)
    if type(thread.get("messages")) is not list:
        raise OSError("the thread is damaged, or in a format that this version does not know")
    return thread


def _roots(row: Record) -> list[str]:
    """In the order of the workspace. They are stored sorted, with each one's place beside them."""
    roots = [root for root in as_text(row["folder_paths"]).split("\n") if root]
    places = as_text(row["folder_paths_order"]).split(",")
    if len(places) != len(roots):
        return roots
    return [root for _, root in sorted(zip((place.zfill(4) for place in places), roots, strict=True))]


def _usage(thread: Record, model: str | None) -> TokenSums:
    usage = TokenSums()
    usage.add_fields(model, thread.get("cumulative_token_usage"), TOKENS)
    if not usage.by_model():
        # Some releases leave the total at zero, and count only the last request of each turn.
        requests = thread.get("request_token_usage")
        for request in as_record(requests).values() or as_list(requests):
            usage.add_fields(model, request, TOKENS)
    return usage
