"""Prompts, tool results and token counts, as Gemini CLI and its fork Qwen Code write them."""

import re

from dejatui.sources.calls import named_path
from dejatui.sources.conversation import Conversation
from dejatui.sources.patches import Change, change, unified_hunks
from dejatui.sources.recorder import MAX_OPEN_CALLS, Recorder
from dejatui.sources.tags import without
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_integer, as_list, as_record, as_text, render

OUTCOMES = {"success": True, "error": False, "cancelled": False}
CONTEXT_TAGS = ("session_context", "hook_context", "system-reminder", "qwen:user-prompt-submit-context")
CONTEXT_OPENINGS = (
    *(f"<{tag}>" for tag in CONTEXT_TAGS),
    *("This is the Gemini CLI. We are setting up", "This is the Qwen Code. We are setting up"),
)
NOTICE_OPENINGS = ("<state_snapshot>", "System: Please continue.", "I ran the following shell command:\n")
FILES_START, FILES_END = "--- Content from referenced files ---", "--- End of content ---"

_STATUS_LINE = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)|Error: \(none\)")
_EXIT_CODE = re.compile(r"-?[0-9]{1,10}")


def as_parts(content: object) -> list[Record]:
    listed = content if type(content) is list else [content]
    return [part if type(part) is dict else {"text": part} for part in listed]


def prose(content: object) -> str:
    texts = (as_text(part.get("text")) for part in as_parts(content) if not part.get("thought"))
    return "\n".join(filter(None, texts))


def add_tokens(sums: TokenSums, model: object, usage: object, fields: tuple[str, ...]) -> None:
    """`fields` name the counts of the prompt, the reply, the thoughts, the cache and the total."""
    prompt, reply, thoughts, cached, total = (as_count(as_record(usage).get(name)) for name in fields)
    # Google counts thoughts beside the reply, and OpenAI's API inside it.
    if total != prompt + reply:
        reply += thoughts
    sums.add(model, prompt, reply, cached, input_has_cache=True)


class GeminiTalk(Conversation):
    marks_failed_commands = True

    def __init__(self, recorder: Recorder, folder: str | None, edits: dict[str, list[str]]) -> None:
        super().__init__(recorder, folder)
        self.edits = edits
        """The tool and path of each unanswered edit, since a result may name only the base of its file."""

    def typed(self, content: object, shown: str = "") -> str:
        """Records a message under the user's role, and returns what the person typed of it."""
        whole = without(prose(content), *CONTEXT_TAGS).strip()
        if whole.startswith(CONTEXT_OPENINGS):
            whole = ""
        if not shown and whole.startswith(NOTICE_OPENINGS):
            self.say("system", whole)
            return ""
        expanded, _, attached = whole.partition(FILES_START)
        typed = without(shown, *CONTEXT_TAGS).strip() or expanded.strip()
        self.recorder.say("user", typed)
        # With mentions, the expanded form is the same prompt with their paths respelled.
        if not (attached and "@" in typed):
            self.say("system", expanded.removeprefix(typed).strip())
        self.say("system", attached.removesuffix(FILES_END).strip())
        return typed

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        position, key = super().call(tool, call_id, arguments), as_text(call_id)
        if self.recorder.open_calls.get(key) == (position, "edit"):
            self.edits[key] = [as_text(tool), named_path(as_record(arguments), self.folder)]
            if len(self.edits) > MAX_OPEN_CALLS:
                del self.edits[next(iter(self.edits))]
        return position

    def answer(self, call_id: str, content: object, status: object = None, display: object = None) -> None:
        """`content` is what the model was sent, and `display` what the person saw."""
        text, failed = _response(content)
        text = text or as_text(display)
        ok = not failed and OUTCOMES.get(as_text(status), True)
        exit_code = None
        kind = self.recorder.kind_of(call_id)
        if kind == "command":
            text, exit_code = _shell_output(text)
            if (stated := as_integer(as_record(display).get("exitCode"))) is not None:
                exit_code = stated
        self.result(call_id, text, ok, exit_code, self._applied(call_id, as_record(display)))

    def _applied(self, call_id: str, display: Record) -> list[Change]:
        tool, path = self.edits.pop(call_id, ("", ""))
        diff = unified_hunks(as_text(display.get("fileDiff")))
        if not path or not diff.startswith("@@") or display.get("truncatedForSession"):
            return []
        whole = tool == "write_file" or display.get("isNewFile") is True
        return [change("write" if whole else "edit", path, diff)]


def _response(content: object) -> tuple[str, bool]:
    """Its text, and whether it reports an error."""
    texts, failed = [], False
    for part in as_parts(content):
        answer = as_record(part.get("functionResponse"))
        response = as_record(answer.get("response"))
        failed = failed or bool(response.get("error"))
        said = [response[key] for key in ("output", "error") if key in response]
        texts += [*map(render, said or [response]), prose(as_list(answer.get("parts"))), prose(part)]
    text = "\n".join(filter(None, texts))
    if text.startswith("<untrusted_context>"):
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    return text, failed


def _shell_output(text: str) -> tuple[str, int | None]:
    """What the command printed, without the command itself and the status lines, and its exit code."""
    if text.startswith("Command: ") and (start := text.find("\nOutput: ", text.find("\nDirectory: "))) >= 0:
        text = text[start + 1 :]
    text, exit_code = text.rstrip(), None
    seen = set()
    while True:
        before, _, last = text.rpartition("\n")
        status = _STATUS_LINE.fullmatch(last)
        if not status or status[1] in seen:
            return text.removeprefix("Output: "), exit_code
        seen.add(status[1])
        if status[1] == "Exit Code" and _EXIT_CODE.fullmatch(status[2]):
            exit_code = int(status[2])
        text = before
