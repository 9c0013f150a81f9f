"""A conversation's database, whose rows are protobuf messages. Tuples here are paths of field numbers."""

import sqlite3

from dejatui.sources.base import Facts
from dejatui.sources.conversation import Conversation
from dejatui.sources.database import select, table_names
from dejatui.sources.files import resolve
from dejatui.sources.protobuf import Fields
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums

PROMPT_STEP, REPLY_STEP, CHECKPOINT_STEP = 14, 15, 23
OUTCOMES = {3: True, 4: False, 6: False, 7: False, 12: False}
"""By status: done, invalid, cancelled, failed and interrupted."""

SECONDS, NANOSECONDS, ANSWERED_CALL = (5, 1, 1), (5, 1, 2), (5, 4)
PROMPT, REPLY, THINKING, CALLS = (19, 2), (20, 1), (20, 3), (20, 7)
CALL_ID, CALL_NAME, CALL_ARGUMENTS = 1, 2, 3
TITLE, INTENT = (30, 10), (30, 4)
EXIT_CODE = (28, 6)
OUTPUTS = ((140, 2, 1), (28, 21, 1), (28, 4), (14, 4), (47, 3))
"""Of any tool, of a command in two forms, of a read, and of an MCP tool."""
ERRORS = ((31, 1), (31, 2), (28, 5))

GENERATION, MODEL_LABEL, MODEL_ID, USAGE = 1, 21, 19, 4
TOKEN_FIELDS = (2, 3, 5, 4)
WORKSPACE, WORKSPACE_URI, PARENT = (1, 1), 7, 5


def describe(database: sqlite3.Connection, facts: Facts) -> Facts:
    """Adds what only the database records."""
    tables, tokens = table_names(database), TokenSums()
    title = model = None
    query = "SELECT step_payload FROM steps WHERE step_type = ? ORDER BY idx"
    for (payload,) in database.execute(query, (CHECKPOINT_STEP,)):
        step = Fields(payload)
        title = step.text(*TITLE) or title or step.text(*INTENT).strip().partition("\n")[0]
    if "gen_metadata" in tables:
        for row in select(database, "gen_metadata", ["data"], "ORDER BY rowid"):
            generation = Fields(row["data"]).message(GENERATION)
            model = generation.text(MODEL_LABEL) or generation.text(MODEL_ID) or model
            tokens.add(model, *map(generation.message(USAGE).number, TOKEN_FIELDS))
    about = Fields(b"")
    if "trajectory_metadata_blob" in tables:
        for row in select(database, "trajectory_metadata_blob", ["data"]):
            about = Fields(row["data"])
    uri, parent_id = about.text(*WORKSPACE) or about.text(WORKSPACE_URI), about.text(PARENT)
    return facts._replace(
        cwd=resolve(uri, None) if uri.startswith(("file://", "/")) else None,
        title=title or None,
        model=model,
        subagent=bool(parent_id),
        parent_id=parent_id or None,
        usage=tokens.by_model(),
    )


def record_steps(database: sqlite3.Connection, talk: Conversation) -> int:
    """Returns how many steps were damaged."""
    damaged = 0
    for kind, status, payload in database.execute(
        "SELECT step_type, status, step_payload FROM steps ORDER BY idx"
    ):
        step = Fields(payload)
        damaged += step.damaged
        milliseconds = (step.number(*SECONDS) or 0) * 1000 + (step.number(*NANOSECONDS) or 0) // 1_000_000
        talk.recorder.time = parse_time(milliseconds) or talk.recorder.time
        if kind == PROMPT_STEP:
            talk.say("user", step.text(*PROMPT))
        elif kind == REPLY_STEP:
            talk.say("thinking", step.text(*THINKING).strip())
            talk.say("assistant", step.text(*REPLY))
            for call in step.blobs(*CALLS):
                _record_call(talk, Fields(call))
        elif (answered := step.message(*ANSWERED_CALL)).text(CALL_NAME):
            call_id = answered.text(CALL_ID)
            if call_id not in talk.recorder.open_calls:
                _record_call(talk, answered)
            texts = (
                next(filter(None, (step.text(*path) for path in paths)), "") for paths in (OUTPUTS, ERRORS)
            )
            talk.result(
                call_id, "\n".join(filter(None, texts)), OUTCOMES.get(status), step.number(*EXIT_CODE)
            )
    return damaged


def _record_call(talk: Conversation, call: Fields) -> None:
    talk.call(call.text(CALL_NAME), call.text(CALL_ID), call.text(CALL_ARGUMENTS))
