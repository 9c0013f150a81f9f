import json
from pathlib import Path

from tests.stores import MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_database, write_json


def part(kind: str, **data) -> dict:
    return {"type": kind, "data": data}


def messages(turn: Turn) -> list[tuple[str, list[dict]]]:
    def tool(step, name, arguments, output, failed=False):
        call = part("tool_call", id=turn.id(step), name=name, input=json.dumps(arguments), finished=True)
        result = part("tool_result", tool_call_id=turn.id(step), content=output, metadata="", is_error=failed)
        return [("assistant", [call, part("finish", reason="tool_use")]), ("tool", [result])]

    edit = {"old_string": turn.old, "new_string": turn.new}
    output = f"{turn.command_output}\nExit code 3\n\n<cwd>{turn.folder}</cwd>"
    return [
        ("user", [part("text", text=turn.prompt), part("finish", reason="stop", time=0)]),
        ("assistant", [part("reasoning", thinking=turn.thinking)]),
        *tool("read", "view", {"file_path": turn.path}, turn.read_output),
        *tool("edit", "edit", {"file_path": Path(turn.path).name, **edit}, "Content replaced."),
        *tool("miss", "edit", {"file_path": turn.failed_path, **edit}, turn.edit_error, True),
        *tool("run", "bash", {"command": turn.command}, output),
        ("assistant", [part("text", text=turn.reply)]),
    ]


def tables(turns: list[Turn]) -> dict[str, list[dict]]:
    session = {
        "id": SESSION_ID,
        "title": TITLE,
        "prompt_tokens": TOKENS.input * len(turns),
        "completion_tokens": TOKENS.output * len(turns),
        "updated_at": turns[-1].time // 1000,
    }
    rows = [
        {"id": turn.id(n), "session_id": SESSION_ID, "role": role, "parts": parts, "model": MODEL}
        | dict.fromkeys(("created_at", "updated_at"), turn.time // 1000)
        for turn in turns
        for n, (role, parts) in enumerate(messages(turn))
    ]
    return {"sessions": [session], "messages": rows}


def write(home: Path, turns: list[Turn]) -> None:
    folder = turns[0].folder
    listing = {"projects": [{"path": folder, "data_dir": f"{folder}/.crush"}]}
    write_json(home / ".local/share/crush/projects.json", listing)
    write_database(Path(folder, ".crush/crush.db"), tables(turns))


STORES = [
    Store("crush", "sqlite", write, ["crush", "--session", SESSION_ID], ("cache reads", "cache writes"))
]
