import json
from pathlib import Path

import zstandard

from tests.stores import SESSION_ID, TITLE, Store, Turn, write_database, write_json, write_jsonl
from tests.stores._pi_family import entries

KEY = "agent:main:main"
SESSIONS = ".openclaw/agents/main/sessions"
DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"


def write_files(home: Path, turns: list[Turn]) -> None:
    write_jsonl(home / SESSIONS / f"{SESSION_ID}.jsonl", entries(turns, shell="exec"))
    write_json(home / SESSIONS / "sessions.json", {KEY: {"sessionId": SESSION_ID, "displayName": TITLE}})


def tables(turns: list[Turn]) -> dict[str, list[dict]]:
    def event(seq, entry):
        packed = zstandard.compress(json.dumps(entry).encode()) if seq % 5 == 4 else None
        return {
            "session_id": SESSION_ID,
            "seq": seq,
            "event_json": None if packed else entry,
            "event_zstd": packed,
        }

    window = {
        "session_id": SESSION_ID,
        "session_key": KEY,
        "updated_at": turns[-1].time,
        "display_name": TITLE,
    }
    return {
        "session_windows": [window],
        "session_nodes": [{"session_key": KEY, "current_session_id": SESSION_ID, "entry_json": {}}],
        "transcript_events": [event(*numbered) for numbered in enumerate(entries(turns, shell="exec"))],
    }


def write_tables(home: Path, turns: list[Turn]) -> None:
    write_database(home / DATABASE, tables(turns))


RESUME = ["openclaw", "chat", "--session", KEY]
STORES = [Store("openclaw", "jsonl", write_files, RESUME), Store("openclaw", "sqlite", write_tables, RESUME)]
