"""Writes a script as Codex would have."""

import json
from collections.abc import Iterator
from pathlib import Path

from dejatui.demo.script import Record, Script, Step, write_records

_MODEL = "gpt-5-codex"


def write(home: Path, script: Script) -> None:
    header = {"id": script.id, "cwd": script.folder, "source": "cli", "git": {"branch": script.branch}}
    payloads: list[tuple[str, Record]] = [
        ("session_meta", header),
        ("turn_context", {"cwd": script.folder, "model": _MODEL}),
    ]
    for number, step in enumerate(script.steps):
        payloads += [("response_item", item) for item in _items(step, f"call_{script.id[:8]}{number}")]
    records = [
        {"timestamp": script.stamp(number), "type": kind, "payload": payload}
        for number, (kind, payload) in enumerate(payloads)
    ]
    name = f"{script.started:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{script.id}.jsonl"
    write_records(home / ".codex" / "sessions" / name, records)
    write_records(home / ".codex" / "session_index.jsonl", [{"id": script.id, "thread_name": script.title}])


def _items(step: Step, call_id: str) -> Iterator[Record]:
    if "user" in step:
        yield {"type": "message", "role": "user", "content": [{"type": "input_text", "text": step["user"]}]}
    elif "agent" in step:
        yield {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["agent"]}],
        }
    elif "think" in step:
        yield {"type": "reasoning", "summary": [{"type": "summary_text", "text": step["think"]}]}
    elif "edit" in step:
        patch = (
            f"*** Begin Patch\n*** Update File: {step['edit']}\n@@\n{step['diff'].rstrip()}\n*** End Patch"
        )
        output = _wrapped(0, f"Success. Updated the following files:\nM {step['edit']}")
        yield {"type": "custom_tool_call", "name": "apply_patch", "call_id": call_id, "input": patch}
        yield {"type": "custom_tool_call_output", "call_id": call_id, "output": output}
    else:
        arguments = json.dumps({"cmd": step.get("run") or f"cat {step['read']}"})
        output = _wrapped(step.get("exit", 0), step.get("output", ""))
        yield {"type": "function_call", "name": "exec_command", "call_id": call_id, "arguments": arguments}
        yield {"type": "function_call_output", "call_id": call_id, "output": output}


def _wrapped(exit_code: int, output: str) -> str:
    return f"Wall time: 0.4 seconds\nProcess exited with code {exit_code}\nOutput:\n{output}"
