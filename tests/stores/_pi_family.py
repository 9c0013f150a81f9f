"""The entries of pi, which omp and OpenClaw also write."""

import os

from tests.stores import MODEL, SESSION_ID, TOKENS, Turn

FILE_NAME = f"2026-03-10T12-00-00-000Z_{SESSION_ID}.jsonl"
USAGE = dict(zip(("input", "output", "cacheRead", "cacheWrite"), TOKENS, strict=True))


class UnderHome(str):
    """Equals this path under the home of the test that is running."""

    def __eq__(self, other):
        return other == os.path.join(os.environ["HOME"], self)

    __hash__ = str.__hash__


def listed_edit(turn: Turn, path: str) -> dict:
    return {"path": path, "edits": [{"oldText": turn.old, "newText": turn.new}]}


def messages(turn: Turn, edit, shell: str) -> list[dict]:
    def agent(*content, **rest):
        return {"role": "assistant", "model": MODEL, "content": list(content), **rest}

    def tool(step, name, arguments, output, failed=False):
        result = {
            "toolCallId": turn.id(step),
            "content": [{"type": "text", "text": output}],
            "isError": failed,
        }
        call = {"type": "toolCall", "id": turn.id(step), "name": name, "arguments": arguments}
        return [agent(call), {"role": "toolResult", "toolName": name, **result}]

    output = f"{turn.command_output}\n\nCommand exited with code 3"
    return [
        {"role": "user", "content": [{"type": "text", "text": turn.prompt}]},
        agent({"type": "thinking", "thinking": turn.thinking, "thinkingSignature": "c2ln"}),
        *tool("read", "read", {"path": turn.path}, turn.read_output),
        *tool("edit", "edit", edit(turn, turn.path), "Replaced."),
        *tool("miss", "edit", edit(turn, turn.failed_path), turn.edit_error, True),
        *tool("run", shell, {"command": turn.command}, output, True),
        agent({"type": "text", "text": turn.reply}, usage=USAGE),
    ]


def entries(turns: list[Turn], edit=listed_edit, shell="bash", version=3) -> list[dict]:
    """The header and all that follows it."""
    header = {"type": "session", "id": SESSION_ID, "timestamp": turns[0].iso, "cwd": turns[0].folder}
    found, parent = [header | ({"version": version} if version > 1 else {})], None
    for turn in turns:
        for number, message in enumerate(messages(turn, edit, shell)):
            links = {"id": turn.id(number), "parentId": parent} if version > 1 else {}
            found.append({"type": "message", **links, "timestamp": turn.iso, "message": message})
            parent = turn.id(number)
    return found
