from functools import partial
from pathlib import Path

from tests.stores import SESSION_ID, Store, Turn, _cline_tasks, write_json


def write(store: str, xml: bool, home: Path, turns: list[Turn]) -> None:
    folder, count = home / store / "tasks" / SESSION_ID, len(turns)
    said = [
        one | {"ts": turn.time} for turn in turns for one in _cline_tasks.messages(turn, "apply_diff", xml)
    ]
    write_json(folder / "api_conversation_history.json", said)
    entry = {
        "tokensIn": 110 * count,
        "tokensOut": 20 * count,
        "cacheReads": 7 * count,
        "cacheWrites": 3 * count,
    }
    entry |= {"id": SESSION_ID, "ts": turns[-1].time, "task": turns[0].prompt, "workspace": turns[0].folder}
    write_json(folder / "history_item.json", entry)


EXTENSION = "Library/Application Support/Cursor/User/globalStorage/rooveterinaryinc.roo-cline"
CLI = ".vscode-mock/global-storage"
STORES = [
    Store("roo", "xml", partial(write, EXTENSION, True), None, ("title",)),
    Store("roo", "native", partial(write, CLI, False), ["roo", "--session-id", SESSION_ID], ("title",)),
]
