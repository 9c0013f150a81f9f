from pathlib import Path

from tests.stores import TITLE, Store, Turn, write_jsonl
from tests.stores._pi_family import FILE_NAME, UnderHome, entries

PATH = f".omp/agent/sessions/-work-shop/{FILE_NAME}"


def write_with_slot(home: Path, turns: list[Turn]) -> None:
    def edit(turn, path):
        return {"input": f"[{path}#1A2B]\nPUT 1.=1:\n+{turn.new}\n"}

    write_jsonl(home / PATH, [{"type": "title", "v": 1, "title": TITLE, "pad": " "}, *entries(turns, edit)])


def write_header_first(home: Path, turns: list[Turn]) -> None:
    def edit(turn, path):
        return {"path": path, "edits": [{"op": "update", "diff": f"@@\n-{turn.old}\n+{turn.new}\n"}]}

    header, *rest = entries(turns, edit)
    write_jsonl(home / PATH, [header | {"title": TITLE}, *rest])


RESUME = ["omp", "--resume", UnderHome(PATH)]
STORES = [
    Store("omp", "slot", write_with_slot, RESUME, lacks=("old text",)),
    Store("omp", "header", write_header_first, RESUME),
]
