import json
from pathlib import Path
from urllib.parse import quote

from tests.stores import (
    MODEL,
    SESSION_ID,
    TITLE,
    TOKENS,
    Store,
    Turn,
    write_database,
    write_json,
    write_jsonl,
)

USAGE = {
    "inputTokens": TOKENS.input + TOKENS.cache_read + TOKENS.cache_write,
    "outputTokens": TOKENS.output,
    "cachedReadTokens": TOKENS.cache_read,
    "cacheCreationTokens": TOKENS.cache_write,
}


def calls(turn: Turn) -> list[tuple[str, str, dict, str, bool]]:
    """The id, tool, arguments, output and success of each."""
    edit = {"old_string": turn.old, "new_string": turn.new}
    return [
        (turn.id("read"), "read_file", {"target_file": turn.path}, turn.read_output, True),
        (turn.id("edit"), "search_replace", {"file_path": turn.path, **edit}, "Updated.", True),
        (turn.id("miss"), "search_replace", {"file_path": turn.failed_path, **edit}, turn.edit_error, False),
        (turn.id("run"), "run_terminal_command", {"command": turn.command}, turn.command_output, False),
    ]


def update(kind: str, time: int, **fields) -> dict:
    params = {"_meta": {"agentTimestampMs": time}, "update": {"sessionUpdate": kind, **fields}}
    return {"timestamp": time // 1000, "method": "session/update", "params": params}


def text(words: str) -> dict:
    return {"type": "text", "text": words}


def updates(turn: Turn):
    time = turn.time
    yield update("user_message_chunk", time, content=text(turn.prompt), _meta={"promptIndex": turn.number})
    yield update("agent_thought_chunk", time, content=text(turn.thinking))
    for call, tool, arguments, output, ok in calls(turn):
        yield update("tool_call", time, toolCallId=call, title=tool, rawInput=arguments)
        raw = {"exit_code": 3} if "command" in arguments else {}
        result = {"status": "completed" if ok or raw else "failed", "rawOutput": raw}
        content = [{"type": "content", "content": text(output)}]
        yield update("tool_call_update", time, toolCallId=call, content=content, **result)
    for piece in (turn.reply[:9], turn.reply[9:]):
        yield update("agent_message_chunk", time, content=text(piece))
    yield update("turn_completed", time, usage=USAGE | {"modelUsage": {MODEL: USAGE}})


def history(turn: Turn):
    yield {"type": "user", "content": [text(f"<user_query>\n{turn.prompt}\n</user_query>")]}
    yield {"type": "reasoning", "summary": [{"type": "summary_text", "text": turn.thinking}]}
    for call, tool, arguments, output, _ in calls(turn):
        yield {
            "type": "assistant",
            "tool_calls": [{"id": call, "name": tool, "arguments": json.dumps(arguments)}],
        }
        yield {"type": "tool_result", "tool_call_id": call, "content": output}
    yield {"type": "assistant", "content": turn.reply, "model_id": MODEL}


def messages(turn: Turn):
    yield {"role": "user", "content": turn.prompt}
    yield {"role": "assistant", "content": [{"type": "reasoning", "text": turn.thinking}]}
    for call, tool, arguments, output, ok in calls(turn):
        named = {"toolCallId": call, "toolName": tool}
        yield {"role": "assistant", "content": [{"type": "tool-call", **named, "input": arguments}]}
        answer = {"type": "json", "value": {"success": ok, "output": output}}
        yield {"role": "tool", "content": [{"type": "tool-result", **named, "output": answer}]}
    yield {"role": "assistant", "content": [text(turn.reply)]}


def write_summary(home: Path, turns: list[Turn], **more) -> Path:
    folder = home / ".grok/sessions" / quote(turns[0].folder, safe="")[-200:] / SESSION_ID
    summary = {"info": {"id": SESSION_ID, "cwd": turns[0].folder}, "generated_title": TITLE}
    times = {"created_at": turns[0].iso, "updated_at": turns[-1].iso}
    write_json(folder / "summary.json", summary | times | {"current_model_id": MODEL} | more)
    return folder


def write_updates(home: Path, turns: list[Turn]) -> None:
    write_jsonl(
        write_summary(home, turns) / "updates.jsonl", [one for turn in turns for one in updates(turn)]
    )


def write_history(home: Path, turns: list[Turn]) -> None:
    lines = [one for turn in turns for one in history(turn)]
    write_jsonl(write_summary(home, turns) / "chat_history.jsonl", lines)


def write_tables(home: Path, turns: list[Turn]) -> None:
    said = [(turn, message) for turn in turns for message in messages(turn)]
    rows = [
        {
            "session_id": SESSION_ID,
            "seq": seq,
            "role": one["role"],
            "message_json": one,
            "created_at": turn.iso,
        }
        for seq, (turn, one) in enumerate(said)
    ]
    session = {"id": SESSION_ID, "title": TITLE, "cwd_last": turns[0].folder, "model": MODEL}
    write_database(home / ".grok/grok.db", {"sessions": [session], "messages": rows})


RESUME = ["grok", "--resume", SESSION_ID]
STORES = [
    Store("grok", "updates", write_updates, RESUME),
    Store("grok", "history", write_history, RESUME, lacks=("message times", "outcomes", "tokens")),
    Store("grok", "sqlite", write_tables, None, lacks=("exit codes", "tokens")),
]
