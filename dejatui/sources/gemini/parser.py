"""Gemini CLI's messages."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import zip_longest

from dejatui.sources.base import Batch, Facts
from dejatui.sources.documents import read_with_list
from dejatui.sources.files import printable_path
from dejatui.sources.gemini.log import Log, Rewind, is_acknowledgement
from dejatui.sources.gemini.project import project_folder
from dejatui.sources.gemini.talk import CONTEXT_TAGS, OUTCOMES, GeminiTalk, add_tokens, as_parts, prose
from dejatui.sources.jsonl import feed_records
from dejatui.sources.recorder import Recorder
from dejatui.sources.tags import inside, without
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_list, as_record, as_text
from dejatui.sources.whole import whole_batches

TOKEN_FIELDS = ("input", "output", "thoughts", "cached", "total")
REPLY_TYPES = ("gemini", "qwen")
STEERING = "User steering update:"

_DIGEST = re.compile(r"[0-9a-f]{64}")


def read(path: str) -> Iterator[Batch]:
    log, skipped, is_log = Log(), 0, path.endswith(".jsonl")
    if is_log:
        skipped = feed_records(path, log.feed)
    else:
        log.feed(read_with_list(path, "messages"))
    folder, name = os.path.split(path)
    nested = os.path.basename(folder) != "chats"
    store = os.path.dirname(os.path.dirname(folder) if nested else folder)
    calls = (call.get("args") for entry in log.entries for call in _calls(as_record(entry)))
    subagent = nested or log.header.get("kind") == "subagent"
    session = _Session(project_folder(store, as_text(log.header.get("projectHash")), calls), subagent)
    session.recorder.time = parse_time(log.header.get("startTime"))
    session.replay(log.entries)
    facts = Facts(
        session_id=as_text(log.header.get("sessionId")) or printable_path(os.path.splitext(name)[0]),
        cwd=session.talk.folder,
        title=as_text(log.header.get("summary")).strip() or session.title(),
        model=session.model,
        subagent=subagent,
        parent_id=printable_path(os.path.basename(folder)) if nested else None,
        usage=session.tokens.by_model(),
        # An upgrade copies a project's folder from its digest to its short name.
        generation=2 * is_log + (not _DIGEST.fullmatch(os.path.basename(store))),
    )
    return whole_batches(session.recorder, facts, skipped)


def _calls(message: Record) -> list[Record]:
    return [call for call in as_list(message.get("toolCalls")) if type(call) is dict]


class _Session:
    def __init__(self, folder: str | None, subagent: bool) -> None:
        self.subagent = subagent
        self.recorder = Recorder()
        self.talk = GeminiTalk(self.recorder, folder, {})
        self.tokens = TokenSums()
        self.model: str | None = None
        self._prompts: list[tuple[int, str]] = []
        self._call_ids: set[str] = set()
        self._last_calls: list[Record] = []

    def title(self) -> str | None:
        """The first prompt, if that is not the first thing typed: the CLI's list passes over commands."""
        for number, (_, text) in enumerate(self._prompts):
            if not text.startswith(("/", "?")):
                return text if number else None
        return None

    def replay(self, entries: list[Record | Rewind]) -> None:
        recorder, positions = self.recorder, []
        for entry, following in zip_longest(entries, entries[1:]):
            positions.append(recorder.position)
            if isinstance(entry, Rewind):
                recorder.withdraw(positions[entry.to])
                del self._prompts[bisect_left(self._prompts, (recorder.position, "")) :]
                continue
            recorder.time = parse_time(entry.get("timestamp")) or recorder.time
            if entry.get("type") == "user":
                self._user(entry, is_acknowledgement(following))
            elif entry.get("type") in REPLY_TYPES and not is_acknowledgement(entry):
                self._reply(entry)

    def _user(self, message: Record, is_summary: bool) -> None:
        parts, position = as_parts(message.get("content")), self.recorder.position
        answers = [part for part in parts if "functionResponse" in part]
        for part in answers:
            # Most are second copies of results that came with their calls.
            call_id = as_text(as_record(part["functionResponse"]).get("id"))
            if call_id in self.recorder.open_calls:
                self.talk.answer(call_id, part)
        if answers:
            if len(answers) < len(parts):
                self._beside_results(parts)
        # Once a subagent has its task, only the CLI speaks to it.
        elif is_summary or (self.subagent and self._prompts):
            self.talk.say("system", prose(parts))
        elif typed := self.talk.typed(parts, prose(message.get("displayContent"))):
            self._prompts.append((position, typed))

    def _beside_results(self, parts: list[Record]) -> None:
        """A hint typed in mid-turn is sent with the results. So are the texts that belong to them."""
        copies = {prose(part) for call in self._last_calls for part in as_parts(call.get("result"))}
        for text in map(prose, parts):
            if text in copies:
                continue
            if text.startswith(STEERING) and (hint := inside(text, "user_input")):
                self.talk.say("user", hint)
            else:
                self.talk.say("system", without(text, *CONTEXT_TAGS))

    def _reply(self, message: Record) -> None:
        talk, parts = self.talk, as_parts(message.get("content"))
        self.model = as_text(message.get("model")) or self.model
        add_tokens(self.tokens, self.model, message.get("tokens"), TOKEN_FIELDS)
        thoughts = [
            f"{as_text(thought.get('subject'))}\n{as_text(thought.get('description'))}".strip()
            for thought in map(as_record, as_list(message.get("thoughts")))
        ]
        thoughts = thoughts or [as_text(part.get("text")) for part in parts if part.get("thought")]
        talk.say("thinking", "\n\n".join(thoughts))
        talk.say("assistant", prose(parts))
        calls = _calls(message)
        self._last_calls = calls or self._last_calls
        for call in calls:
            self._call(call)
        for part in parts if not calls else ():
            call = as_record(part.get("functionCall"))
            if call and as_text(call.get("id")) not in self._call_ids:
                self._call(call)

    def _call(self, call: Record) -> None:
        call_id = as_text(call.get("id")) or f"call-{len(self._call_ids)}-{self.recorder.time}"
        self._call_ids.add(call_id)
        self.talk.call(call.get("name"), call_id, call.get("args"))
        if call.get("result") or as_text(call.get("status")) in OUTCOMES:
            self.recorder.time = parse_time(call.get("timestamp")) or self.recorder.time
            self.talk.answer(call_id, call.get("result"), call.get("status"), call.get("resultDisplay"))
