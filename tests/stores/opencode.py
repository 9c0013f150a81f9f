from pathlib import Path

from tests.stores import EXIT_CODE, MODEL, START, TITLE, TOKENS, Store, Turn, write_database, write_json

ID = "ses_0000000000testSession"
DATA = ".local/share/opencode"
USAGE = {
    "input": TOKENS.input,
    "output": TOKENS.output - 5,
    "reasoning": 5,
    "cache": {"read": TOKENS.cache_read, "write": TOKENS.cache_write},
}


def calls(turn: Turn, path_key: str, shell: str) -> list[tuple]:
    edit = {"oldString": turn.old, "newString": turn.new}
    diff = f"Index: {turn.path}\n===\n--- a\n+++ b\n@@ -1,1 +1,1 @@\n-{turn.old}\n+{turn.new}\n"
    applied = {"diff": diff} if shell == "bash" else {"files": [{"file": "elsewhere.py", "patch": diff}]}
    return [
        ("read", {path_key: turn.path}, turn.read_output, {"preview": turn.read_output}),
        ("edit", {path_key: turn.path, **edit}, "Edit applied.", applied),
        ("edit", {path_key: turn.failed_path, **edit}, turn.edit_error, None),
        (shell, {"command": turn.command}, turn.command_output, {"exit": EXIT_CODE}),
    ]


def messages(turns: list[Turn]) -> list[tuple[str, dict, list[dict]]]:
    """In the form of 1.x: each one's id, data and parts."""
    made = []
    for turn in turns:
        parts = [{"type": "reasoning", "text": turn.thinking}]
        for step, (tool, arguments, output, metadata) in enumerate(calls(turn, "filePath", "bash")):
            state = {"status": "completed", "output": output, "metadata": metadata}
            state = {"input": arguments, **(state if metadata else {"status": "error", "error": output})}
            parts.append({"type": "tool", "tool": tool, "callID": turn.id(step), "state": state})
        parts.append({"type": "text", "text": turn.reply})
        time = {"created": turn.time}
        made += [
            (turn.id("m0"), {"role": "user", "time": time}, [{"type": "text", "text": turn.prompt}]),
            (turn.id("m1"), {"role": "assistant", "time": time, "modelID": MODEL, "tokens": USAGE}, parts),
        ]
    return made


def session_row(folder: str, **changes) -> dict:
    row = {"id": ID, "directory": folder, "title": TITLE, "time_created": START, "time_updated": START}
    return row | changes


def tables_1(session: dict, made: list[tuple[str, dict, list[dict]]]) -> dict[str, list[dict]]:
    tables = {"session": [session], "message": [], "part": []}
    for key, data, parts in made:
        time = data["time"]["created"]
        row = {"session_id": session["id"], "time_created": time, "time_updated": time}
        tables["message"].append({"id": key, **row, "data": data})
        tables["part"] += [
            {"id": f"{key}-{n}", "message_id": key, **row, "data": part} for n, part in enumerate(parts)
        ]
    return tables


def typed_messages(turns: list[Turn]) -> list[tuple[str, dict]]:
    made = []
    for turn in turns:
        content = [{"type": "reasoning", "text": turn.thinking}]
        for step, (tool, arguments, output, metadata) in enumerate(calls(turn, "path", "shell")):
            done = {
                "status": "completed",
                "content": [{"type": "text", "text": output}],
                "metadata": metadata,
            }
            state = done if metadata else {"status": "error", "error": {"message": output}}
            content.append(
                {"type": "tool", "name": tool, "id": turn.id(step), "state": {"input": arguments, **state}}
            )
        content.append({"type": "text", "text": turn.reply})
        time = {"created": turn.time}
        made += [
            ("user", {"time": time, "text": turn.prompt}),
            ("assistant", {"time": time, "model": {"id": MODEL}, "tokens": USAGE, "content": content}),
            ("idle", {"time": time}),
        ]
    return made


def tables_2(session: dict, made: list[tuple[str, dict]]) -> dict[str, list[dict]]:
    rows = [
        {"id": f"m{n}", "session_id": session["id"], "type": kind, "seq": 3 * n, "data": data}
        | dict.fromkeys(("time_created", "time_updated"), data["time"]["created"])
        for n, (kind, data) in enumerate(made)
    ]
    return {"session_v2": [session], "session_message": rows}


def write_tree(home: Path, turns: list[Turn]) -> None:
    storage = home / DATA / "storage"
    session = {"id": ID, "directory": turns[0].folder, "title": TITLE, "time": {"created": START}}
    write_json(storage / f"session/project/{ID}.json", session)
    for key, data, parts in messages(turns):
        write_json(storage / f"message/{ID}/{key}.json", {"id": key, **data})
        for n, part in enumerate(parts):
            write_json(storage / f"part/{key}/{key}-{n}.json", {"id": f"{key}-{n}", **part})


def write_1(home: Path, turns: list[Turn]) -> None:
    write_database(home / DATA / "opencode.db", tables_1(session_row(turns[0].folder), messages(turns)))


def write_2(home: Path, turns: list[Turn]) -> None:
    tables = tables_2(session_row(turns[0].folder), typed_messages(turns))
    write_database(home / DATA / "opencode-next.db", tables)


STORES = [
    Store("opencode", generation, write, ["opencode", "--session", ID], session_id=ID)
    for generation, write in (("tree", write_tree), ("1.x", write_1), ("2.x", write_2))
]
