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


LACKS = ("message times", "cache reads", "cache writes")
STORES = [
    Store("vibe", "folder", write, ["vibe", "--resume", SESSION_ID], LACKS),
    Store("vibe", "file", write_older, ["vibe", "--resume", SESSION_ID], LACKS),
]
