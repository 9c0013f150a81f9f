from pathlib import Path

from tests.stores import MODEL, SESSION_ID, START, TITLE, TOKENS, Store, Turn, _cline_tasks, write_json

METRICS = {"inputTokens": 110, "outputTokens": 20, "cacheReadTokens": 7, "cacheWriteTokens": 3}


def messages(turn: Turn) -> list[dict]:
    def said(role, block, **more):
        return {"role": role, "ts": turn.time, "content": [block], **more}

    def tool(step, name, arguments, **entry):
        call = {"type": "tool_use", "id": turn.id(step), "name": name, "input": arguments}
        content = [{"query": step, "success": "error" not in entry, **entry}]
        result = {"type": "tool_result", "tool_use_id": turn.id(step), "content": content}
        return [said("assistant", call), said("user", result)]

    edit = {"old_text": turn.old, "new_text": turn.new}
    ran = {"result": turn.command_output, "error": "Command exited with code 3"}
    return [
        said("user", {"type": "text", "text": f'<user_input mode="act">{turn.prompt}</user_input>'}),
        said("assistant", {"type": "thinking", "thinking": turn.thinking}),
        *tool("read", "read_files", {"files": [{"path": turn.path}]}, result=turn.read_output),
        *tool("edit", "editor", {"path": turn.path, **edit}, result="Edited"),
        *tool("miss", "editor", {"path": turn.failed_path, **edit}, error=turn.edit_error),
        *tool("run", "run_commands", {"commands": [turn.command]}, **ran),
        said("assistant", {"type": "text", "text": turn.reply}, modelInfo={"id": MODEL}, metrics=METRICS),
    ]


def write_session(home: Path, turns: list[Turn]) -> None:
    folder = home / ".cline/data/sessions" / SESSION_ID
    said = [message for turn in turns for message in messages(turn)]
    document = {"version": 1, "sessionId": SESSION_ID, "agent": "lead", "messages": said}
    write_json(folder / f"{SESSION_ID}.messages.json", document)
    write_json(folder / f"{SESSION_ID}.json", {"cwd": turns[0].folder, "metadata": {"title": TITLE}})


def write_task(home: Path, turns: list[Turn]) -> None:
    store = home / ".config/Code/User/globalStorage/saoudrizwan.claude-dev"
    said = [message for turn in turns for message in _cline_tasks.messages(turn, "replace_in_file", xml=True)]
    write_json(store / f"tasks/{START}/api_conversation_history.json", said)
    keys = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
    entry = {key: count * len(turns) for key, count in zip(keys, TOKENS, strict=True)}
    entry |= {"id": str(START), "ts": turns[-1].time, "task": turns[0].prompt, "modelId": MODEL}
    write_json(store / "state/taskHistory.json", [entry | {"cwdOnTaskInitialization": turns[0].folder}])


STORES = [
    Store("cline", "sessions", write_session, ["cline", "--id", SESSION_ID]),
    Store("cline", "tasks", write_task, None, ("title", "message times"), str(START)),
]
