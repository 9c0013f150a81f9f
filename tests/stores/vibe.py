import json
from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_json, write_jsonl

SESSION = f".vibe/logs/session/session_20260310_120000_{SESSION_ID[:8]}"


def messages(turn: Turn, *, older: bool = False) -> list[dict]:
    def tool(step, name, arguments, output):
        call = {"id": turn.id(step), "function": {"name": name, "arguments": json.dumps(arguments)}}
        return [
            {"role": "assistant", "message_id": turn.id(step), "tool_calls": [call]},
            {"role": "tool", "content": output, "name": name, "tool_call_id": turn.id(step)},
        ]

    editor, edit = "edit", {"old_string": turn.old, "new_string": turn.new}
    if older:
        blocks = f"<<<<<<< SEARCH\n{turn.old}\n=======\n{turn.new}\n>>>>>>> REPLACE"
        editor, edit = "search_replace", {"content": blocks}
    failure = f"<tool_error>bash failed\nReturn code: 3\nStdout: {turn.command_output}</tool_error>"
    return [
        {"role": "user", "content": turn.prompt, "injected": False, "message_id": turn.id("ask")},
        {"role": "assistant", "reasoning_content": turn.thinking, "message_id": turn.id("think")},
        *tool("read", "read_file", {"path": turn.path}, f"content: {turn.read_output}"),
        *tool("edit", editor, {"file_path": turn.path, **edit}, f"file: {turn.path}"),
        *tool(
            "miss",
            editor,
            {"file_path": turn.failed_path, **edit},
            f"<tool_error>{turn.edit_error}</tool_error>",
        ),
        *tool("run", "bash", {"command": turn.command}, failure),
        {"role": "assistant", "content": turn.reply, "message_id": turn.id("say")},
    ]


def meta(turns: list[Turn]) -> dict:
    return {
        "session_id": SESSION_ID,
        "start_time": turns[0].iso,
        "end_time": turns[-1].iso,
        "environment": {"working_directory": turns[0].folder},
        "title": TITLE,
        "title_source": "manual",
        "stats": {
            "session_prompt_tokens": TOKENS.input * len(turns),
            "session_completion_tokens": TOKENS.output * len(turns),
        },
        "config": {"active_model": MODEL},
    }


def write(home: Path, turns: list[Turn], folder: str = SESSION, **changes) -> None:
    write_jsonl(home / folder / "messages.jsonl", [one for turn in turns for one in messages(turn)])
    write_json(home / folder / "meta.json", meta(turns) | changes)


def write_older(home: Path, turns: list[Turn]) -> None:
    said = [one for turn in turns for one in messages(turn, older=True)]
    write_json(home / f"{SESSION}.json", {"metadata": meta(turns), "messages": said})


def entries(turn: Turn) -> list[dict]:
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}

    def effect(name, arguments, result=None, error=None):
        state = {"status": "completed", "output": {"structured_content": result}}
        return {
            "type": "effect",
            "detail": {"toolName": f"file_system.{name}", "input": arguments},
            "state": {"status": "failed", "error": {"message": error}} if error else state,
        }

    edit = {"content": [{"old_str": turn.old, "new_str": turn.new}]}
    happened = [
        message("user", turn.prompt),
        {"type": "reasoning", "text": turn.thinking},
        effect("read_file", {"path": turn.path}, {"content": turn.read_output}),
        effect("search_replace", {"file_path": turn.path, **edit}, {"file": turn.path}),
        effect("search_replace", {"file_path": turn.failed_path, **edit}, error=turn.edit_error),
        effect("bash", {"command": turn.command}, {"stderr": turn.command_output, "returncode": 3}),
        message("assistant", turn.reply),
    ]
    return [{"id": turn.id(step), "createdAt": turn.time, **one} for step, one in enumerate(happened)]


def write_unified(home: Path, turns: list[Turn], *more_steps: dict, **runtime) -> None:
    """The first turn is published, and the others are in the journal."""
    folder, count = home / ".vibe/logs/session/unified" / SESSION_ID, len(turns)
    spent = {"inputTokens": (TOKENS.input + TOKENS.cache_read) * count, "outputTokens": TOKENS.output * count}
    session = {"title": TITLE, "tokenUsage": spent | {"cachedInputTokens": TOKENS.cache_read * count}}
    steps = [{"op": "append_entry", "entry": one} for turn in turns[1:] for one in entries(turn)]
    steps += [{"op": "set_envelope", "state": {"session": session}}, *more_steps]
    store_format = "mistral.vibe.unified-session-store/v1"
    documents = {
        "CURRENT": {"generation": "1", "session_id": SESSION_ID, "store_format": store_format},
        "chunks/c1.json": entries(turns[0]),
        "generations/1/manifest.json": {
            "projection_state": {"chunks": ["c1"]},
            "recovery_journal_segment": {"path": "journal/2.jsonl"},
        },
        "generations/1/projection-state.json": {"snapshot": {"history": {"entries": []}}},
        "generations/1/runtime-state.json": {
            "session_metadata": {"cwd": turns[0].folder, "active_model": MODEL},
            **runtime,
        },
    }
    for name, document in documents.items():
        if not (folder / name).exists():
            write_json(folder / name, document)
    write_jsonl(folder / "journal/2.jsonl", [{"type": "projection_delta", "payload": {"delta": steps}}])


LACKS = ("message times", "cache reads", "cache writes")
STORES = [
    Store("vibe", "unified", write_unified, ["vibe", "--resume", SESSION_ID], ("cache writes",)),
    Store("vibe", "folder", write, ["vibe", "--resume", SESSION_ID], LACKS),
    Store("vibe", "file", write_older, ["vibe", "--resume", SESSION_ID], LACKS),
]
