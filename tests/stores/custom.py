from pathlib import Path

from tests.stores import EXIT_CODE, MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_jsonl


def lines(turn: Turn) -> list[dict]:
    edit = {"role": "edit", "old": turn.old, "new": turn.new}
    said = [
        {"role": "user", "text": turn.prompt},
        {"role": "thinking", "text": turn.thinking},
        {"role": "read", "path": turn.path, "output": turn.read_output},
        edit | {"path": turn.path},
        edit | {"path": turn.failed_path, "ok": False, "output": turn.edit_error},
        {"role": "command", "text": turn.command, "call": turn.id("run")},
        {"role": "output", "text": turn.command_output, "call": turn.id("run"), "exit_code": EXIT_CODE},
        {"role": "assistant", "text": turn.reply, "model": MODEL, "tokens": TOKENS._asdict()},
    ]
    return [line | {"time": turn.iso} for line in said]


def write(home: Path, turns: list[Turn]) -> None:
    header = {"dejatui": 1, "id": SESSION_ID, "folder": turns[0].folder, "title": TITLE}
    write_jsonl(home / "logs/one.jsonl", [header, *(line for turn in turns for line in lines(turn))])


STORES = [Store("custom", "1", write, None, environment=(("DEJATUI_CUSTOM_ROOT", "~/logs"),))]
