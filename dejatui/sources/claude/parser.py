"""Claude Code's records."""

import os
import re
from array import array
from typing import Any

from dejatui.sources.base import Facts, StartOver
from dejatui.sources.claude.prompts import split_prompt, unwrapped, without_reminders
from dejatui.sources.claude.queue import MAX_QUEUED, Queue
from dejatui.sources.claude.tools import record_call, record_result
from dejatui.sources.claude.usage import Usage
from dejatui.sources.documents import subagent_description
from dejatui.sources.files import printable_path
from dejatui.sources.recorder import Recorder
from dejatui.sources.remembering import Remembering
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_record, as_text, digest, render, text_parts

MAX_SUMMARIES = 64
FORK_MARGIN = 250
"""Milliseconds by which a copied conversation must predate the prompt that opened the file."""
MACHINE_ORIGINS = ("task-notification", "peer", "coordinator", "auto-continuation", "unclassified")
"""Any other may be a person, as in a chat channel, and is judged by its other marks."""

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeParser(Remembering):
    REMEMBERED = (
        *("cwd", "branch", "model", "parent_id", "lineage", "custom_title", "ai_title", "summary"),
        *("has_messages", "past_replay", "enqueued_at", "opened_at", "summaries", "queued", "copied"),
    )

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.cwd: str | None = None
        self.branch: str | None = None
        self.model: str | None = None
        self.parent_id: str | None = None
        self.lineage: str | None = None
        self.custom_title: str | None = None
        self.ai_title: str | None = None
        self.summary: str | None = None
        self.has_messages = False
        self.past_replay = False
        self.copied = False
        """A subagent that has only another session's records: a fork copies its parent's subagents."""
        self.enqueued_at: int | None = None
        self.opened_at: int | None = None
        """When the prompt that opened the file was queued."""
        self.summaries: dict[str, str] = {}
        """By the uuid of the record that would make them this session's."""
        self.queued: list[int] = []
        """Digests of the queued prompts since the last reply."""
        self.recorder = Recorder(state and state["recorder"])
        self.usage = Usage(state and state["usage"])
        self.queue = Queue(state and state["queue"])
        self.restore(state)
        self.missed_uuids = bool(state and state["has_uuids"])
        """Whether there are records that only a read from the start would see."""
        self.uuid_hashes = array("q")
        self.summarisable: set[int] = set()
        """The hashes move here when a summary asks, since most files have none and a set is larger."""

        *folders, name = printable_path(path).split(os.sep)
        stem = name.removesuffix(".jsonl") or name
        self.subagent = stem.startswith("agent-") and stem != "agent-"
        self.session_id = stem.removeprefix("agent-") if self.subagent else stem
        self.description = subagent_description(path) if self.subagent else None
        nested = self.subagent and "subagents" in folders[1:]
        self.enclosing_id = folders[-2 - folders[::-1].index("subagents")] if nested else None

    def state(self) -> dict[str, Any]:
        state = self.remembered()
        state["has_uuids"] = self.missed_uuids or bool(self.uuid_hashes or self.summarisable)
        return state | {name: getattr(self, name).state() for name in ("recorder", "usage", "queue")}

    def facts(self) -> Facts:
        return Facts(
            session_id=self.session_id,
            cwd=self.cwd,
            title=self.description or self.custom_title or self.ai_title or self.summary,
            branch=self.branch,
            model=self.model,
            subagent=self.subagent,
            parent_id=self.parent_id or self.enclosing_id or None,
            lineage=self.lineage,
            usage=self.usage.by_model(),
            generation=-1 if self.copied else 0,
        )

    def feed(self, record: Record) -> None:
        kind, uuid = record.get("type"), record.get("uuid")
        if type(uuid) is str:
            self.uuid_hashes.append(hash(uuid))
            if uuid in self.summaries:
                self.summary = self.summaries.pop(uuid)
        folder = record.get("cwd")
        if not folder or type(folder) is not str:
            folder = self.cwd
        elif self.cwd is None:
            self.cwd = folder
        if kind != "assistant" and kind != "user":
            self._feed_other(kind, record)
            return
        message = record.get("message")
        if type(message) is not dict:
            return
        self.recorder.time = parse_time(record.get("timestamp"))
        if not self.past_replay:
            self._judge_replay(record)
        elif self.copied:
            self.copied = record.get("sessionId") != self.enclosing_id
        branch = record.get("gitBranch")
        if branch and type(branch) is str:
            self.branch = branch
        if kind == "assistant":
            self._feed_reply(record, message, folder)
        else:
            self._feed_user(record, message.get("content"), folder)

    def _feed_reply(self, record: Record, message: Record, folder: str | None) -> None:
        recorder = self.recorder
        model, usage, content = message.get("model"), message.get("usage"), message.get("content")
        synthetic = model == "<synthetic>"
        if not synthetic:
            if type(model) is not str or not model:
                model = self.model or "unknown"
            elif model != self.model and not self._is_inline_subagent(record):
                self.model = model
            if type(usage) is dict and not recorder.replayed:
                self.usage.add(model, message.get("id"), usage)
        if self.queue.delivered:
            self._say_delivered()
        if self.queued:
            self.queued = []
        for block in content if type(content) is list else [content]:
            if type(block) is not dict:
                block = {"type": "text", "text": block}
            kind = block.get("type")
            if kind == "tool_use" or kind == "server_tool_use" or kind == "mcp_tool_use":
                record_call(recorder, block, folder)
            elif kind == "text":
                recorder.say("system" if synthetic else "assistant", as_text(block.get("text")))
            elif kind == "thinking":
                recorder.say("thinking", as_text(block.get("thinking")))
            elif as_text(kind).endswith("_tool_result"):
                position, _ = recorder.close(as_text(block.get("tool_use_id")))
                recorder.result(position, render(block.get("content")), block.get("is_error") is not True)

    def _say_delivered(self) -> None:
        recorder, now = self.recorder, self.recorder.time
        for time, text in self.queue.take():
            recorder.time = time or now
            self.queued = [*self.queued[-MAX_QUEUED:], digest(text)]
            self._say_typed([text])
        recorder.time = now

    def _feed_user(self, record: Record, content: object, folder: str | None) -> None:
        others: list[object] = []
        details = record.get("toolUseResult")
        for block in content if type(content) is list else [content]:
            if type(block) is dict and block.get("type") == "tool_result":
                record_result(self.recorder, block, details, folder)
                # The details describe one result, and nothing says that it is a later one.
                details = None
            else:
                others.append(block)
        if others:
            beside_result = type(content) is list and len(others) < len(content)
            injected = beside_result or self._is_injected(record)
            if self.queue.delivered and not injected:
                self._say_delivered()
            self.queue.start_turn(typed=not injected)
            self._say_prompt(others, injected)

    def _is_inline_subagent(self, record: Record) -> bool:
        return record.get("isSidechain") is True and not self.subagent

    def _is_injected(self, record: Record) -> bool:
        return (
            record.get("isMeta") is True
            or record.get("isCompactSummary") is True
            or record.get("promptSource") == "system"
            or as_record(record.get("origin")).get("kind") in MACHINE_ORIGINS
            or self._is_inline_subagent(record)
        )

    def _say_prompt(self, content: object, injected: bool, queued: bool = False) -> None:
        texts = [without_reminders(text) for text in text_parts(content)]
        if queued or self.queued or self.queue.shown:
            # A queued prompt may be written again as a user record, before the next reply.
            copy = digest("\n".join(texts))
            if copy in self.queue.shown:
                self.queue.shown.remove(copy)
                return
            if queued:
                self.queued = [*self.queued[-MAX_QUEUED:], copy]
            elif copy in self.queued:
                self.queued.remove(copy)
                return
        if injected:
            self.recorder.say("system", unwrapped("\n".join(texts)))
        else:
            self._say_typed(texts)

    def _say_typed(self, texts: list[str]) -> None:
        typed = []
        for text in texts:
            for role, part in split_prompt(text):
                if role == "user":
                    typed.append(part)
                else:
                    self.recorder.say("user", "\n".join(typed).strip())
                    self.recorder.say(role, part)
                    typed = []
        self.recorder.say("user", "\n".join(typed).strip())

    def _feed_other(self, kind: object, record: Record) -> None:
        if kind == "custom-title":
            self.custom_title = as_text(record.get("customTitle")).strip() or self.custom_title
        elif kind == "ai-title":
            self.ai_title = as_text(record.get("aiTitle")).strip() or self.ai_title
        elif kind == "summary":
            self._feed_summary(as_text(record.get("leafUuid")), as_text(record.get("summary")).strip())
        elif kind == "queue-operation":
            self._feed_queue(record)
        elif kind == "system" and (content := as_text(record.get("content"))):
            self._stamp_aside(record)
            self._say_prompt(content, injected=record.get("subtype") != "local_command")
        elif kind == "attachment":
            attachment = as_record(record.get("attachment"))
            if attachment.get("type") == "queued_command":
                self._stamp_aside(record)
                self.queue.clear()
                typed = attachment.get("commandMode", "prompt") == "prompt"
                injected = not typed or self._is_injected(attachment) or self._is_injected(record)
                self._say_prompt(attachment.get("prompt"), injected, queued=True)

    def _feed_queue(self, record: Record) -> None:
        self.queue.feed(record)
        if not self.has_messages and self.opened_at is None:
            if record.get("operation") == "dequeue":
                self.opened_at = self.enqueued_at
            elif self.enqueued_at is None:
                self.enqueued_at = parse_time(record.get("timestamp"))

    def _feed_summary(self, leaf: str, summary: str) -> None:
        if not (leaf and summary) or self.custom_title or self.ai_title:
            return
        self.summarisable.update(self.uuid_hashes)
        del self.uuid_hashes[:]
        if hash(leaf) in self.summarisable:
            self.summary = summary
        elif self.missed_uuids:
            raise StartOver
        else:
            self.summaries[leaf] = summary
            if len(self.summaries) > MAX_SUMMARIES:
                del self.summaries[next(iter(self.summaries))]

    def _stamp_aside(self, record: Record) -> None:
        """Notices can be copied by a fork too, but are no evidence of where the copy ends."""
        self.recorder.time = parse_time(record.get("timestamp"))
        self.recorder.replayed = not self.past_replay and self._is_copy(record)

    def _judge_replay(self, record: Record) -> None:
        """A fork's copies all come first, so the first message of its own settles the matter."""
        if self.subagent:
            self.parent_id = as_text(record.get("sessionId")) or None
            self.copied = bool(self.parent_id and self.enclosing_id and self.parent_id != self.enclosing_id)
        elif not self.has_messages:
            self.lineage = as_text(record.get("uuid")) or None
        self.recorder.replayed = self._is_copy(record)
        if self.recorder.replayed:
            self.parent_id = self._origin(record) or self.parent_id
        self.past_replay = not self.recorder.replayed
        self.has_messages = True

    def _is_copy(self, record: Record) -> bool:
        if self.subagent:
            return False
        if record.get("forkedFrom") or self._origin(record):
            return True
        time = self.recorder.time
        if time is None or self.opened_at is None:
            return False
        return time < self.opened_at - (0 if self.has_messages else FORK_MARGIN)

    def _origin(self, record: Record) -> str | None:
        if forked_from := as_text(as_record(record.get("forkedFrom")).get("sessionId")):
            return forked_from
        # A file that someone renamed is not a fork, though all its records name another session.
        named = as_text(record.get("sessionId"))
        foreign = named != self.session_id and _UUID.fullmatch(named) and _UUID.fullmatch(self.session_id)
        return named if foreign else None
