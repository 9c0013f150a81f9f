"""opencode's tool calls, each of which is stored with its result."""

from dejatui.model import FileAction
from dejatui.sources.calls import named_path
from dejatui.sources.conversation import Conversation
from dejatui.sources.files import resolve
from dejatui.sources.patches import Change, change, unified_hunks
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, first_text, text_parts

SHELLS = ("bash", "shell")
_ACTIONS: dict[str, FileAction] = {"add": "write", "added": "write", "delete": "delete", "deleted": "delete"}


def record_tool(talk: Conversation, part: Record) -> None:
    state = as_record(part.get("state"))
    status, arguments = state.get("status"), state.get("input")
    if status in ("pending", "streaming") and not as_record(arguments):
        return
    tool, call_id = first_text(part, ("tool", "name")), first_text(part, ("callID", "id")) or "call"
    talk.call(tool, call_id, arguments)
    if status not in ("completed", "error"):
        return
    metadata, recorder = as_record(state.get("metadata")), talk.recorder
    times = as_record(state.get("time") or part.get("time"))
    recorder.time = parse_time(times.get("end") or times.get("completed")) or recorder.time
    texts = text_parts(state.get("output") or state.get("content") or metadata.get("output"))
    code = as_integer(metadata.get("exit")) if tool in SHELLS else None
    if status == "error":
        error = state.get("error")
        texts += text_parts(as_record(error).get("message") or error)
        talk.result(call_id, "\n".join(texts), False, code)
    elif tool in SHELLS:
        # Without a code it was killed, or left running.
        talk.result(call_id, "\n".join(texts), None, code)
    else:
        applied = _applied(as_record(arguments), metadata, talk.folder)
        talk.result(call_id, "\n".join(texts), True, applied=applied)


def record_shell(talk: Conversation, message: Record) -> None:
    """A command that the user ran with `!`."""
    call_id = first_text(message, ("shellID", "callID")) or "shell"
    if command := as_text(message.get("command")).strip():
        talk.recorder.command("shell", call_id, command)
    if message.get("status") != "running":
        output = message.get("output")
        text = as_text(as_record(output).get("output") or output)
        talk.result(call_id, text, None, as_integer(message.get("exit")))


def _applied(arguments: Record, metadata: Record, folder: str | None) -> list[Change]:
    files = as_list(metadata.get("files"))
    if not (files or "diff" in metadata):
        return []
    if named := named_path(arguments, folder):
        diff = first_text(as_record(files[0]) if files else metadata, ("patch", "diff"))
        action: FileAction = "write" if "content" in arguments else "edit"
        return [change(action, named, _hunks(diff))] if _hunks(diff) else []
    changes = []
    for file in map(as_record, files):
        path, moved = first_text(file, ("filePath", "file")), as_text(file.get("movePath"))
        if not path:
            return []
        action = _ACTIONS.get(first_text(file, ("type", "status")), "edit")
        diff = _hunks(first_text(file, ("patch", "diff")))
        changes.append(change(action, resolve(path, folder), diff, resolve(moved, folder) if moved else None))
    return changes


def _hunks(diff: str) -> str:
    """A file that did not change has a header and nothing else."""
    hunks = unified_hunks(diff)
    return hunks if hunks.startswith("@@") else ""
