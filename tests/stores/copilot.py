from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, Store, Turn, write_bytes, write_jsonl

USAGE = {"inputTokens": 110, "outputTokens": 20, "cacheReadTokens": 7, "cacheWriteTokens": 3}


def events(turn: Turn) -> list[dict]:
    def tool(step, name, arguments, output, failed=False):
        call = {"toolCallId": turn.id(step), "arguments": arguments}
        outcome = {"error": {"message": output}} if failed else {"result": {"content": output}}
        return [
            ("assistant.message", {"content": "", "toolRequests": [call | {"name": name}]}),
            ("tool.execution_start", call | {"toolName": name}),
            ("tool.execution_complete", {"toolCallId": turn.id(step), "success": not failed, **outcome}),
        ]

    edit = {"old_str": turn.old, "new_str": turn.new}
    ran = f"{turn.command_output}\n<shellId: 0 completed with exit code 3>"
    opening = "session.resume" if turn.number else "session.start"
    happened = [
        (opening, {"sessionId": SESSION_ID, "context": {"cwd": turn.folder}}),
        ("user.message", {"content": turn.prompt, "transformedContent": f"<now/>{turn.prompt}"}),
        ("assistant.message", {"reasoningText": turn.thinking}),
        *tool("read", "view", {"path": turn.path}, turn.read_output),
        *tool("edit", "edit", {"path": turn.path, **edit}, "File updated."),
        *tool("miss", "edit", {"path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "bash", {"command": turn.command}, ran),
        ("assistant.message", {"content": turn.reply, "model": MODEL, "outputTokens": 20}),
        ("session.shutdown", {"modelMetrics": {MODEL: {"usage": USAGE}}}),
    ]
    return [{"type": kind, "data": data, "timestamp": turn.iso} for kind, data in happened]


def write_folder(home: Path, turns: list[Turn]) -> None:
    folder = home / ".copilot/session-state" / SESSION_ID
    write_jsonl(folder / "events.jsonl", [event for turn in turns for event in events(turn)])
    write_bytes(folder / "workspace.yaml", f"id: {SESSION_ID}\nname: {TITLE}\nsummary_count: 0\n".encode())


def write_flat(home: Path, turns: list[Turn]) -> None:
    path = home / f".copilot/session-state/{SESSION_ID}.jsonl"
    write_jsonl(path, [event for turn in turns for event in events(turn)])


RESUME = ["copilot", "--resume", SESSION_ID]
STORES = [
    Store("copilot", "folder", write_folder, RESUME),
    Store("copilot", "flat", write_flat, RESUME, ("title",)),
]
