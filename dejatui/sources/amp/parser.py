"""Amp's thread documents."""

import os
from collections.abc import Iterator

from dejatui.model import Role
from dejatui.sources.base import Batch, Facts
from dejatui.sources.calls import COMMON_TOOLS, as_addition, named_path
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.documents import read_with_list
from dejatui.sources.files import printable_path, resolve
from dejatui.sources.patches import Change, change, unified_hunks
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_integer, as_list, as_record, as_text, first_text, render
from dejatui.sources.whole import whole_batches

TOKEN_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
OUTCOMES = {"done": True, "error": False, "cancelled": False, "rejected-by-user": False}


def read(path: str) -> Iterator[Batch]:
    thread = read_with_list(path, "messages")
    start = as_record(as_record(thread.get("env")).get("initial"))
    tree = as_record(next(iter(as_list(start.get("trees"))), None))
    uri = as_text(tree.get("uri"))
    talk, tokens = _AmpTalk(resolve(uri, None) if uri else None), TokenSums()
    recorder = talk.recorder
    recorder.time = parse_time(thread.get("created"))
    tags = map(as_text, as_list(start.get("tags")))
    model = next((tag.removeprefix("model:") for tag in tags if tag.startswith("model:")), None)
    for message in map(as_record, thread["messages"]):
        usage = as_record(message.get("usage"))
        stamp = as_record(message.get("meta")).get("sentAt") or usage.get("timestamp")
        recorder.time = parse_time(stamp) or recorder.time
        model = as_text(usage.get("model")) or model
        tokens.add_fields(model, usage, TOKEN_FIELDS)
        talk.blocks(ROLES.get(as_text(message.get("role")), "system"), message.get("content"))
    facts = Facts(
        session_id=as_text(thread.get("id")) or printable_path(os.path.basename(path)).removesuffix(".json"),
        cwd=talk.folder,
        title=as_text(thread.get("title")).strip() or None,
        branch=as_text(as_record(tree.get("repository")).get("ref")).removeprefix("refs/heads/") or None,
        model=model,
        usage=tokens.by_model(),
    )
    return whole_batches(recorder, facts)


class _AmpTalk(Conversation):
    tools = COMMON_TOOLS | {"undo_edit": as_addition(), "shell_command": COMMON_TOOLS["bash"]}

    def __init__(self, folder: str | None) -> None:
        super().__init__(folder=folder)
        self._edited: dict[str, str] = {}
        """The path of each unanswered call whose result is a diff."""

    def call(self, tool: object, call_id: object, arguments: object) -> int:
        if tool in ("edit_file", "undo_edit"):
            self._edited[as_text(call_id)] = named_path(as_record(arguments), self.folder)
        return super().call(tool, call_id, arguments)

    def block(self, role: Role, block: Record) -> None:
        if block.get("type") == "summary":
            summary = block.get("summary")
            self.say("system", as_record(summary).get("summary", summary))
        else:
            super().block(role, block)

    def result_block(self, block: Record) -> None:
        call_id, run = as_text(block.get("toolUseID")), as_record(block.get("run"))
        result = run.get("result")
        details = as_record(result)
        ok = OUTCOMES.get(as_text(run.get("status"))) if details.get("success") is not False else False
        applied = self._applied(call_id, as_text(details.get("diff", result)))
        if details.get("isImage") is True:
            text = ""
        elif type(details.get("output")) is str or type(details.get("content")) is str:
            text = first_text(details, ("output", "content"))
        elif applied:
            # An undo's call holds no diff, so this is the only one to search.
            text = "" if details else applied[0][1]
        else:
            text = output_text(result)
        error = run.get("error") or run.get("reason")
        text = "\n".join(filter(None, (text, render(as_record(error).get("message", error)))))
        self.result(call_id, text, ok, as_integer(details.get("exitCode")), applied)

    def _applied(self, call_id: str, fenced: str) -> list[Change]:
        path = self._edited.pop(call_id, "")
        diff = unified_hunks(fenced.removeprefix("```diff\n").removesuffix("```"))
        return [change("edit", path, diff)] if path and diff.startswith("@@") else []
