import json
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from tests.stores import (
    EXIT_CODE,
    MODEL,
    SESSION_ID,
    TITLE,
    TOKENS,
    Store,
    Turn,
    write_bytes,
    write_database,
    write_json,
    write_jsonl,
)
from tests.stores._protobuf import packed

USER_FOLDER = ".config/Cursor/User"
SCHEMA = "".join(
    f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"
    for table in ("ItemTable", "cursorDiskKV")
)


def calls(turn: Turn) -> list[tuple[str, dict]]:
    edit = {"old_string": turn.old, "new_string": turn.new}
    return [
        ("Read", {"path": turn.path}),
        ("StrReplace", {"path": turn.path, **edit}),
        ("StrReplace", {"path": turn.failed_path, **edit}),
        ("Shell", {"command": turn.command}),
    ]


def query(turn: Turn) -> str:
    sent = datetime.fromtimestamp(turn.time / 1000, UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
    return f"<timestamp>{sent}</timestamp>\n<user_query>\n{turn.prompt}\n</user_query>"


def transcripts(home: Path, turn: Turn) -> Path:
    return home / ".cursor/projects" / turn.folder[1:].replace("/", "-") / "agent-transcripts"


def write_transcript(home: Path, turns: list[Turn]) -> None:
    records = []
    for turn in turns:
        uses = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in calls(turn)]
        records += [
            {"role": "user", "message": {"content": [{"type": "text", "text": query(turn)}]}},
            {"role": "assistant", "message": {"content": [{"type": "text", "text": "[REDACTED]"}, *uses]}},
            {
                "role": "assistant",
                "message": {"content": [{"type": "text", "text": f"{turn.reply}\n\n[REDACTED]"}]},
            },
            {"type": "turn_ended", "status": "success"},
        ]
    write_jsonl(transcripts(home, turns[0]) / SESSION_ID / f"{SESSION_ID}.jsonl", records)


def write_text(home: Path, turns: list[Turn]) -> None:
    lines = []
    for turn in turns:
        lines += ["user:", query(turn), "", "assistant:", f"[Thinking] {turn.thinking}"]
        for name, arguments in calls(turn):
            lines += [f"[Tool call] {name}", *(f"  {key}: {value}" for key, value in arguments.items())]
            lines += ["", f"[Tool result] {name}", ""]
        lines += [turn.reply, ""]
    write_bytes(transcripts(home, turns[0]) / f"{SESSION_ID}.txt", "\n".join(lines).encode())


def model_messages(turn: Turn) -> list[dict]:
    shell = f"Exit code: 3\n\nCommand output:\n\n```\n{turn.command_output}\n```\n\nCommand completed."
    outputs = (turn.read_output, "Updated.", turn.edit_error, shell)
    messages = [
        {"role": "user", "content": [{"type": "text", "text": query(turn)}]},
        {"role": "assistant", "content": [{"type": "reasoning", "text": turn.thinking}]},
    ]
    for step, ((name, arguments), output) in enumerate(zip(calls(turn), outputs, strict=True)):
        named = {"toolCallId": turn.id(step), "toolName": name}
        options = {"cursor": {"highLevelToolCallResult": {"isError": output == turn.edit_error}}}
        messages += [
            {"role": "assistant", "content": [{"type": "tool-call", **named, "args": arguments}]},
            {
                "role": "tool",
                "content": [{"type": "tool-result", **named, "result": output}],
                "providerOptions": options,
            },
        ]
    return [*messages, {"role": "assistant", "content": turn.reply}]


def write_chat(home: Path, turns: list[Turn], summarised: int = 0) -> None:
    """The first `summarised` messages are in an archive, as after a compaction."""
    blobs = {}

    def stored(content: bytes) -> bytes:
        blobs[sha256(content).hexdigest()] = content
        return sha256(content).digest()

    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "<user_info>x</user_info>"},
    ]
    messages += [message for turn in turns for message in model_messages(turn)]
    digests = [stored(json.dumps(message).encode()) for message in messages]
    root = stored(packed({1: digests[summarised:], 13: stored(packed({1: digests[:summarised]}))}))
    chat = {"agentId": SESSION_ID, "name": TITLE, "createdAt": turns[0].time, "lastUsedModel": MODEL}
    chat["latestRootBlobId"] = root.hex()
    folder = home / ".cursor/chats/0f0f" / SESSION_ID
    tables = {
        "meta": [{"key": "0", "value": json.dumps(chat).encode().hex()}],
        "blobs": [{"id": digest, "data": content} for digest, content in sorted(blobs.items())],
    }
    write_database(folder / "store.db", tables)
    write_json(folder / "meta.json", {"cwd": turns[0].folder})


def tool_bubble(name: str, arguments: dict, result: dict | None, status: str = "completed", **rest) -> dict:
    encoded = {"rawArgs": json.dumps(arguments), "result": result and json.dumps(result)}
    return {"type": 2, "toolFormerData": {"name": name, "status": status, **encoded, **rest}}


def bubbles(turn: Turn) -> list[dict]:
    edit = {"old_string": turn.old, "new_string": turn.new}
    error = json.dumps({"modelVisibleErrorMessage": turn.edit_error})
    spent = {"inputTokens": TOKENS.input, "outputTokens": TOKENS.output}
    bodies = [
        {"type": 1, "text": turn.prompt},
        {"type": 2, "capabilityType": 30, "thinking": {"text": turn.thinking}},
        tool_bubble("read_file", {"target_file": turn.path}, {"contents": turn.read_output}),
        tool_bubble("search_replace", {"file_path": turn.path, **edit}, {}),
        tool_bubble("search_replace", {"file_path": turn.failed_path, **edit}, None, "error", error=error),
        tool_bubble(
            "run_terminal_cmd",
            {"command": turn.command},
            {"output": turn.command_output, "exitCode": EXIT_CODE},
        ),
        {"type": 2, "text": turn.reply, "modelInfo": {"modelName": MODEL}, "tokenCount": spent},
    ]
    return [{"bubbleId": turn.id(9 - n), "createdAt": turn.iso, **body} for n, body in enumerate(bodies)]


def chat_rows(chat_id: str, listed: list[dict], **chat) -> dict:
    listed = [{"bubbleId": str(number)} | bubble for number, bubble in enumerate(listed)]
    headers = [{"bubbleId": bubble["bubbleId"], "type": bubble["type"]} for bubble in listed]
    rows = {f"bubbleId:{chat_id}:{bubble['bubbleId']}": bubble for bubble in reversed(listed)}
    return rows | {f"composerData:{chat_id}": {"fullConversationHeadersOnly": headers, **chat}}


def write_state(path: Path, chats: dict, items: dict) -> None:
    tables = {"cursorDiskKV": chats, "ItemTable": items}
    rows = {name: [{"key": k, "value": v} for k, v in table.items()] for name, table in tables.items()}
    write_database(path / "state.vscdb", rows, SCHEMA)


def write_editor(home: Path, turns: list[Turn]) -> None:
    rows = chat_rows(SESSION_ID, [bubble for turn in turns for bubble in bubbles(turn)], name=TITLE)
    header = {"composerId": SESSION_ID, "workspaceIdentifier": {"uri": {"fsPath": turns[0].folder}}}
    write_state(
        home / USER_FOLDER / "globalStorage", rows, {"composer.composerHeaders": {"allComposers": [header]}}
    )


def write_inline(home: Path, turns: list[Turn]) -> None:
    user = home / "Library/Application Support/Cursor/User"
    chat = {"name": TITLE, "conversation": [bubble for turn in turns for bubble in bubbles(turn)]}
    write_state(user / "globalStorage", {f"composerData:{SESSION_ID}": chat}, {})
    listed = {"composer.composerData": {"allComposers": [{"composerId": SESSION_ID}]}}
    write_state(user / "workspaceStorage/a1", {}, listed)
    write_json(user / "workspaceStorage/a1/workspace.json", {"folder": Path(turns[0].folder).as_uri()})


RESUME = ["cursor-agent", "--resume", SESSION_ID]
BARE = ("title", "model", "tokens", "outputs", "outcomes")
STORES = [
    Store("cursor", "editor", write_editor, None, ("cache reads", "cache writes")),
    Store("cursor", "inline", write_inline, None, ("cache reads", "cache writes")),
    Store("cursor", "cli", write_chat, RESUME, ("tokens",)),
    Store("cursor", "jsonl", write_transcript, RESUME, (*BARE, "thinking")),
    Store("cursor", "txt", write_text, RESUME, BARE),
]
