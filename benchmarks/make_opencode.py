"""Writes a synthetic opencode 1.19 database, with the tables and indexes that hold its sessions."""

import json
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.make_history import ALNUM, END, World, steps

DATABASE = ".local/share/opencode/opencode.db"
MODEL = {"providerID": "anthropic", "modelID": "claude-sonnet-4-5"}
MEDIAN_SESSION_BYTES = 250_000
YEAR = 365 * 86_400_000
SCHEMA = """
CREATE TABLE project (
    id text PRIMARY KEY, worktree text NOT NULL, vcs text, name text,
    time_created integer NOT NULL, time_updated integer NOT NULL, sandboxes text NOT NULL
);
CREATE TABLE session (
    id text PRIMARY KEY, project_id text NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    workspace_id text, parent_id text, slug text NOT NULL, directory text NOT NULL, path text,
    title text NOT NULL, version text NOT NULL, share_url text, summary_additions integer,
    summary_deletions integer, summary_files integer, summary_diffs text, metadata text,
    cost real DEFAULT 0 NOT NULL, tokens_input integer DEFAULT 0 NOT NULL,
    tokens_output integer DEFAULT 0 NOT NULL, tokens_reasoning integer DEFAULT 0 NOT NULL,
    tokens_cache_read integer DEFAULT 0 NOT NULL, tokens_cache_write integer DEFAULT 0 NOT NULL,
    revert text, permission text, agent text, model text, time_created integer NOT NULL,
    time_updated integer NOT NULL, time_compacting integer, time_archived integer
);
CREATE TABLE message (
    id text PRIMARY KEY, session_id text NOT NULL REFERENCES session (id) ON DELETE CASCADE,
    time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL
);
CREATE TABLE part (
    id text PRIMARY KEY, message_id text NOT NULL REFERENCES message (id) ON DELETE CASCADE,
    session_id text NOT NULL, time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL
);
CREATE TABLE session_message (
    id text PRIMARY KEY, session_id text NOT NULL REFERENCES session (id) ON DELETE CASCADE,
    type text NOT NULL, seq integer NOT NULL, time_created integer NOT NULL, time_updated integer NOT NULL,
    data text NOT NULL
);
CREATE TABLE event_sequence (aggregate_id text PRIMARY KEY, seq integer NOT NULL, owner_id text);
CREATE INDEX session_project_idx ON session (project_id);
CREATE INDEX session_workspace_idx ON session (workspace_id);
CREATE INDEX session_parent_idx ON session (parent_id);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);
CREATE INDEX part_session_idx ON part (session_id);
CREATE UNIQUE INDEX session_message_session_seq_idx ON session_message (session_id, seq);
CREATE INDEX session_message_session_type_seq_idx ON session_message (session_id, type, seq);
CREATE INDEX session_message_session_time_created_id_idx ON session_message (session_id, time_created, id);
CREATE INDEX session_message_time_created_idx ON session_message (time_created);
"""


def write_store(home: Path, megabytes: int, seed: int) -> list[str]:
    """Writes a year of sessions, and returns their ids, oldest first."""
    path, total = home / DATABASE, megabytes * 1_000_000
    path.parent.mkdir(parents=True, exist_ok=True)
    world, sessions = World(seed, projects=8 + megabytes // 40), []
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;" + SCHEMA)
        used = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        while (written := database.execute(used).fetchone()[0]) < total:
            size = min(world.rng.lognormvariate(0, 1.45) * MEDIAN_SESSION_BYTES, total / 16, total - written)
            now = int(END.timestamp() * 1000 - YEAR * (1 - written / total))
            sessions.append(_write_session(database, world, size, now))
        database.commit()
        database.execute("PRAGMA journal_mode = WAL")
    return sessions


def add_message(home: Path, session_id: str, text: str) -> None:
    """Adds a prompt, in one transaction."""
    with closing(sqlite3.connect(home / DATABASE)) as database, database:
        [last] = database.execute("SELECT time_updated FROM session WHERE id = ?", (session_id,)).fetchone()
        now = max(int(time.time() * 1000), last + 1)
        _add_prompt(database, random.Random(f"{session_id} {now}"), session_id, now, text)


def _new_id(rng: random.Random, prefix: str, now: int, counter: int = 1) -> str:
    """Ids sort by time: those of sessions newest first, and the others oldest first."""
    clock = now * 4096 + counter
    clock = (~clock if prefix == "ses" else clock) % (1 << 48)
    return f"{prefix}_{clock:012x}{''.join(rng.choices(ALNUM, k=14))}"


def _add(
    database: sqlite3.Connection, rng: random.Random, session: str, now: int, data: dict, parts: list[dict]
) -> tuple[str, int]:
    """Returns the message's id, and the size of its JSON and that of its parts."""
    key = _new_id(rng, "msg", now)
    texts = [json.dumps(one, ensure_ascii=False, separators=(",", ":")) for one in (data, *parts)]
    database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, session, now, now, texts[0]))
    database.executemany(
        "INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)",
        [(_new_id(rng, "prt", now, n), key, session, now, now, text) for n, text in enumerate(texts[1:], 2)],
    )
    database.execute("UPDATE event_sequence SET seq = seq + ? WHERE aggregate_id = ?", (len(texts), session))
    return key, sum(map(len, texts))


def _add_prompt(
    database: sqlite3.Connection, rng: random.Random, session: str, now: int, text: str
) -> tuple[str, int]:
    database.execute("UPDATE session SET time_updated = ? WHERE id = ?", (now, session))
    data = {"role": "user", "time": {"created": now}, "agent": "build", "model": MODEL}
    return _add(database, rng, session, now, data, [{"type": "text", "text": text}])


def _write_session(database: sqlite3.Connection, world: World, size: float, now: int) -> str:
    rng = world.rng
    number = int(len(world.projects) * rng.random() ** 2)
    project, project_id, session = world.projects[number], f"{number:040x}", _new_id(rng, "ses", now)
    folder, title = project["cwd"], " ".join(rng.choice(world.sentences).split()[:6])
    database.execute(
        "INSERT OR IGNORE INTO project VALUES (?, ?, 'git', NULL, ?, ?, '[]')", (project_id, folder, now, now)
    )
    database.execute(
        "INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated) "
        "VALUES (?, ?, ?, ?, ?, '1.19.5', ?, ?)",
        (session, project_id, f"{world.word(2)}-{world.word(2)}", folder, title, now, now),
    )
    database.execute("INSERT INTO event_sequence VALUES (?, 0, NULL)", (session,))
    prompt, planted, pending = "", False, []
    for kind, step in steps(world, project, session):
        now += rng.randint(1_000, 12_000)
        added = 0
        if kind == "planted":
            planted = True
        elif kind == "user":
            prompt, added = _add_prompt(database, rng, session, now, step["text"])
        elif kind == "think":
            pending.append(_part(world, kind, step, now))
        else:
            data, parts = _model_step(world, folder, prompt, now, [*pending, _part(world, kind, step, now)])
            pending = []
            _, added = _add(database, rng, session, now, data, parts)
        size -= added
        if planted and size <= 0:
            break
    return session


def _model_step(
    world: World, folder: str, prompt: str, now: int, parts: list[dict]
) -> tuple[dict, list[dict]]:
    output, snapshot = world.rng.randrange(900), f"{world.rng.getrandbits(160):040x}"
    tokens = {"total": 40_929 + output, "input": 4, "output": output, "reasoning": 0}
    spent = {"cost": 0.02, "tokens": tokens | {"cache": {"write": 812, "read": 40_113}}}
    reason = "tool-calls" if parts[-1]["type"] == "tool" else "stop"
    data = {"parentID": prompt, "role": "assistant", "mode": "build", "agent": "build", **spent, **MODEL}
    data |= {"path": {"cwd": folder, "root": folder}, "time": {"created": now, "completed": now + 900}}
    start = {"snapshot": snapshot, "type": "step-start"}
    finish = {"reason": reason, "snapshot": snapshot, "type": "step-finish", **spent}
    return data | {"finish": reason}, [start, *parts, finish]


def _part(world: World, kind: str, step: dict, now: int) -> dict:
    span = {"start": now, "end": now + 800}

    def tool(name: str, arguments: dict, output: str, /, **metadata: object) -> dict:
        state = {"status": "completed", "input": arguments, "output": output, "title": name, "time": span}
        state["metadata"] = metadata | {"truncated": False}
        return {"type": "tool", "tool": name, "callID": "toolu_" + world.token(24), "state": state}

    if kind == "say":
        return {"type": "text", "text": step["text"], "time": span}
    if kind == "think":
        signed = {"anthropic": {"signature": world.blob(700)}}
        return {"type": "reasoning", "text": step["text"], "time": span, "metadata": signed}
    if kind == "run":
        output = step["output"]
        return tool("bash", {"command": step["command"]}, output, output=output, exit=int(step["failed"]))
    path = step["path"]
    if kind == "read":
        first, lines = step["start"] + 1, step["lines"]
        shown = "\n".join(f"{n}: {line}" for n, line in enumerate(lines, first))
        output = f"<path>{path}</path>\n<type>file</type>\n<content>\n{shown}\n</content>"
        display = {"type": "file", "path": path, "text": "\n".join(lines), "lineStart": first}
        arguments = {"filePath": path, "offset": first}
        return tool("read", arguments, output, preview="\n".join(lines[:20]), display=display)
    old, new, at = step["old"], step["new"], step["at"] + 1
    header = f"Index: {path}\n{'=' * 67}\n--- {path}\n+++ {path}\n@@ -{at},{len(old)} +{at},{len(new)} @@\n"
    diff = header + "".join([*(f"-{line}\n" for line in old), *(f"+{line}\n" for line in new)])
    arguments = {"filePath": path, "oldString": "\n".join(old), "newString": "\n".join(new)}
    return tool(
        "edit", arguments, "Edit applied successfully.", diff=diff, filediff={"file": path, "patch": diff}
    )
