"""A Continue session."""

import os
import re
from collections.abc import Iterator

from dejatui.model import FileAction, Role, Tokens
from dejatui.sources.base import Batch, Facts
from dejatui.sources.calls import COMMON_TOOLS, as_addition, as_edit, as_write, named_path
from dejatui.sources.continue_dev import LISTING
from dejatui.sources.conversation import Conversation
from dejatui.sources.documents import read_with_list
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.listings import listed_entry
from dejatui.sources.patches import change, unified_hunks
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, first_text, text_parts
from dejatui.sources.whole import whole_batches

UNTITLED = ("", "New Session", "Untitled Session")
ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "thinking": "thinking"}
OUTCOMES = {"done": True, "errored": False, "canceled": False}

_EXIT_CODE = re.compile(r"(?:Error[^\n]{0,60}\(|Command failed with )exit code (-?[0-9]{1,10})")
_FAILURE_PREFIX = re.compile(r"\AError executing tool \w+: Error \(exit code -?[0-9]+\): ")


def read(path: str) -> Iterator[Batch]:
    session = read_with_list(path, "history")
    history = session["history"]
    folder, name = os.path.split(path)
    session_id = as_text(session.get("sessionId")) or printable_path(os.path.splitext(name)[0])
    workspace = as_text(session.get("workspaceDirectory"))
    talk = ContinueConversation(folder=resolve(workspace, None) if workspace else None)
    # Messages have no times, so the listing dates the start and the file dates the end.
    saved = parse_time(os.stat(path).st_mtime)
    listed = listed_entry(os.path.join(folder, LISTING), "sessionId", session_id)
    created = parse_time(listed.get("dateCreated"))
    model = as_text(session.get("chatModelTitle")) or None
    cached = 0
    for number, item in enumerate(map(as_record, history), 1):
        talk.recorder.time = created and (saved if number == len(history) else created)
        talk.item(item)
        spent = as_record(as_record(item.get("message")).get("usage"))
        cached += as_count(as_record(spent.get("prompt_tokens_details")).get("cached_tokens"))
        model = as_text(spent.get("model")) or model
        for log in as_list(item.get("promptLogs")):
            model = as_text(as_record(log).get("modelTitle")) or model
    title = as_text(session.get("title")).strip()
    usage = _usage(model, as_record(session.get("usage")), cached)
    facts = Facts(session_id, talk.folder, None if title in UNTITLED else title, model=model, usage=usage)
    return whole_batches(talk.recorder, facts)


def _usage(model: str | None, usage: Record, cached: int) -> dict[str, Tokens]:
    """`cached` is the replies' own count, since the total misses OpenAI's cache."""
    details, tokens = as_record(usage.get("promptTokensDetails")), TokenSums()
    sent = as_count(usage.get("promptTokens"))
    reads, writes = as_count(details.get("cachedTokens")) or cached, as_count(details.get("cacheWriteTokens"))
    # These are the provider's counts. Anthropic, which reports writes, leaves the cache out of the prompt.
    inclusive = not writes and sent >= reads
    tokens.add(model, sent, usage.get("completionTokens"), reads, writes, input_has_cache=inclusive)
    return tokens.by_model()


class ContinueConversation(Conversation):
    tools = COMMON_TOOLS | {
        "create_new_file": as_write,
        "edit_existing_file": as_addition("changes"),
        "single_find_and_replace": as_edit,
        "multi_edit": as_edit,
    }

    def item(self, item: Record) -> None:
        message = as_record(item.get("message"))
        role, text = as_text(message.get("role")), "\n".join(text_parts(message.get("content")))
        if role == "tool":
            # A call's state usually has the result already.
            if as_text(message.get("toolCallId")) in self.recorder.open_calls:
                self.result(message["toolCallId"], text)
            return
        summary = as_text(item.get("conversationSummary"))
        self.say("thinking", as_record(item.get("reasoning")).get("text"))
        if text != summary:
            self.say(ROLES.get(role, "system"), text)
        self.say("system", summary)
        states = as_list(item.get("toolCallStates")) or [item.get("toolCallState")]
        calls = [{"toolCall": call} for call in as_list(message.get("toolCalls"))]
        for state in list(filter(None, map(as_record, states))) or calls:
            self._call_state(state)

    def _call_state(self, state: Record) -> None:
        call = as_record(state.get("toolCall"))
        function, parsed = as_record(call.get("function")), as_record(state.get("parsedArgs"))
        call_id = as_text(state.get("toolCallId")) or as_text(call.get("id"))
        tool = as_text(function.get("name")).removeprefix("builtin_")
        self.call(tool, call_id, parsed or function.get("arguments"))
        outputs = [as_record(one) for one in as_list(state.get("output"))]
        ok = OUTCOMES.get(as_text(state.get("status")))
        if not outputs and ok is not False:
            return
        text = "\n".join(first_text(one, ("content", "description")) for one in outputs)
        statuses = (text, *(as_text(one.get("status")) for one in outputs))
        kind = self.recorder.kind_of(call_id)
        exited = next(filter(None, map(_EXIT_CODE.match, statuses)), None) if kind == "command" else None
        summary, _, diff = text.partition("\nDiff:\n")
        if ok and kind == "edit" and diff and (path := named_path(parsed, self.folder)):
            action: FileAction = "write" if self.tools.get(tool.lower()) is as_write else "edit"
            self.result(call_id, summary, ok, applied=[change(action, path, unified_hunks(diff))])
        else:
            self.result(call_id, _FAILURE_PREFIX.sub("", text), ok, int(exited[1]) if exited else None)
