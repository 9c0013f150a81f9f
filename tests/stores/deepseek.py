import json
from pathlib import Path

import zstandard

from tests.reading import encode
from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_bytes, write_jsonl

FOLDER = f".dsh/sessions/--work-shop--/{SESSION_ID}"
USAGE = dict(zip(("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"), TOKENS, strict=True))


def events(turn: Turn) -> list[tuple[str, dict]]:
    def text(words):
        return {"type": "text", "text": words}

    def agent(block, **rest):
        return "assistant/message", {"message": {"content": [block], "source": {"model": MODEL}}, **rest}

    def tool(step, name, arguments, output, failed=False):
        call = {"name": name, "arguments": json.dumps(arguments)}
        result = {
            "type": "tool-result",
            "toolCallId": turn.id(step),
            "content": [text(output)],
            "isError": failed,
        }
        return [
            agent({"type": "tool-call", "id": turn.id(step), **call}),
            ("tool/call", {"callId": turn.id(step), **call}),
            ("tool/result", {"message": {"content": [result]}}),
        ]

    edit = {"old_string": turn.old, "new_string": turn.new}
    return [
        ("user/message", {"source": {"kind": "user"}, "content": [text(turn.prompt)]}),
        agent({"type": "reasoning", "text": turn.thinking}),
        *tool("read", "read", {"file_path": turn.path}, turn.read_output),
        *tool("edit", "edit", {"file_path": turn.path, **edit}, "Updated."),
        *tool("miss", "edit", {"file_path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "bash", {"command": turn.command}, f"{turn.command_output}\n[exit code: 3]"),
        ("text-chunks", {"texts": [turn.reply[:9], turn.reply[9:]]}),
        agent(text(turn.reply), usage=USAGE),
        ("session/title", {"title": TITLE, "source": {"kind": "provider"}}),
    ]


def records(turns: list[Turn]) -> list[dict]:
    header = {"type": "session", "version": 0, "id": SESSION_ID, "createdAt": turns[0].time}
    timed = [(turn.time, *event) for turn in turns for event in events(turn)]
    lines = [
        {"type": kind, "seq": seq, "time": time, "data": data} for seq, (time, kind, data) in enumerate(timed)
    ]
    return [header | {"cwd": turns[0].folder}, *lines]


def write_frames(home: Path, turns: list[Turn]) -> None:
    frames = [zstandard.compress(encode([record])) for record in records(turns)]
    write_bytes(home / FOLDER / "session.jsonl.zstd", b"".join(frames))


def write_plain(home: Path, turns: list[Turn]) -> None:
    write_jsonl(home / FOLDER / "session.jsonl", records(turns))


STORES = [Store("deepseek", "zstd", write_frames, None), Store("deepseek", "plain", write_plain, None)]
