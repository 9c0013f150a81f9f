import json
from pathlib import Path

from tests.stores import MODEL, SESSION_ID, START, TITLE, Store, Turn, write_json, write_jsonl


def request(turn: Turn) -> dict:
    edit = {"oldString": turn.old, "newString": turn.new}
    miss = f"String replacement failed: {turn.edit_error}"
    steps = [
        ("copilot_readFile", "read_file", {"filePath": turn.path}, turn.read_output),
        ("copilot_replaceString", "replace_string_in_file", {"filePath": turn.path, **edit}, "Edited."),
        ("copilot_replaceString", "replace_string_in_file", {"filePath": turn.failed_path, **edit}, miss),
        ("run_in_terminal", "run_in_terminal", {"command": turn.command}, turn.command_output),
    ]
    shown = [{"kind": "toolInvocationSerialized", "toolId": step[0], "toolCallId": "other"} for step in steps]
    terminal = {"commandLine": {"original": turn.command}, "terminalCommandState": {"exitCode": 3}}
    shown[3]["toolSpecificData"] = terminal
    group = {"kind": "textEditGroup", "uri": {"path": turn.path}, "edits": [[{"text": turn.new}]]}
    shown[2:2] = [{"value": "\n```\n"}, group, {"value": "\n```\n"}]
    calls = [
        {"id": turn.id(n), "name": step[1], "arguments": json.dumps(step[2])} for n, step in enumerate(steps)
    ]
    results = {
        turn.id(n): {"content": [{"value": {"node": {"children": [{"text": step[3]}]}}}]}
        for n, step in enumerate(steps)
    }
    return {
        "timestamp": turn.time,
        "modelId": f"copilot/{MODEL}",
        "message": {"text": turn.prompt},
        "response": [{"kind": "thinking", "value": turn.thinking}, *shown, {"value": turn.reply}],
        "result": {
            "usage": {"promptTokens": 100, "completionTokens": 20},
            "metadata": {
                "toolCallRounds": [{"response": turn.reply, "toolCalls": calls}],
                "toolCallResults": results,
            },
        },
    }


def chat_folder(home: Path, turns: list[Turn]) -> Path:
    workspace = home / ".config/Code/User/workspaceStorage/5f0c"
    write_json(workspace / "workspace.json", {"folder": Path(turns[0].folder).as_uri()})
    return workspace / "chatSessions"


CHAT = {"version": 3, "sessionId": SESSION_ID, "creationDate": START, "requests": []}


def write_document(home: Path, turns: list[Turn]) -> None:
    chat = CHAT | {"customTitle": TITLE, "requests": [request(turn) for turn in turns]}
    write_json(chat_folder(home, turns) / f"{SESSION_ID}.json", chat)


def write_log(home: Path, turns: list[Turn]) -> None:
    log = [{"kind": 0, "v": CHAT}, {"kind": 1, "k": ["customTitle"], "v": TITLE}]
    for number, whole in enumerate(map(request, turns)):
        log += [
            {"kind": 2, "k": ["requests"], "v": [whole | {"response": [{"value": "Work"}], "result": None}]},
            {"kind": 2, "k": ["requests", number, "response"], "i": 0, "v": whole["response"]},
            {"kind": 1, "k": ["requests", number, "result"], "v": whole["result"]},
        ]
    write_jsonl(chat_folder(home, turns) / f"{SESSION_ID}.jsonl", log)


LACKS = ("cache reads", "cache writes")
STORES = [
    Store("copilot-vscode", "json", write_document, None, LACKS),
    Store("copilot-vscode", "jsonl", write_log, None, LACKS),
]
