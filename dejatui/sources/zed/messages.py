"""The messages of a Zed thread, in the current form and the one before it."""

import re

from dejatui.model import Role
from dejatui.sources import calls
from dejatui.sources.conversation import Conversation
from dejatui.sources.documents import embedded_record
from dejatui.sources.files import resolve
from dejatui.sources.patches import change, unified_hunks
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text, render

PATH_KEYS = ("path", "source_path", "destination_path")
_SEPARATOR = re.compile(r"[/\\]")
_FAILED = re.compile(r'Command (?:".*?" )?failed with exit code (-?\d{1,10})', re.DOTALL)
_UNFINISHED = re.compile(
    r'Command (?:".*?" )?(?:timed out|failed or was interrupted)|The user stopped', re.DOTALL
)


def _as_edit(arguments: Record, folder: str | None) -> calls.Meaning:
    """For a time the call only described the change, and a second model made it."""
    if type(arguments.get("content")) is str:
        return calls.as_write(arguments, folder)
    path = calls.named_path(arguments, folder)
    creates = arguments.get("mode") in ("create", "overwrite")
    return calls.as_edit(arguments, folder) or (
        [change("write" if creates else "edit", path, "")] if path else None
    )


def _as_move(arguments: Record, folder: str | None) -> calls.Meaning:
    source, target = as_text(arguments.get("source_path")), as_text(arguments.get("destination_path"))
    return [change("edit", source, "", target)] if source and target else None


def is_prompt(message: object) -> bool:
    return "User" in as_record(message) or as_record(message).get("role") == "user"


class ZedConversation(Conversation):
    tools = calls.COMMON_TOOLS | {
        "edit_file": _as_edit,
        "streaming_edit_file": _as_edit,
        "delete_path": calls.as_delete,
        "move_path": _as_move,
    }
    marks_failed_commands = True

    def __init__(self, roots: list[str]) -> None:
        super().__init__(folder=roots[0] if roots else None)
        self._roots = {_SEPARATOR.split(root.rstrip("/\\"))[-1]: root for root in reversed(roots)}
        self._arguments: dict[str, Record] = {}

    def message(self, stored: object) -> bool:
        """Says whether it was of a known kind."""
        message = as_record(stored)
        if "User" in message:
            self._user(as_list(as_record(message["User"]).get("content")))
        elif "Agent" in message:
            self._agent(as_record(message["Agent"]))
        elif "Compaction" in message:
            self.say("system", as_record(message["Compaction"]).get("Summary"))
        elif "role" in message:
            self._older(message)
        else:
            return stored == "Resume"
        return True

    def _user(self, content: list[object]) -> None:
        """A mention cuts the typed text in two."""
        typed, attached = [], []
        for block in map(as_record, content):
            if mention := as_record(block.get("Mention")):
                typed.append(_mention_label(mention.get("uri")))
                attached.append(mention.get("content"))
            else:
                typed.append(as_text(block.get("Text")))
        self.prompt("".join(typed))
        for text in attached:
            self.say("system", text)

    def _agent(self, message: Record) -> None:
        for block in map(as_record, as_list(message.get("content"))):
            self.say("thinking", as_record(block.get("Thinking")).get("text"))
            self.say("assistant", block.get("Text"))
            if use := as_record(block.get("ToolUse")):
                self._tool_use(use)
        for call_id, result in as_record(message.get("tool_results")).items():
            self._tool_result(call_id, as_record(result))

    def _older(self, message: Record) -> None:
        if message["role"] == "system":
            return
        role: Role = "assistant"
        if message["role"] == "user":
            role = "system" if message.get("is_hidden") is True else "user"
        self.blocks(role, message.get("segments") or message.get("text"))
        self.say("system", message.get("context"))
        for use in map(as_record, as_list(message.get("tool_uses"))):
            self._tool_use(use)
        for result in map(as_record, as_list(message.get("tool_results"))):
            self._tool_result(as_text(result.get("tool_use_id")), result)

    def _tool_use(self, use: Record) -> None:
        given = use.get("input")
        if as_record(given).keys() == {"type", "value"}:
            given = as_record(given)["value"]
        arguments = embedded_record(use.get("raw_input")) or as_record(given)
        for key in PATH_KEYS:
            if path := as_text(arguments.get(key)):
                arguments[key] = self._absolute(path)
        self._arguments[as_text(use.get("id"))] = arguments
        self.call(use.get("name"), use.get("id"), arguments or given)

    def _absolute(self, path: str) -> str:
        """A relative path starts with the name of one of the workspace's roots."""
        name, *rest = _SEPARATOR.split(path, maxsplit=1)
        root = self._roots.get(name)
        return resolve("".join(rest) or ".", root) if root else resolve(path, self.folder)

    def _tool_result(self, call_id: str, result: Record) -> None:
        content, output = result.get("content"), as_record(result.get("output"))
        blocks = content if type(content) is list else [content]
        texts = (as_text(block) or first_text(as_record(block), ("Text", "text")) for block in blocks)
        text, ok, code = "\n".join(filter(None, texts)), result.get("is_error") is not True, None
        arguments = self._arguments.pop(call_id, {})
        if "command" in arguments:
            failed = _FAILED.match(text)
            code, ok = int(failed[1]) if failed else None, ok and not _UNFINISHED.match(text)
        diff = unified_hunks(as_text((as_record(output.get("Success")) or output).get("diff")))
        meaning = _as_edit(arguments, self.folder) if diff else None
        applied = (
            [change(event.action, event.path, diff) for event, _ in meaning] if type(meaning) is list else []
        )
        if applied and not (arguments.keys() & {"edits", "content", "old_text"}) and diff not in text:
            # This is the only record of what was written.
            text = f"{text}\n{diff}"
        self.result(call_id, text or render(output), ok, code, applied)


def _mention_label(uri: object) -> str:
    """The address is text, or a record under the name of its kind."""
    target = next(iter(as_record(uri).values()), None)
    address = as_text(uri) or first_text(as_record(target), ("name", "abs_path", "url"))
    return "@" + (_SEPARATOR.split(address.rstrip("/"))[-1] or "context")
