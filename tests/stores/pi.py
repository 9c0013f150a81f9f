from pathlib import Path

from tests.stores import TITLE, Store, Turn, write_jsonl
from tests.stores._pi_family import FILE_NAME, UnderHome, entries

PATH = f".pi/agent/sessions/--work-shop--/{FILE_NAME}"


def write_tree(home: Path, turns: list[Turn]) -> None:
    header, *rest = entries(turns)
    write_jsonl(home / PATH, [header, {"type": "session_info", "name": TITLE}, *rest])


def write_flat(home: Path, turns: list[Turn]) -> None:
    def edit(turn, path):
        return {"path": path, "oldText": turn.old, "newText": turn.new}

    write_jsonl(home / PATH, entries(turns, edit, version=1))


RESUME = ["pi", "--session", UnderHome(PATH)]
STORES = [Store("pi", "tree", write_tree, RESUME), Store("pi", "flat", write_flat, RESUME, lacks=("title",))]
