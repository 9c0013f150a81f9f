"""Reads a Mistral Vibe session. Its times and totals are in a second file, so it is always read whole."""

import os
import re
from collections.abc import Iterator

from dejatui.sources import calls
from dejatui.sources.base import Batch, Facts
from dejatui.sources.conversation import Conversation, output_text
from dejatui.sources.documents import read_side_file, read_with_list
from dejatui.sources.files import printable_path
from dejatui.sources.jsonl import feed_records, read_records
from dejatui.sources.locations import names_in
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.untimed import spread_times
from dejatui.sources.values import Record, as_record, as_text, first_text
from dejatui.sources.vibe import CURRENT, MESSAGES, META, SUBAGENTS, unified
from dejatui.sources.whole import whole_batches

NOTICES = ("<user_cancellation>", "<vibe_stop_event>", "<vibe_warning>")
_RETURN_CODE = re.compile(r"^Return code: (-?\d{1,10})$", re.MULTILINE)
_ECHOED_EDIT = re.compile(r"\n(?:content|old_string|new_string): ")


def read(path: str) -> Iterator[Batch]:
    folder, name = os.path.split(path)
    if name == CURRENT:
        return unified.read(path)
    messages: list[Record] = []
    is_current, skipped = name.endswith(".jsonl"), 0
    if is_current:
        # Without its id, the session would be stored under another and then listed twice.
        if not (meta := as_record(read_side_file(os.path.join(folder, META)))):
            raise OSError(f"its {META} is missing or half written")
        skipped, name = feed_records(path, messages.append), os.path.basename(folder)
    else:
        document = read_with_list(path, "messages")
        meta, messages = as_record(document.get("metadata")), [*map(as_record, document["messages"])]
    talk = _Vibe(folder=as_text(as_record(meta.get("environment")).get("working_directory")) or None)
    above, parent = os.path.dirname(folder), as_text(meta.get("parent_session_id"))
    subagent = is_current and os.path.basename(above) == SUBAGENTS
    if subagent and not parent:
        parent = as_text(
            as_record(read_side_file(os.path.join(os.path.dirname(above), META))).get("session_id")
        )
    inherited = _message_ids(above, parent) if parent and not subagent else set()
    span = parse_time(meta.get("start_time")), parse_time(meta.get("end_time"))
    times = spread_times([one.get("role") == "user" for one in messages], *span)
    for message, time in zip(messages, times, strict=True):
        talk.recorder.time = time
        if inherited and message.get("role") != "tool":
            talk.recorder.replayed = as_text(message.get("message_id")) in inherited
            inherited = inherited if talk.recorder.replayed else set()
        talk.message(message)
    model = as_text(as_record(meta.get("config")).get("active_model") or meta.get("model")) or None
    usage = TokenSums()
    usage.add_fields(model, meta.get("stats"), ("session_prompt_tokens", "session_completion_tokens"))
    facts = Facts(
        as_text(meta.get("session_id")) or printable_path(name),
        talk.folder,
        _title(meta, messages),
        as_text(meta.get("git_branch")) or None,
        model,
        subagent,
        parent or None,
        usage=usage.by_model(),
        generation=int(is_current),
    )
    return whole_batches(talk.recorder, facts, skipped)


def _message_ids(store: str, session_id: str) -> set[str]:
    """A fork's copies keep their ids. A folder's name ends with the start of its session's id."""
    logs = [os.path.join(store, name, MESSAGES) for name in names_in(store) if name.endswith(session_id[:8])]
    records = (record for log in logs if os.access(log, os.R_OK) for record in read_records(log))
    return {as_text(record.get("message_id")) for record in records} - {""}


def _title(meta: Record, messages: list[Record]) -> str | None:
    """An automatic title can be only the start of the first user message, even an injected one."""
    title = as_text(meta.get("title"))
    if meta.get("title_source") != "manual":
        first = next((output_text(one.get("content")) for one in messages if one.get("role") == "user"), "")
        if title == "Untitled session" or " ".join(first.split()).startswith(
            " ".join(title.rstrip("…").split())
        ):
            return None
    return title or None


def _as_search_replace(arguments: Record, folder: str | None) -> calls.Meaning:
    return calls.as_edit({**arguments, "diff": first_text(arguments, ("content", "diff"))}, folder)


class _Vibe(Conversation):
    tools = calls.COMMON_TOOLS | {"search_replace": _as_search_replace}

    def message(self, message: Record) -> None:
        role, content = message.get("role"), message.get("content")
        if role == "tool":
            self._tool_result(as_text(message.get("tool_call_id")), output_text(content))
        elif message.get("injected") is True or as_text(content).startswith(NOTICES):
            self.blocks("system", content)
            self.tool_calls(message.get("tool_calls"))
        else:
            self.chat_message(message)

    def _tool_result(self, call_id: str, text: str) -> None:
        kind = self.recorder.kind_of(call_id)
        if text.startswith(("<tool_error>", *NOTICES)):
            text = text.removeprefix("<tool_error>").removesuffix("</tool_error>")
            code = _RETURN_CODE.search(text) if kind == "command" else None
            self.result(call_id, text, False, int(code[1]) if code else None)
            return
        # A result repeats the arguments of its call.
        if kind == "command" and text.startswith("command: "):
            text = text[text.find("\nstdout: ") + 1 :]
        elif kind == "edit":
            text = _ECHOED_EDIT.split(text, maxsplit=1)[0]
        self.result(call_id, text, True)
