"""Qwen Code's records."""

import os
from typing import Any

from dejatui.sources.base import Facts, StartOver
from dejatui.sources.documents import read_side_file, subagent_description
from dejatui.sources.files import printable_path
from dejatui.sources.gemini.talk import GeminiTalk, add_tokens, as_parts, prose
from dejatui.sources.recorder import Recorder
from dejatui.sources.remembering import Remembering
from dejatui.sources.times import parse_time
from dejatui.sources.tokens import TokenSums
from dejatui.sources.values import Record, as_record, as_text

GENERATION = 2
"""Above that of the documents in Gemini CLI's layout."""
MACHINE_SUBTYPES = ("notification", "cron", "goal_runtime")
TOKEN_FIELDS = (
    *("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"),
    *("cachedContentTokenCount", "totalTokenCount"),
)


def _launched_with(transcript: str) -> str | None:
    """A subagent's records name no model. The file beside them does."""
    meta = as_record(read_side_file(transcript.removesuffix(".jsonl") + ".meta.json"))
    return as_text(as_record(meta.get("persistedCliFlags")).get("model")) or None


class QwenParser(Remembering):
    REMEMBERED = ("cwd", "branch", "model", "title", "forked_from", "just_rewound")

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.cwd: str | None = None
        self.branch: str | None = None
        self.model: str | None = None
        self.title: str | None = None
        self.forked_from: str | None = None
        self.just_rewound = False
        self.recorder = Recorder(state and state["recorder"])
        self.tokens = TokenSums(state and state["tokens"])
        self.restore(state)
        self.talk = GeminiTalk(self.recorder, self.cwd, state["edits"] if state else {})
        self.continued = bool(state)
        self.positions: dict[str, int] = {}
        """Where each record of this read ended, by uuid. Rewinds are too rare to store these for."""

        folder, name = os.path.split(printable_path(path))
        above, enclosing = os.path.split(folder)
        self.subagent = os.path.basename(above) == "subagents"
        self.enclosing_id = enclosing if self.subagent else None
        self.session_id = name.removesuffix(".jsonl").removeprefix("agent-") or name
        self.description = subagent_description(path) if self.subagent else None
        if self.subagent and not self.model:
            self.model = _launched_with(path)

    def state(self) -> dict[str, Any]:
        parts = {"recorder": self.recorder.state(), "tokens": self.tokens.state(), "edits": self.talk.edits}
        return self.remembered() | parts

    def facts(self) -> Facts:
        return Facts(
            session_id=self.session_id,
            cwd=self.cwd,
            title=self.title or self.description,
            branch=self.branch,
            model=self.model,
            subagent=self.subagent,
            parent_id=self.enclosing_id or self.forked_from,
            usage=self.tokens.by_model(),
            generation=GENERATION,
        )

    def feed(self, record: Record) -> None:
        kind, recorder = record.get("type"), self.recorder
        is_rewind = kind == "system" and record.get("subtype") == "rewind"
        if is_rewind or self.just_rewound:
            self._continue_from(record.get("parentUuid", ""))
        self.just_rewound = is_rewind
        self.talk.folder = as_text(record.get("cwd")) or self.cwd
        self.cwd = self.cwd or self.talk.folder
        self.branch = as_text(record.get("gitBranch")) or self.branch
        origin = as_text(as_record(record.get("forkedFrom")).get("sessionId"))
        self.forked_from = origin or self.forked_from
        recorder.replayed = bool(origin)
        recorder.time = parse_time(record.get("timestamp"))
        content = as_record(record.get("message")).get("parts")
        if kind == "user":
            self._user(record, content)
        elif kind == "assistant":
            self.model = as_text(record.get("model")) or self.model
            if not origin:
                add_tokens(self.tokens, self.model, record.get("usageMetadata"), TOKEN_FIELDS)
            self.talk.parts("assistant", content)
        elif kind == "tool_result":
            self._results(as_parts(content), as_record(record.get("toolCallResult")))
        elif kind == "system":
            self._system(record.get("subtype"), as_record(record.get("systemPayload")))
        if uuid := as_text(record.get("uuid")):
            self.positions[uuid] = recorder.position

    def _continue_from(self, parent: object) -> None:
        position = 0 if parent is None else self.positions.get(as_text(parent))
        if position is not None:
            self.recorder.withdraw(position)
        elif self.continued:
            raise StartOver

    def _user(self, record: Record, content: object) -> None:
        provenance = record.get("provenance") or "real_user"
        is_task = self.subagent and not self.recorder.position
        if is_task or (provenance == "real_user" and record.get("subtype") not in MACHINE_SUBTYPES):
            self.talk.typed(content, as_text(as_record(record.get("systemPayload")).get("displayText")))
        else:
            self.talk.say("system", prose(content))

    def _results(self, parts: list[Record], outcome: Record) -> None:
        """Parts that follow a response, such as a file's text, belong to it."""
        own_id = as_text(outcome.get("callId"))
        call_id = own_id
        answers: dict[str, list[Record]] = {}
        for part in parts:
            call_id = as_text(as_record(part.get("functionResponse")).get("id")) or call_id
            answers.setdefault(call_id, []).append(part)
        for call_id, content in (answers or {own_id: []}).items():
            details = outcome if call_id == own_id or len(answers) == 1 else {}
            self.talk.answer(call_id, content, details.get("status"), details.get("resultDisplay"))

    def _system(self, subtype: object, payload: Record) -> None:
        if subtype == "custom_title":
            self.title = as_text(payload.get("customTitle")).strip() or self.title
        elif subtype == "chat_compression":
            self.talk.say("system", "Conversation compacted")
        elif subtype == "slash_command" and payload.get("phase") != "result":
            self.talk.say("user", payload.get("rawCommand"))
