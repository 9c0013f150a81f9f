"""Writes a script as Claude Code would have."""

import uuid
from pathlib import Path

from dejatui.demo.script import Record, Script, Step, write_records

_MODEL = "claude-sonnet-4-5"


def write(home: Path, script: Script) -> None:
    project = home / ".claude" / "projects" / script.folder.replace("/", "-")
    records = _Transcript(project, script).of(script.steps)
    title = {"type": "ai-title", "aiTitle": script.title, "sessionId": script.id}
    write_records(project / f"{script.id}.jsonl", [*records, title])


class _Transcript:
    def __init__(self, project: Path, script: Script, agent_id: str = "") -> None:
        self._project, self._script, self._agent_id = project, script, agent_id
        self._records: list[Record] = []

    def of(self, steps: list[Step]) -> list[Record]:
        for step in steps:
            self._play(step)
        return self._records

    def _play(self, step: Step) -> None:
        folder, output = self._script.folder, step.get("output", "")
        if "user" in step:
            self._add("user", step["user"])
        elif "agent" in step:
            self._add("assistant", [{"type": "text", "text": step["agent"]}])
        elif "think" in step:
            self._add("assistant", [{"type": "thinking", "thinking": step["think"]}])
        elif "run" in step:
            status = f"Exit code {step['exit']}\n" if step.get("exit") else ""
            self._call("Bash", {"command": step["run"]}, status + output, failed=bool(status))
        elif "read" in step:
            self._call("Read", {"file_path": f"{folder}/{step['read']}"}, output)
        elif "edit" in step:
            self._edit(f"{folder}/{step['edit']}", step["diff"].splitlines(), step.get("line", 1))
        else:
            self._delegate(step["delegate"], step["steps"])

    def _edit(self, path: str, diff: list[str], line: int) -> None:
        old, new = ([row[1:] for row in diff if not row.startswith(sign)] for sign in "+-")
        hunk = {"oldStart": line, "oldLines": len(old), "newStart": line, "newLines": len(new), "lines": diff}
        details = {"filePath": path, "structuredPatch": [hunk]}
        if old:
            change = {"file_path": path, "old_string": "\n".join(old), "new_string": "\n".join(new)}
            self._call("Edit", change, f"The file {path} has been updated.", details=details)
        else:
            content = {"file_path": path, "content": "\n".join(new) + "\n"}
            self._call("Write", content, f"File created at: {path}", details=details | {"type": "create"})

    def _delegate(self, description: str, steps: list[Step]) -> None:
        agent_id = "a" + self._next_id().replace("-", "")[:16]
        path = self._project / self._script.id / "subagents" / f"agent-{agent_id}.jsonl"
        write_records(path, _Transcript(self._project, self._script, agent_id).of(steps))
        write_records(path.with_suffix(".meta.json"), [{"agentType": "Explore", "description": description}])
        self._call("Agent", {"description": description, "prompt": steps[0]["user"]}, steps[-1]["agent"])

    def _call(
        self, tool: str, arguments: Record, output: str, failed: bool = False, details: Record | None = None
    ) -> None:
        call_id = "toolu_" + self._next_id().replace("-", "")
        self._add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        self._add(
            "user", [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}]
        )
        if details:
            self._records[-1]["toolUseResult"] = details

    def _add(self, role: str, content: object) -> None:
        script, records = self._script, self._records
        records.append(
            {
                "type": role,
                "uuid": self._next_id(),
                "parentUuid": records[-1]["uuid"] if records else None,
                "sessionId": script.id,
                "isSidechain": bool(self._agent_id),
                "timestamp": script.stamp(len(records)),
                "cwd": script.folder,
                "gitBranch": script.branch,
                "message": {"role": role, "content": content}
                | ({"model": _MODEL} if role == "assistant" else {}),
            }
        )

    def _next_id(self) -> str:
        return str(uuid.uuid5(uuid.UUID(self._script.id), f"{self._agent_id}{len(self._records)}"))
