"""Records messages in the shapes that many agents borrow from the model vendors' APIs."""

from collections.abc import Sequence

from dejatui.model import Role
from dejatui.sources.calls import COMMON_TOOLS, Tools, record_call
from dejatui.sources.exit_codes import find_exit_code
from dejatui.sources.patches import Change, lay_out
from dejatui.sources.recorder import Recorder
from dejatui.sources.values import Record, as_list, as_record, as_text, first_text, render, text_parts

CALL_BLOCKS = ("tool_use", "toolCall", "tool-call")
RESULT_BLOCKS = ("tool_result", "tool-result")
THINKING_BLOCKS = ("thinking", "reasoning", "think")
CALL_ID_KEYS = ("tool_use_id", "toolUseID", "toolCallId", "tool_call_id", "id")
OWN_COMMAND_OPENING = "Search my earlier coding sessions for: "
OWN_COMMAND_BODY = "\n\nUse the `recall` tool of the `dejatui`"
"""Some agents store only what a slash command expands to, unmarked. Ours can be told by its words."""


def output_text(content: object) -> str:
    """A result's text, from a string, text blocks or any other JSON."""
    if type(content) is str:
        return content
    return "\n".join(text_parts(content)) or render(content)


class Conversation:
    """Every method takes values as they were decoded, of any type.

    A format's own ways go in a subclass: `prompt` to unwrap typed text, `block` for further kinds
    of block, `result` for outcomes in another form. Only the recorder has state to remember.
    """

    tools: Tools = COMMON_TOOLS
    marks_failed_commands = False
    """Whether a failing command is always marked as an error, so that others' output is not searched."""

    def __init__(self, recorder: Recorder | None = None, folder: str | None = None) -> None:
        self.recorder = recorder or Recorder()
        self.folder = folder

    def prompt(self, text: str) -> None:
        """Text filed under the user's role."""
        if text.startswith(OWN_COMMAND_OPENING) and OWN_COMMAND_BODY in text:
            words = text.removeprefix(OWN_COMMAND_OPENING).partition(OWN_COMMAND_BODY)[0]
            self.recorder.say("user", f"/deja {words}".strip())
            self.recorder.say("system", text.strip())
        else:
            self.recorder.say("user", text.strip())

    def say(self, role: Role, text: object) -> None:
        if role == "user":
            self.prompt(as_text(text))
        else:
            self.recorder.say(role, as_text(text))

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        return record_call(self.recorder, as_text(tool), as_text(call_id), arguments, self.folder, self.tools)

    def result(
        self,
        call_id: object,
        content: object,
        ok: bool | None = None,
        exit_code: int | None = None,
        applied: Sequence[Change] = (),
    ) -> None:
        """`applied` is the agent's account of what an edit changed. A non-zero exit overrules `ok`."""
        position, kind = self.recorder.close(as_text(call_id))
        text = output_text(content)
        if kind == "command" and exit_code is None and not (ok and self.marks_failed_commands):
            exit_code = find_exit_code(text)
        if exit_code is not None:
            ok = exit_code == 0 and ok is not False
        patch, files = lay_out(applied) if applied and kind == "edit" and ok is not False else ("", ())
        self.recorder.result(position, text, ok, exit_code, files, patch)

    def blocks(self, role: Role, content: object) -> None:
        """Anthropic's content, and its respellings: a string, a block, or a list of either."""
        for block in content if type(content) is list else (content,):
            if type(block) is dict:
                self.block(role, block)
            else:
                self.say(role, block)

    def block(self, role: Role, block: Record) -> None:
        kind = block.get("type")
        if kind == "text":
            self.say(role, block.get("text"))
        elif kind in THINKING_BLOCKS:
            self.say("thinking", first_text(block, ("thinking", "text", "think")))
        elif kind in CALL_BLOCKS:
            arguments = block.get("input") or block.get("arguments") or block.get("args")
            self.call(first_text(block, ("name", "toolName")), first_text(block, CALL_ID_KEYS), arguments)
        elif kind in RESULT_BLOCKS:
            self.result_block(block)

    def result_block(self, block: Record) -> None:
        """Also suits a whole message of that shape."""
        failed = block.get("is_error") is True or block.get("isError") is True
        self.result(first_text(block, CALL_ID_KEYS), block.get("content", block.get("result")), not failed)

    def chat_message(self, message: Record) -> None:
        """OpenAI's shape. It has no mark of failure, so a subclass's `result` must find the outcome."""
        role, content = message.get("role"), message.get("content")
        if role == "assistant":
            self.say("thinking", first_text(message, ("reasoning_content", "reasoning")))
            self.blocks("assistant", content)
            self.tool_calls(message.get("tool_calls"))
        elif role == "tool":
            self.result(message.get("tool_call_id"), content)
        elif role == "user":
            self.blocks("user", content)

    def tool_calls(self, calls: object) -> None:
        """OpenAI's list of calls, with or without the `function` wrapper."""
        for call in filter(None, map(as_record, as_list(calls))):
            function = as_record(call.get("function")) or call
            self.call(function.get("name"), call.get("id"), function.get("arguments"))

    def parts(self, role: Role, parts: object) -> None:
        """Gemini's content: a string, a part, or a list of either."""
        for part in parts if type(parts) is list else (parts,):
            if type(part) is not dict:
                self.say(role, part)
            elif call := as_record(part.get("functionCall")):
                self.call(call.get("name"), call.get("id"), call.get("args"))
            elif answer := as_record(part.get("functionResponse")):
                response = as_record(answer.get("response"))
                error = response.get("error")
                self.result(answer.get("id"), error or response.get("output", response), not error)
            else:
                self.say("thinking" if part.get("thought") is True else role, part.get("text"))
