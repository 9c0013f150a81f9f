"""One response, which is stored twice: as the panel showed it, and as the model's rounds of calls.

The panel's parts give the order, the prose and exit codes. The rounds give arguments and output.
"""

import posixpath
import re

from dejatui.sources.conversation import Conversation
from dejatui.sources.copilot_vscode.pairing import UnshownCalls
from dejatui.sources.copilot_vscode.tools import TOOLS, is_same_tool, tree_text, uri_path
from dejatui.sources.documents import embedded_record
from dejatui.sources.patches import change, marked
from dejatui.sources.recorder import Recorder
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, first_text, text_parts

INVOCATION = "toolInvocationSerialized"
EDIT_PARTS = ("textEditGroup", "notebookEditGroup", "codeblockUri", "undoStop")
REFUSALS = (0, 5)
"""The kinds of confirmation that mean denied and skipped."""

_FENCE = re.compile(r"\s*+(?:`{3,}+\s*+)++")
_FAILURE = re.compile(
    r"ERROR while calling tool|String replacement failed|Applying patch (?:to .* )?failed"
    r"|The user (?:chose (?:not to|to skip)|cancelled)"
)


class Response(Conversation):
    tools = TOOLS

    def __init__(self, recorder: Recorder, folder: str | None, request: Record) -> None:
        super().__init__(recorder, folder)
        self._request = request
        self._parts = [as_record(part) or {"value": part} for part in as_list(request.get("response"))]
        metadata = as_record(as_record(request.get("result")).get("metadata"))
        self._rounds = [as_record(one) for one in as_list(metadata.get("toolCallRounds"))]
        calls = [as_record(call) for one in self._rounds for call in as_list(one.get("toolCalls"))]
        self._unshown = UnshownCalls(calls)
        self._results = as_record(metadata.get("toolCallResults"))
        self._called_edits = {path for call in calls for path in self._edited_by(call)}
        self._shown_edits = {uri_path(one.get("uri")) for one in self._parts if one.get("kind") in EDIT_PARTS}
        self._prose: list[str] = []

    def record(self) -> None:
        for at, part in enumerate(self._parts):
            kind = part.get("kind")
            if kind is None or kind == "markdownContent" or kind == "markdownVuln":
                text = as_text(part.get("value")) or _markdown(part.get("content"))
                if not (_FENCE.fullmatch(text) and self._is_beside_an_edit(at)):
                    self._prose.append(text)
            elif kind == "inlineReference":
                self._prose.append(_reference_name(part))
            elif kind == "thinking" and (thought := "\n".join(text_parts(part.get("value"))).strip()):
                self._end_prose()
                self.say("thinking", thought)
            elif kind == INVOCATION:
                self._invocation(part)
            elif kind == "textEditGroup":
                self._shown_edit(part)
        for call in self._unshown.remaining():
            self._called(call, {})
        if not self._parts:
            self._prose = ["\n\n".join(as_text(one.get("response")) for one in self._rounds)]
        completed = as_record(self._request.get("modelState")).get("completedAt")
        self.recorder.time = parse_time(completed) or self.recorder.time
        self._end_prose()
        error = as_record(as_record(self._request.get("result")).get("errorDetails"))
        self.say("system", error.get("message"))

    def _is_beside_an_edit(self, at: int) -> bool:
        return any(part.get("kind") in EDIT_PARTS for part in self._parts[max(at - 1, 0) : at + 2])

    def _end_prose(self) -> None:
        self.say("assistant", "".join(self._prose).strip())
        self._prose = []

    def _edited_by(self, call: Record) -> list[str]:
        interpret = self.tools.get(as_text(call.get("name")))
        meaning = interpret and interpret(embedded_record(call.get("arguments")), self.folder)
        return [event.path for event, _ in meaning] if isinstance(meaning, list) else []

    def _invocation(self, part: Record) -> None:
        shown_id, tool = as_text(part.get("toolCallId")), as_text(part.get("toolId"))
        # A subagent's calls are shown in the panel, but are not among this model's rounds.
        nested = part.get("subAgentInvocationId") or part.get("fromSubAgent")
        if not nested and (call := self._unshown.take(shown_id, tool)):
            self._end_prose()
            self._called(call, part)
        elif part.get("presentation") != "hidden":
            self._end_prose()
            self._shown_call(tool, shown_id or f"{tool}:{self.recorder.position}", part)

    def _called(self, call: Record, part: Record) -> None:
        call_id = as_text(call.get("id"))
        arguments = call.get("arguments")
        if line := _command_line(part):
            arguments = embedded_record(arguments) | {"command": line}
        self.call(call.get("name"), call_id, arguments)
        output = tree_text(self._results.get(call_id))
        edited = self._edited_by(call)
        if edited:
            confirmed = not self._shown_edits.isdisjoint(edited) or "successfully" in output[:400]
        else:
            confirmed = bool(output) and call.get("name") != "run_in_terminal"
        self._conclude(call_id, part, output, confirmed)

    def _shown_call(self, tool: str, call_id: str, part: Record) -> None:
        message = part.get("pastTenseMessage") or part.get("invocationMessage")
        files = [uri_path(uri) for uri in as_record(as_record(message).get("uris"))]
        if (line := _command_line(part)).strip():
            self.recorder.command(tool, call_id, line)
        elif is_same_tool(tool, "read_file") and files and files[0]:
            self.recorder.read(tool, call_id, files[0])
        else:
            given = as_text(as_record(part.get("resultDetails")).get("input"))
            self.recorder.other(tool, call_id, [_markdown(message), given or None])
        self._conclude(call_id, part, "", False)

    def _conclude(self, call_id: str, part: Record, output: str, confirmed: bool) -> None:
        terminal, details = as_record(part.get("toolSpecificData")), as_record(part.get("resultDetails"))
        output = output or tree_text(terminal.get("terminalCommandOutput") or details.get("output"))
        exit_code = as_integer(as_record(terminal.get("terminalCommandState")).get("exitCode"))
        consent = part.get("isConfirmed")
        refused = consent is False or as_record(consent).get("type") in REFUSALS
        failed = refused or details.get("isError") is True or _FAILURE.match(output.lstrip())
        ok = False if failed else confirmed or None
        if output or ok is not None or exit_code is not None:
            self.result(call_id, output, ok, exit_code)

    def _shown_edit(self, part: Record) -> None:
        """The call that made it, where there is one, has the old text as well."""
        path = uri_path(part.get("uri"))
        if path and path not in self._called_edits:
            self._end_prose()
            texts = [text for group in as_list(part.get("edits")) for text in text_parts(group)]
            diff = "\n".join(marked("+", text.removeprefix("\n")) for text in texts if text.strip())
            position = self.recorder.edit("textEditGroup", "", [change("edit", path, diff)])
            self.recorder.result(position, "", True)


def _markdown(value: object) -> str:
    return as_text(value) or as_text(as_record(value).get("value"))


def _reference_name(part: Record) -> str:
    """Of a file, a place in one, or a symbol."""
    target = as_record(part.get("inlineReference"))
    path = uri_path(target.get("uri") or part.get("inlineReference")).replace("\\", "/")
    return as_text(part.get("name")) or as_text(target.get("name")) or posixpath.basename(path)


def _command_line(part: Record) -> str:
    terminal = as_record(part.get("toolSpecificData"))
    line = first_text(as_record(terminal.get("commandLine")), ("userEdited", "original"))
    return line or as_text(terminal.get("command"))
