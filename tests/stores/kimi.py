from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_json, write_jsonl

SESSION = f"session_{SESSION_ID}"
FOLDER = f".kimi-code/sessions/wd_shop_0123456789ab/{SESSION}"
USAGE = dict(zip(("inputOther", "output", "inputCacheRead", "inputCacheCreation"), TOKENS, strict=True))


def message(text: str, **origin) -> dict:
    said = {"role": "user", "content": [{"type": "text", "text": text}], "origin": {"kind": "user"} | origin}
    return {"type": "context.append_message", "message": said}


def records(turn: Turn) -> list[dict]:
    def event(kind, **fields):
        return {
            "type": "context.append_loop_event",
            "event": {"type": kind, "stepUuid": turn.id("s"), **fields},
        }

    def tool(step, name, arguments, output, failed=False):
        return [
            event("tool.call", toolCallId=turn.id(step), name=name, args=arguments),
            event("tool.result", toolCallId=turn.id(step), result={"output": output, "isError": failed}),
        ]

    edit = {"old_string": turn.old, "new_string": turn.new}
    output = f"{turn.command_output}\nCommand failed with exit code: 3."
    found = [
        {"type": "turn.prompt", "input": [{"type": "text", "text": turn.prompt}]},
        message(turn.prompt),
        event("content.part", part={"type": "think", "think": turn.thinking}),
        *tool("read", "Read", {"path": turn.path}, turn.read_output),
        *tool("edit", "Edit", {"path": turn.path, **edit}, "Replaced."),
        *tool("miss", "Edit", {"path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "Bash", {"command": turn.command}, output, True),
        event("content.part", part={"type": "text", "text": turn.reply[:9]}),
        event("content.part", part={"type": "text", "text": turn.reply[9:]}),
        event("step.end", usage=USAGE),
        {"type": "usage.record", "model": MODEL, "usage": USAGE},
    ]
    return [record | {"time": turn.time} for record in found]


def writer(version: str, folder_key: str):
    def write(home: Path, turns: list[Turn]) -> None:
        write_json(home / FOLDER / "state.json", {"title": TITLE, folder_key: turns[0].folder})
        lines = [record for turn in turns for record in records(turn)]
        header = {"type": "metadata", "protocol_version": version}
        write_jsonl(home / FOLDER / "agents/main/wire.jsonl", [header, *lines])

    return write


STORES = [
    Store("kimi", version, writer(version, key), ["kimi", "--session", SESSION], session_id=SESSION)
    for version, key in (("1.4", "workDir"), ("1.5", "cwd"))
]
