from pathlib import Path

from tests.stores import MODEL, SESSION_ID, START, TITLE, Store, Turn, write_json


def items(turn: Turn) -> list[dict]:
    def said(role, content, **more):
        return {"message": {"role": role, "content": content}, **more}

    def tool(step, name, arguments, output, status="done"):
        call = {"id": turn.id(step), "function": {"name": name}}
        state = {"toolCall": call, "parsedArgs": arguments, "status": status, "output": [{"content": output}]}
        repeated = {"message": {"role": "tool", "toolCallId": turn.id(step), "content": output}}
        return [said("assistant", "", toolCallStates=[state]), repeated]

    edits = [{"old_string": turn.old, "new_string": turn.new}]
    edited = f"Edited\nDiff:\n--- a\n+++ a\n@@ -1 +1 @@\n-{turn.old}\n+{turn.new}\n"
    return [
        said("user", [{"type": "text", "text": turn.prompt}]),
        said("thinking", turn.thinking),
        *tool("read", "Read", {"filepath": turn.path}, turn.read_output),
        *tool("edit", "MultiEdit", {"file_path": turn.path, "edits": edits}, edited),
        *tool(
            "miss", "MultiEdit", {"file_path": turn.failed_path, "edits": edits}, turn.edit_error, "errored"
        ),
        *tool(
            "run", "Bash", {"command": turn.command}, f"Error (exit code 3): {turn.command_output}", "errored"
        ),
        said("assistant", turn.reply, promptLogs=[{"modelTitle": MODEL}]),
    ]


def write(home: Path, turns: list[Turn]) -> None:
    count = len(turns)
    cache = {"cachedTokens": 7 * count, "cacheWriteTokens": 3 * count}
    session = {
        "sessionId": SESSION_ID,
        "title": TITLE,
        "workspaceDirectory": Path(turns[0].folder).as_uri(),
        "history": [item for turn in turns for item in items(turn)],
        "usage": {"promptTokens": 100 * count, "completionTokens": 20 * count, "promptTokensDetails": cache},
    }
    write_json(home / f".continue/sessions/{SESSION_ID}.json", session)
    write_json(
        home / ".continue/sessions/sessions.json", [{"sessionId": SESSION_ID, "dateCreated": str(START)}]
    )


STORES = [Store("continue", "json", write, None, ("message times",))]
