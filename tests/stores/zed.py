import json
from pathlib import Path

import zstandard

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_database

DATABASE = ".local/share/zed/threads/threads.db"


def calls(turn: Turn) -> tuple[list[dict], list[dict]]:
    path, frozen = (f"shop/{Path(one).name}" for one in (turn.path, turn.failed_path))
    edits = [{"old_text": turn.old, "new_text": turn.new}]
    failure = f'Command "{turn.command}" failed with exit code 3.\n\n```\n{turn.command_output}\n```'
    steps = [
        ("read_file", {"path": path}, turn.read_output, False),
        ("edit_file", {"path": path, "edits": edits}, "Edited.", False),
        ("edit_file", {"path": frozen, "edits": edits}, turn.edit_error, True),
        ("terminal", {"command": turn.command, "cd": "shop"}, failure, False),
    ]
    uses = [{"id": turn.id(n), "name": step[0], "input": step[1]} for n, step in enumerate(steps)]
    results = [
        {"tool_use_id": turn.id(n), "content": {"Text": text}, "is_error": failed}
        for n, (_, _, text, failed) in enumerate(steps)
    ]
    return uses, results


def messages(turn: Turn) -> list:
    uses, results = calls(turn)
    content = [{"Thinking": {"text": turn.thinking}}]
    content += [{"ToolUse": use | {"input": {"type": "json", "value": use["input"]}}} for use in uses]
    answers = {one["tool_use_id"]: one | {"content": [one["content"]]} for one in results}
    return [
        {"User": {"content": [{"Text": turn.prompt}]}},
        {"Agent": {"content": content, "tool_results": answers}},
        "Resume",
        {"Agent": {"content": [{"Text": turn.reply}], "tool_results": {}}},
    ]


def older_messages(turn: Turn) -> list:
    uses, results = calls(turn)
    thinking = [{"type": "thinking", "text": turn.thinking}]
    return [
        {"role": "user", "segments": [{"type": "text", "text": turn.prompt}], "context": ""},
        {"role": "assistant", "segments": thinking, "tool_uses": uses, "tool_results": results},
        {"role": "assistant", "segments": [{"type": "text", "text": turn.reply}]},
    ]


def shared_fields(turns: list[Turn]) -> dict:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    usage = {name: count * len(turns) for name, count in zip(names, TOKENS, strict=True)}
    return {"model": {"provider": "test", "model": MODEL}, "cumulative_token_usage": usage}


def write(home: Path, turns: list[Turn], database: str = DATABASE) -> None:
    thread = {"version": "0.3.0", "messages": [one for turn in turns for one in messages(turn)]}
    packer = zstandard.ZstdCompressor(write_content_size=False)
    row = {"id": SESSION_ID, "summary": TITLE, "updated_at": turns[-1].iso, "created_at": turns[0].iso}
    row |= {"folder_paths": f"/another\n{turns[0].folder}", "folder_paths_order": "1,0", "data_type": "zstd"}
    row["data"] = packer.compress(json.dumps(thread | shared_fields(turns)).encode())
    write_database(home / database, {"threads": [row]})


def write_older(home: Path, turns: list[Turn]) -> None:
    project = {"worktree_snapshots": [{"worktree_path": turns[0].folder}], "timestamp": turns[0].iso}
    said = [one for turn in turns for one in older_messages(turn)]
    thread = {"version": "0.2.0", "initial_project_snapshot": project, "messages": said}
    row = {"id": SESSION_ID, "summary": TITLE, "updated_at": turns[-1].iso, "data_type": "json"}
    database = home / "Library/Application Support/Zed/threads/threads.db"
    write_database(database, {"threads": [row | {"data": thread | shared_fields(turns)}]})


STORES = [
    Store("zed", "0.3.0", write, None, ("message times",)),
    Store("zed", "0.2.0", write_older, None, ("message times",)),
]
