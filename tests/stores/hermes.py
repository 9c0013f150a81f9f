import json
from pathlib import Path

from tests.stores import EXIT_CODE, MODEL, TITLE, TOKENS, Store, Turn, write_database, write_json, write_jsonl

ID = "20260310_120000_ab12cd"


def messages(turn: Turn) -> list[dict]:
    def tool(step, name, arguments, **result):
        call = {"id": turn.id(step), "function": {"name": name, "arguments": json.dumps(arguments)}}
        return [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": json.dumps(result), "tool_call_id": turn.id(step)},
        ]

    edit = {"mode": "replace", "old_string": turn.old, "new_string": turn.new}
    diff = f"--- a\n+++ b\n@@ -1 +1 @@\n-{turn.old}\n+{turn.new}\n"
    return [
        {"role": "user", "content": turn.prompt},
        {"role": "assistant", "content": None, "reasoning": turn.thinking},
        *tool("read", "read_file", {"path": turn.path}, content=turn.read_output, total_lines=1),
        *tool(
            "edit", "patch", {"path": turn.path, **edit}, success=True, diff=diff, files_modified=[turn.path]
        ),
        *tool("miss", "patch", {"path": turn.failed_path, **edit}, success=False, error=turn.edit_error),
        *tool("run", "terminal", {"command": turn.command}, output=turn.command_output, exit_code=EXIT_CODE),
        {"role": "assistant", "content": turn.reply},
    ]


def write(home: Path, turns: list[Turn], folder: str = ".hermes") -> None:
    session = {"id": ID, "source": "cli", "title": TITLE, "model": MODEL, "cwd": turns[0].folder}
    session |= {f"{kind}_tokens": count * len(turns) for kind, count in TOKENS._asdict().items()}
    rows = [
        {"session_id": ID, "timestamp": turn.time / 1000, **one} for turn in turns for one in messages(turn)
    ]
    write_database(home / folder / "state.db", {"sessions": [session], "messages": rows})


def write_log(home: Path, turns: list[Turn]) -> None:
    lines = [{"timestamp": turn.iso, **one} for turn in turns for one in messages(turn)]
    write_jsonl(home / f".hermes/sessions/{ID}.jsonl", [{"role": "session_meta", "model": MODEL}, *lines])


def write_document(home: Path, turns: list[Turn]) -> None:
    header = {"session_id": ID, "model": MODEL, "session_start": turns[0].iso, "last_updated": turns[-1].iso}
    said = [one for turn in turns for one in messages(turn)]
    write_json(home / f".hermes/sessions/session_{ID}.json", header | {"messages": said})


STORES = [
    Store("hermes", "sqlite", write, ["hermes", "--resume", ID], session_id=ID),
    Store("hermes", "jsonl", write_log, None, ("folder", "title", "tokens"), ID),
    Store("hermes", "json", write_document, None, ("folder", "title", "tokens", "message times"), ID),
]
