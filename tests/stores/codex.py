import json
from functools import partial
from pathlib import Path

import zstandard

from tests.reading import encode
from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_bytes, write_jsonl

ROLLOUT = f".codex/sessions/2026/03/10/rollout-2026-03-10T12-00-00-{SESSION_ID}.jsonl"


def records(turn: Turn, mode: str) -> list[dict]:
    def record(kind, **payload):
        return {"timestamp": turn.iso, "type": kind, "payload": payload}

    item, event = partial(record, "response_item"), partial(record, "event_msg")

    def patch(step, path, output):
        text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{turn.old}\n+{turn.new}\n*** End Patch"
        return [
            item(type="custom_tool_call", call_id=turn.id(step), name="apply_patch", input=text),
            item(type="custom_tool_call_output", call_id=turn.id(step), output=output),
        ]

    typed = [{"type": "input_text", "text": turn.prompt}]
    spent = {
        "input_tokens": TOKENS.input + TOKENS.cache_read,
        "cached_input_tokens": TOKENS.cache_read,
        "output_tokens": TOKENS.output,
    }
    total = {key: count * (turn.number + 1) for key, count in spent.items()}
    run, arguments = turn.id("run"), json.dumps({"cmd": turn.command})
    output = f"Process exited with code 3\nOutput:\n{turn.command_output}"
    header = record("session_meta", id=SESSION_ID, cwd=turn.folder, source="cli", history_mode=mode)
    return [
        *([] if turn.number else [header]),
        record("turn_context", model=MODEL, cwd=turn.folder),
        item(type="message", role="user", content=typed),
        event(type="user_message", message=turn.prompt)
        if mode == "legacy"
        else event(type="item_completed", item={"type": "UserMessage", "content": typed}),
        item(type="reasoning", summary=[{"type": "summary_text", "text": turn.thinking}]),
        *patch("edit", turn.path, f"Success. Updated the following files:\nM {turn.path}\n"),
        *patch("miss", turn.failed_path, f"apply_patch verification failed: {turn.edit_error}"),
        item(type="function_call", call_id=run, name="exec_command", arguments=arguments),
        item(type="function_call_output", call_id=run, output=output),
        item(type="message", role="assistant", content=[{"type": "output_text", "text": turn.reply}]),
        event(type="token_count", info={"total_token_usage": total, "last_token_usage": spent}),
    ]


def write(home: Path, turns: list[Turn], mode: str = "paginated", suffix: str = "") -> None:
    content = encode(record for turn in turns for record in records(turn, mode))
    write_bytes(home / (ROLLOUT + suffix), zstandard.compress(content) if suffix else content)
    write_jsonl(home / ".codex/session_index.jsonl", [{"id": SESSION_ID, "thread_name": TITLE}])


RESUME, LACKS = ["codex", "resume", SESSION_ID], ("reads", "cache writes")
STORES = [
    Store("codex", "paginated", write, RESUME, LACKS),
    Store("codex", "legacy", partial(write, mode="legacy"), RESUME, LACKS),
    Store("codex", "compressed", partial(write, suffix=".zst"), RESUME, LACKS),
]
