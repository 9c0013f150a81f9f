from functools import partial
from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, gemini, write_jsonl

USAGE = {
    "promptTokenCount": TOKENS.input + TOKENS.cache_read,
    "candidatesTokenCount": TOKENS.output,
    "thoughtsTokenCount": 5,
    "cachedContentTokenCount": TOKENS.cache_read,
    "totalTokenCount": TOKENS.input + TOKENS.cache_read + TOKENS.output,
}


def records(turn: Turn) -> list[dict]:
    def record(kind, *parts, **rest):
        return {"type": kind, "message": {"parts": list(parts)}, **rest}

    bodies = [
        record("user", {"text": turn.prompt}),
        record("assistant", {"text": turn.thinking, "thought": True}),
    ]
    for call in gemini.calls(turn):
        outcome = {"callId": call["id"], "status": call["status"], "resultDisplay": call.get("resultDisplay")}
        bodies += [
            record("assistant", {"functionCall": {key: call[key] for key in ("id", "name", "args")}}),
            record("tool_result", *call["result"], toolCallResult=outcome),
        ]
    bodies += [
        record("assistant", {"text": turn.reply}, model=MODEL, usageMetadata=USAGE),
        {"type": "system", "subtype": "custom_title", "systemPayload": {"customTitle": TITLE}},
    ]
    envelope = {"sessionId": SESSION_ID, "cwd": turn.folder, "timestamp": turn.iso}
    return [{"uuid": turn.id(n), **envelope, **body} for n, body in enumerate(bodies)]


def write(home: Path, turns: list[Turn]) -> None:
    path = home / f".qwen/projects/-work-shop/chats/{SESSION_ID}.jsonl"
    write_jsonl(path, [record for turn in turns for record in records(turn)])


STORES = [
    Store("qwen", "jsonl", write, ["qwen", "--resume", SESSION_ID], ("cache writes",)),
    Store("qwen", "json", partial(gemini.write_document, agent="qwen"), None, ("cache writes",)),
]
