import json
from pathlib import Path

from tests.stores import EXIT_CODE, MODEL, SESSION_ID, TITLE, TOKENS, Store, Turn, write_database, write_jsonl
from tests.stores._protobuf import packed

ROOT = ".gemini/antigravity-cli"
LOGS = f"brain/{SESSION_ID}/.system_generated/logs"


def calls(turn: Turn) -> list[tuple[str, dict]]:
    edit = {"TargetContent": turn.old, "ReplacementContent": turn.new}
    return [
        ("view_file", {"AbsolutePath": turn.path}),
        ("replace_file_content", {"TargetFile": turn.path, **edit}),
        ("replace_file_content", {"TargetFile": turn.failed_path, **edit}),
        ("run_command", {"CommandLine": turn.command}),
    ]


def steps(turn: Turn) -> list[dict]:
    def step(kind, source="MODEL", status="DONE", **rest):
        return {"source": source, "type": kind, "status": status, "created_at": turn.iso, **rest}

    setting = f"The user changed setting `Model Selection` from None to {MODEL}. No need to comment."
    request = f"<USER_REQUEST>\n{turn.prompt}\n</USER_REQUEST>\n"
    request += f"<USER_SETTINGS_CHANGE>{setting}</USER_SETTINGS_CHANGE>"
    asked = [
        {"name": name, "args": {k: json.dumps(v) for k, v in args.items()}} for name, args in calls(turn)
    ]
    failure = f"\t\tThe command failed with exit code: 3\n\t\tOutput:\n{turn.command_output}"
    return [
        step("USER_INPUT", "USER_EXPLICIT", content=request),
        step("PLANNER_RESPONSE", thinking=turn.thinking, tool_calls=asked),
        step("VIEW_FILE", content=turn.read_output),
        step("CODE_ACTION", content=f"Changed {turn.path}"),
        step("CODE_ACTION", status="ERROR", content=turn.edit_error),
        step("RUN_COMMAND", content=f"Created At: {turn.iso}\n{failure}"),
        step("PLANNER_RESPONSE", content=turn.reply),
    ]


def write_transcript(home: Path, turns: list[Turn], root: str = ROOT) -> None:
    records = [step for turn in turns for step in steps(turn)]
    write_jsonl(
        home / root / LOGS / "transcript.jsonl", [{"step_index": n, **s} for n, s in enumerate(records)]
    )
    write_jsonl(home / root / "history.jsonl", [{"conversationId": SESSION_ID, "workspace": turns[0].folder}])


def rows(turn: Turn) -> list[dict]:
    def row(kind, body, call=(), status=3):
        metadata = {1: {1: turn.time // 1000}, 4: list(call)}
        return {"step_type": kind, "status": status, "step_payload": packed({5: metadata, **body})}

    asked = [{1: turn.id(n), 2: name, 3: json.dumps(args)} for n, (name, args) in enumerate(calls(turn))]
    return [
        row(14, {19: {2: turn.prompt}}),
        row(15, {20: {3: turn.thinking, 7: asked}}),
        row(8, {14: {4: turn.read_output}}, asked[:1]),
        row(5, {}, asked[1:2]),
        row(5, {31: {1: turn.edit_error}}, asked[2:3], status=7),
        row(21, {28: {6: EXIT_CODE, 21: {1: turn.command_output}}}, asked[3:]),
        row(15, {20: {1: turn.reply}}),
        row(23, {30: {4: TITLE}}),
    ]


def write_trajectory(home: Path, turns: list[Turn]) -> None:
    usage = {2: TOKENS.input, 3: TOKENS.output, 4: TOKENS.cache_write, 5: TOKENS.cache_read}
    tables = {
        "steps": [{"idx": n, **row} for n, row in enumerate(row for turn in turns for row in rows(turn))],
        "gen_metadata": [{"data": packed({1: {4: usage, 21: MODEL}})} for _ in turns],
        "trajectory_metadata_blob": [{"data": packed({1: {1: Path(turns[0].folder).as_uri()}})}],
    }
    write_database(home / ROOT / f"conversations/{SESSION_ID}.db", tables)


def write_both(home: Path, turns: list[Turn]) -> None:
    write_transcript(home, turns)
    write_trajectory(home, turns)


RESUME = ["agy", "--conversation", SESSION_ID]
STORES = [
    Store("antigravity", "transcript", write_transcript, RESUME, ("title", "tokens")),
    Store("antigravity", "database", write_trajectory, RESUME),
]
