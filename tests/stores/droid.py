from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_json, write_jsonl

STEM = f".factory/sessions/-work-shop/{SESSION_ID}"
USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")


def records(turn: Turn) -> list[dict]:
    def line(role, **block):
        return {"type": "message", "timestamp": turn.iso, "message": {"role": role, "content": [block]}}

    def tool(step, name, arguments, output):
        return [
            line("assistant", type="tool_use", id=turn.id(step), name=name, input=arguments),
            line("user", type="tool_result", tool_use_id=turn.id(step), content=output),
        ]

    patch = f"*** Begin Patch\n*** Update File: {turn.path}\n@@\n-{turn.old}\n+{turn.new}\n*** End Patch"
    miss = {"file_path": turn.failed_path, "old_str": turn.old, "new_str": turn.new}
    output = f"Error: Command failed (exit code: 3)\n{turn.command_output}"
    return [
        line("user", type="text", text=turn.prompt),
        line("assistant", type="thinking", thinking=turn.thinking),
        *tool("read", "Read", {"file_path": turn.path}, turn.read_output),
        *tool("edit", "ApplyPatch", {"input": patch}, '{"success":true}'),
        *tool("miss", "Edit", miss, f"Error: {turn.edit_error}"),
        *tool("run", "Execute", {"command": turn.command}, output),
        line("assistant", type="text", text=turn.reply),
    ]


def write(home: Path, turns: list[Turn]) -> None:
    start = {"type": "session_start", "id": SESSION_ID, "title": turns[0].prompt, "sessionTitle": TITLE}
    lines = [record for turn in turns for record in records(turn)]
    write_jsonl(home / f"{STEM}.jsonl", [start | {"version": 2, "cwd": turns[0].folder}, *lines])
    usage = {key: count * len(turns) for key, count in zip(USAGE_KEYS, TOKENS, strict=True)}
    write_json(home / f"{STEM}.settings.json", {"model": MODEL, "tokenUsage": usage})


STORES = [Store("droid", "jsonl", write, ["droid", "--resume", SESSION_ID])]
