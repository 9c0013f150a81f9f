from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_jsonl

USAGE = {
    "input_tokens": TOKENS.input,
    "output_tokens": TOKENS.output,
    "cache_read_input_tokens": TOKENS.cache_read,
    "cache_creation_input_tokens": TOKENS.cache_write,
}


def records(turn: Turn) -> list[dict]:
    def user(content):
        return {"role": "user", "content": content}

    def agent(**block):
        return {"role": "assistant", "id": turn.id("m"), "model": MODEL, "usage": USAGE, "content": [block]}

    def tool(step, name, arguments, output, failed=False):
        result = {"type": "tool_result", "tool_use_id": turn.id(step), "content": output, "is_error": failed}
        return [agent(type="tool_use", id=turn.id(step), name=name, input=arguments), user([result])]

    edit = {"old_string": turn.old, "new_string": turn.new}
    messages = [
        user(turn.prompt),
        agent(type="thinking", thinking=turn.thinking, signature="c2ln"),
        *tool("read", "Read", {"file_path": turn.path}, turn.read_output),
        *tool("edit", "Edit", {"file_path": turn.path, **edit}, "Updated."),
        *tool("miss", "Edit", {"file_path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "Bash", {"command": turn.command}, f"Exit code 3\n{turn.command_output}", True),
        agent(type="text", text=turn.reply),
    ]
    envelope = {"sessionId": SESSION_ID, "cwd": turn.folder, "timestamp": turn.iso}
    return [
        *({"type": m["role"], "uuid": turn.id(n), "message": m, **envelope} for n, m in enumerate(messages)),
        {"type": "ai-title", "aiTitle": TITLE},
    ]


def write(home: Path, turns: list[Turn]) -> None:
    path = home / f".claude/projects/-work-shop/{SESSION_ID}.jsonl"
    write_jsonl(path, [record for turn in turns for record in records(turn)])


STORES = [Store("claude", "jsonl", write, ["claude", "--resume", SESSION_ID])]
