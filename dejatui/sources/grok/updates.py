"""Grok Build's log of protocol updates."""

from typing import Any

from dejatui.sources.base import StartOver
from dejatui.sources.chunks import ChunkRecorder
from dejatui.sources.grok.results import applied_changes, result_text
from dejatui.sources.grok.session import GrokSession
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_integer, as_record, as_text, text_parts

USAGE_FIELDS = ("inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens")


class UpdatesParser(GrokSession):
    REMEMBERED = (*GrokSession.REMEMBERED, "prompts", "numbered", "prompt_key")
    generation = 1
    recorder: ChunkRecorder

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.prompts: list[list[int]] = []
        """The index and position of each live prompt."""
        self.numbered = False
        self.prompt_key: str | None = None
        """Set while chunks of a prompt are arriving."""
        super().__init__(path, state, ChunkRecorder(state and state["recorder"]))
        # The summary may have been written after the lines that were read with its help.
        if state and (state["folder"], state["forked_at"]) != (self.folder, self.forked_at):
            raise StartOver

    def state(self) -> dict[str, Any]:
        return super().state() | {"forked_at": self.forked_at}

    def feed(self, record: Record) -> None:
        params = as_record(record.get("params")) or record
        update, meta = as_record(params.get("update")), as_record(params.get("_meta"))
        kind = update.get("sessionUpdate")
        self._stamp(parse_time(meta.get("agentTimestampMs")), record.get("timestamp"))
        if kind == "user_message_chunk":
            self._feed_prompt(update)
            return
        if kind == "agent_message_chunk" or kind == "agent_thought_chunk":
            text, turn = "".join(text_parts(update.get("content"))), as_text(meta.get("promptId"))
            self.recorder.chunk("assistant" if kind == "agent_message_chunk" else "thinking", turn, text)
        elif kind == "tool_call" or kind == "tool_call_update":
            self._feed_tool(update, is_new=kind == "tool_call")
        elif kind == "turn_completed":
            self.recorder.end_run()
            self._count_tokens(as_record(update.get("usage")))
        elif kind == "rewind_marker":
            self._rewind(as_integer(update.get("target_prompt_index")))
        else:
            return
        self.prompt_key = None

    def _stamp(self, exact: int | None, seconds: object) -> None:
        time = self.recorder.time = exact or parse_time(seconds)
        latest = exact or (time and time + 999)
        self.recorder.replayed = bool(latest and self.forked_at and latest < self.forked_at)

    def _feed_prompt(self, update: Record) -> None:
        meta, content = as_record(update.get("_meta")), update.get("content")
        text, index = "".join(text_parts(content)), as_integer(meta.get("promptIndex"))
        by_host = meta.get("hostTurn") is True
        key = f"{index} {by_host}"
        if key != self.prompt_key:
            self.prompt_key = key
            self.recorder.end_run()
            self.numbered |= index is not None
            # Among numbered prompts, one without a number interrupts a turn and does not begin one.
            if index is not None or not (by_host or self.numbered):
                self.prompts.append([len(self.prompts) if index is None else index, self.recorder.position])
        self.use_model(meta.get("modelId"))
        typed = as_text(as_record(as_record(content).get("_meta")).get("displayText"))
        if by_host or meta.get("hideFromScrollback") is True:
            self.recorder.chunk("system", key, text)
        elif typed and typed != text:
            self.recorder.chunk("user", key, typed)
            self.say("system", text)
        else:
            self.recorder.chunk("user", key, self.without_context(text))

    def _feed_tool(self, update: Record, is_new: bool) -> None:
        call_id, status = update.get("toolCallId"), update.get("status")
        if is_new:
            name = as_record(as_record(update.get("_meta")).get("x.ai/tool")).get("name")
            self.call(name or update.get("title"), call_id, update.get("rawInput"))
        if status == "completed" or status == "failed":
            raw = as_record(update.get("rawOutput"))
            kind = self.recorder.kind_of(as_text(call_id))
            code = as_integer(raw.get("exit_code")) if kind == "command" else None
            ok = status == "completed" and raw.get("timed_out") is not True
            applied = applied_changes(update.get("content"), self.folder)
            self.result(call_id, result_text(update), ok, code, applied)

    def _count_tokens(self, usage: Record) -> None:
        for model, counts in (as_record(usage.get("modelUsage")) or {"": usage}).items():
            self.spend(
                model or self.model or self.summary.get("current_model_id"),
                counts,
                USAGE_FIELDS,
                has_cache=True,
            )

    def _rewind(self, target: int | None) -> None:
        position = None
        while target is not None and self.prompts and self.prompts[-1][0] >= target:
            _, position = self.prompts.pop()
        if position is not None:
            self.recorder.withdraw(position)
