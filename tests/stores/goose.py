from pathlib import Path

from tests.stores import MODEL, TITLE, TOKENS, Store, Turn, write_database, write_jsonl

ID = "20260310_1"
SESSIONS = ".local/share/goose/sessions"


def messages(turn: Turn, *, older: bool) -> list[tuple[str, list[dict]]]:
    def tool(step, name, arguments, output, failed=False):
        if older:
            copies = [{"annotations": {"audience": [reader]}} for reader in ("assistant", "user")]
            name, value = "developer__" + name, [{"type": "text", "text": output, **copy} for copy in copies]
        else:
            value = {"content": [{"type": "text", "text": output}], "isError": failed}
        result = (
            {"status": "error", "error": output}
            if older and failed
            else {"status": "success", "value": value}
        )
        call = {"status": "success", "value": {"name": name, "arguments": arguments}}
        return [
            ("assistant", [{"type": "toolRequest", "id": turn.id(step), "toolCall": call}]),
            ("user", [{"type": "toolResponse", "id": turn.id(step), "toolResult": result}]),
        ]

    editor, edit = "edit", {"before": turn.old, "after": turn.new}
    if older:
        editor, edit = "text_editor", {"command": "str_replace", "old_str": turn.old, "new_str": turn.new}
    output = turn.command_output + "\nCommand exited with code 3" * (not older)
    return [
        ("user", [{"type": "text", "text": turn.prompt}]),
        ("assistant", [{"type": "thinking", "thinking": turn.thinking}]),
        *tool("read", "text_editor", {"command": "view", "path": turn.path}, turn.read_output),
        *tool("edit", editor, {"path": turn.path, **edit}, "Edited."),
        *tool("miss", editor, {"path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "shell", {"command": turn.command}, output, not older),
        ("assistant", [{"type": "text", "text": turn.reply}]),
    ]


def tables(turns: list[Turn]) -> dict[str, list[dict]]:
    session = {
        "id": ID,
        "name": TITLE,
        "working_dir": turns[0].folder,
        "updated_at": turns[-1].iso[:19].replace("T", " "),
        "model_config_json": {"model_name": MODEL},
        "accumulated_input_tokens": (TOKENS.input + TOKENS.cache_read + TOKENS.cache_write) * len(turns),
        "accumulated_output_tokens": TOKENS.output * len(turns),
        "accumulated_cache_read_tokens": TOKENS.cache_read * len(turns),
        "accumulated_cache_write_tokens": TOKENS.cache_write * len(turns),
    }
    rows = [
        # Rows are in seconds or in milliseconds.
        {"session_id": ID, "role": role, "content_json": content, "created_timestamp": turn.time // unit}
        for turn in turns
        for unit in [1000 if turn.number % 2 else 1]
        for role, content in messages(turn, older=False)
    ]
    return {"sessions": [session], "messages": rows}


def write(home: Path, turns: list[Turn]) -> None:
    write_database(home / SESSIONS / "sessions.db", tables(turns))


def write_file(home: Path, turns: list[Turn]) -> None:
    header = {
        "description": TITLE,
        "working_dir": turns[0].folder,
        "accumulated_input_tokens": TOKENS.input * len(turns),
        "accumulated_output_tokens": TOKENS.output * len(turns),
    }
    lines = [
        {"role": role, "created": turn.time // 1000, "content": content}
        for turn in turns
        for role, content in messages(turn, older=True)
    ]
    write_jsonl(home / SESSIONS / f"{ID}.jsonl", [header, *lines])


RESUME = ["goose", "session", "--resume", "--session-id", ID]
STORES = [
    Store("goose", "sqlite", write, RESUME, session_id=ID),
    Store(
        "goose", "jsonl", write_file, RESUME, ("model", "command outcomes", "cache reads", "cache writes"), ID
    ),
]
