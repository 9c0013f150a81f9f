from pathlib import Path

from tests.stores import EXIT_CODE, MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_json

THREAD_ID = f"T-{SESSION_ID}"
USAGE = {
    "model": MODEL,
    "inputTokens": TOKENS.input,
    "outputTokens": TOKENS.output,
    "cacheReadInputTokens": TOKENS.cache_read,
    "cacheCreationInputTokens": TOKENS.cache_write,
}


def messages(turn: Turn) -> list[dict]:
    def tool(step, name, arguments, status="done", **run):
        result = {"type": "tool_result", "toolUseID": turn.id(step), "run": {"status": status, **run}}
        call = {"type": "tool_use", "id": turn.id(step), "name": name, "input": arguments}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    edit = {"old_str": turn.old, "new_str": turn.new}
    diff = f"```diff\nIndex: a\n===\n--- a\n+++ a\n@@ -1,1 +1,1 @@\n-{turn.old}\n+{turn.new}\n```"
    return [
        {"role": "user", "content": [{"type": "text", "text": turn.prompt}], "meta": {"sentAt": turn.time}},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": turn.thinking}]},
        *tool("read", "Read", {"path": turn.path}, result={"content": turn.read_output}),
        *tool("edit", "edit_file", {"path": turn.path, **edit}, result={"diff": diff}),
        *tool(
            "miss",
            "edit_file",
            {"path": turn.failed_path, **edit},
            "error",
            error={"message": turn.edit_error},
        ),
        *tool(
            "run",
            "Bash",
            {"cmd": turn.command},
            result={"output": turn.command_output, "exitCode": EXIT_CODE},
        ),
        {"role": "assistant", "content": [{"type": "text", "text": turn.reply}], "usage": USAGE},
    ]


def write(home: Path, turns: list[Turn]) -> None:
    thread = {
        "id": THREAD_ID,
        "title": TITLE,
        "created": turns[0].time,
        "env": {"initial": {"trees": [{"uri": Path(turns[0].folder).as_uri()}]}},
        "messages": [message for turn in turns for message in messages(turn)],
    }
    write_json(home / f".local/share/amp/threads/{THREAD_ID}.json", thread)


STORES = [Store("amp", "json", write, ["amp", "threads", "continue", THREAD_ID], session_id=THREAD_ID)]
