"""The transcript of a task of Cline's extension, which Roo Code and Kilo Code inherited."""

import errno
import re

from dejatui.model import Role
from dejatui.sources.cline.task_tools import SPEECH, TOOLS, outcome
from dejatui.sources.cline.xml_calls import parameters, split_calls
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.documents import embedded_record, read_document
from dejatui.sources.recorder import MAX_OPEN_CALLS
from dejatui.sources.tags import inside, split_tagged
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_list, as_record, as_text, render, text_parts

TOTALS = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
TYPED_TAGS = ("task", "user_message", "feedback", "answer")
INJECTED = (
    *("[ERROR]", "[TASK RESUMPTION]", "[NOTE]", "[new_task completed]", "Skipping tool", "Tool ["),
    *("# TODO LIST", "# task_progress", "<explicit_instructions", "<hook_context", "<file_content"),
)

_RESULT_HEADING = re.compile(r"\[(\w+)\b.*?\] Result:\s*", re.DOTALL)
_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.MULTILINE)


def read_task(path: str, talk: "TaskConversation", entry: Record) -> None:
    """Where messages have no times, the task's id gives its start and its listing gives its end."""
    messages = read_document(path)
    if type(messages) is not list:
        raise OSError(errno.EINVAL, "Not a task: it is not a list of messages", path)
    ended = parse_time(entry.get("ts"))
    talk.recorder.time = parse_time(talk.task) or ended
    for number, message in enumerate(map(as_record, messages), 1):
        known = parse_time(message.get("ts")) or (ended if 1 < number == len(messages) else None)
        talk.recorder.time = known or talk.recorder.time
        talk.message(message)


class TaskConversation(Conversation):
    tools = TOOLS

    def __init__(self, task: str, folder: str | None) -> None:
        super().__init__(folder=folder)
        self.task = task
        self.model: str | None = None
        self._tool_names: dict[str, str] = {}
        """By call id."""
        self._xml_calls: list[str] = []
        """The ids made up for the last reply's calls that are still unanswered."""

    def message(self, message: Record) -> None:
        content = message.get("content")
        self.model = as_text(as_record(message.get("modelInfo")).get("modelId")) or self.model
        if message.get("isSummary") is True or message.get("isTruncationMarker") is True:
            self.recorder.say("system", "\n".join(text_parts(content)))
        elif message.get("type") == "reasoning":
            self.say("thinking", "\n".join(text_parts(message.get("text") or message.get("summary"))))
        elif message.get("role") == "user":
            self._user_blocks(as_list(content) or [content])
        elif message.get("role") == "assistant":
            self._xml_calls = []
            self.blocks("assistant", content)

    def say(self, role: Role, text: object) -> None:
        if role != "assistant":
            super().say(role, text)
            return
        for name, body in split_calls(as_text(text)):
            if name in ("", "thinking"):
                self.recorder.say("thinking" if name else role, body.strip())
            else:
                self._xml_calls.append(f"{self.task}:{len(self._tool_names)}")
                self.call(name, self._xml_calls[-1], parameters(body))

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        name, position = as_text(tool), self.recorder.position
        self._tool_names[as_text(call_id)] = name
        if name not in SPEECH:
            return super().call(tool, call_id, arguments)
        given = as_record(arguments)
        choices = render(given.get("options") or given.get("follow_up"))
        words = as_text(given.get(SPEECH[name])) or render(given)
        self.recorder.say("assistant", f"{words.strip()}\n{choices}".strip())
        return position

    def _user_blocks(self, blocks: list[object]) -> None:
        """The result of an XML call is a heading, and then text in the same block or the next."""
        awaited, prompted = None, False
        for block in blocks:
            record = as_record(block)
            if record.get("type") == "tool_result":
                text = self._without_details(output_text(record.get("content")))
                heading = _RESULT_HEADING.match(text)
                body = text[heading.end() :] if heading else text
                self._answer(as_text(record.get("tool_use_id")), body, record.get("is_error") is True)
                prompted = True
                continue
            text = self._without_details("\n".join(text_parts(block)))
            if heading := _RESULT_HEADING.match(text):
                awaited, text = self._xml_call(heading[1]), text[heading.end() :]
            if text and awaited is not None:
                self._answer(awaited, text, False)
                awaited, prompted = None, True
            elif text:
                typed, rest = _split_typed(text)
                self.recorder.say("user", typed)
                prompted = prompted or bool(typed)
                self.recorder.say("system" if prompted or rest.startswith(INJECTED) else "user", rest)

    def _xml_call(self, tool: str) -> str:
        call_id = next((one for one in self._xml_calls[:MAX_OPEN_CALLS] if self._tool_names[one] == tool), "")
        if call_id:
            self._xml_calls.remove(call_id)
        return call_id

    def _answer(self, call_id: str, text: str, failed: bool) -> None:
        tool = self._tool_names.get(call_id, "")
        position, kind = self.recorder.close(call_id)
        # A file that was read can hold these tags too, so elsewhere they must be announced.
        may_be_typed = position is None or kind == "command" or "feedback" in text[:200].partition("\n")[0]
        typed, rest = _split_typed(text) if may_be_typed else ("", text)
        if text.startswith('{"status"') and (feedback := as_text(embedded_record(text).get("feedback"))):
            typed = _split_typed(feedback)[0] or feedback
            rest = render({key: value for key, value in embedded_record(text).items() if key != "feedback"})
        if tool in SPEECH:
            self.recorder.say("system", rest)
        else:
            ok, exit_code = outcome(text, kind == "command")
            self.recorder.result(position, rest, False if failed else ok, exit_code)
        self.recorder.say("user", typed)

    def _without_details(self, text: str) -> str:
        """Each turn repeats a description of the editor, of which only the folder and model are kept."""
        details, rest = split_tagged(text, "environment_details")
        for detail in details:
            self.model = inside(detail, "model") or self.model
            if not self.folder and (folder := _FOLDER.search(detail)):
                self.folder = folder[1]
        return rest.strip()


def _split_typed(text: str) -> tuple[str, str]:
    """What the first wrapper to open a line holds, and the rest."""
    openings = [(at, tag) for tag in TYPED_TAGS if (at := f"\n{text}".find(f"\n<{tag}>")) >= 0]
    if not openings:
        return "", text
    insides, rest = split_tagged(text, min(openings)[1])
    return "\n".join(insides), rest
