from hashlib import sha256
from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_bytes, write_json, write_jsonl

USAGE = {"input": TOKENS.input + TOKENS.cache_read, "output": 15, "thoughts": 5, "cached": TOKENS.cache_read}
STEM = "session-2026-03-10T12-00-01990000"


def calls(turn: Turn) -> list[dict]:
    def call(step, name, arguments, **response):
        result = [{"functionResponse": {"id": turn.id(step), "name": name, "response": response}}]
        status = "error" if "error" in response else "success"
        return {"id": turn.id(step), "name": name, "args": arguments, "status": status, "result": result}

    edit = {"old_string": turn.old, "new_string": turn.new}
    diff = f"Index: a\n===\n--- a\tCurrent\n+++ a\tProposed\n@@ -1,1 +1,1 @@\n-{turn.old}\n+{turn.new}\n"
    shell = (
        f"Command: {turn.command}\nDirectory: (root)\nOutput: {turn.command_output}\nExit Code: 3\nSignal: 0"
    )
    return [
        call("read", "read_file", {"file_path": turn.path}, output=turn.read_output),
        call("edit", "replace", {"file_path": turn.path, **edit}, output="Done.")
        | {"resultDisplay": {"fileDiff": diff}},
        call("miss", "replace", {"file_path": turn.failed_path, **edit}, error=turn.edit_error),
        call("run", "run_shell_command", {"command": turn.command}, output=shell),
    ]


def messages(turn: Turn, agent: str = "gemini") -> list[dict]:
    thoughts = [{"subject": "", "description": turn.thinking}]
    bodies = [
        {"type": "user", "content": [{"text": turn.prompt}]},
        {"type": agent, "content": "", "thoughts": thoughts, "toolCalls": calls(turn), "model": MODEL},
        {"type": agent, "content": turn.reply, "tokens": USAGE, "model": MODEL},
    ]
    return [{"id": turn.id(n), "timestamp": turn.iso, **body} for n, body in enumerate(bodies)]


def header(turn: Turn) -> dict:
    digest = sha256(turn.folder.encode()).hexdigest()
    return {"sessionId": SESSION_ID, "projectHash": digest, "startTime": turn.iso}


def write_document(home: Path, turns: list[Turn], agent: str = "gemini") -> None:
    start = header(turns[0])
    document = start | {
        "summary": TITLE,
        "messages": [one for turn in turns for one in messages(turn, agent)],
    }
    write_json(home / f".{agent}/tmp/{start['projectHash']}/chats/{STEM}.json", document)


def write_log(home: Path, turns: list[Turn]) -> None:
    records = [header(turns[0])]
    for turn in turns:
        prompt, working, reply = messages(turn)
        copies = [part for call in working["toolCalls"] for part in call["result"]]
        echo = {"id": turn.id("echo"), "timestamp": turn.iso, "type": "user", "content": copies}
        records += [prompt, working | {"toolCalls": []}, working, echo, reply, {"$set": {"summary": TITLE}}]
    write_bytes(home / ".gemini/tmp/shop/.project_root", turns[0].folder.encode())
    write_jsonl(home / f".gemini/tmp/shop/chats/{STEM}.jsonl", records)


RESUME = ["gemini", "--resume", SESSION_ID]
STORES = [
    Store("gemini", "json", write_document, RESUME, ("cache writes",)),
    Store("gemini", "jsonl", write_log, RESUME, ("cache writes",)),
]
