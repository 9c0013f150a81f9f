"""Kimi Code's wire records."""

from typing import Any

from dejatui.sources.base import Facts, StartOver
from dejatui.sources.calls import COMMON_TOOLS, Meaning, as_write
from dejatui.sources.chunks import ChunkRecorder
from dejatui.sources.kimi.session import describe
from dejatui.sources.log_parser import LogParser
from dejatui.sources.tags import inside
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_count, as_record, as_text, first_text, text_parts

USAGE_FIELDS = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")


def _as_write_or_append(arguments: Record, folder: str | None) -> Meaning:
    changes = as_write(arguments, folder)
    if arguments.get("mode") == "append" and isinstance(changes, list):
        return [(event._replace(action="edit"), diff) for event, diff in changes]
    return changes


class KimiParser(LogParser):
    REMEMBERED = (*LogParser.REMEMBERED, "prompts")
    CONTEXT_TAGS = ("git-context",)
    tools = COMMON_TOOLS | {"write": _as_write_or_append}
    marks_failed_commands = True
    recorder: ChunkRecorder

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.prompts: list[int] = []
        """The positions of the prompts that an undo can reach."""
        super().__init__(state, ChunkRecorder(state and state["recorder"]))
        self.described, self.forked_at = describe(path)
        self.folder = self.described.cwd or self.folder
        # `state.json` may have been written after the lines that were read with its help.
        if state and (state["folder"], state["forked_at"]) != (self.folder, self.forked_at):
            raise StartOver

    def state(self) -> dict[str, Any]:
        return super().state() | {"forked_at": self.forked_at}

    def facts(self) -> Facts:
        self.refuse_unknown_format()
        return self.described._replace(cwd=self.folder, model=self.model, usage=self.tokens.by_model())

    def feed(self, record: Record) -> None:
        kind = record.get("type")
        time = self.recorder.time = parse_time(record.get("time"))
        self.recorder.replayed = bool(time and self.forked_at and time < self.forked_at)
        if kind == "context.append_loop_event":
            self._feed_event(as_record(record.get("event")))
        elif kind == "context.append_message":
            self._feed_message(as_record(record.get("message")))
        elif kind == "usage.record":
            self.model = self.model or as_text(record.get("model")) or None
            self.spend(record.get("model"), record.get("usage"), USAGE_FIELDS)
        elif kind == "config.update" or kind == "profile.bind":
            self.use_model(record.get("modelAlias"))
            self.folder = self.folder or as_text(record.get("cwd")) or None
        elif kind == "context.undo":
            self._undo(as_count(record.get("count")))
        elif kind == "context.apply_compaction" or kind == "context.clear":
            self.say("system", record.get("summary"))
            self.prompts = []
        elif kind == "metadata":
            self.newer_format = not as_text(record.get("protocol_version", "1.")).startswith("1.")

    def _feed_event(self, event: Record) -> None:
        kind = event.get("type")
        if kind == "content.part":
            part, step = as_record(event.get("part")), as_text(event.get("stepUuid"))
            if part.get("type") == "think":
                self.recorder.chunk("thinking", step, as_text(part.get("think")))
            else:
                self.recorder.chunk("assistant", step, as_text(part.get("text")))
        elif kind == "tool.call":
            self.call(event.get("name"), event.get("toolCallId"), event.get("args"))
        elif kind == "tool.result":
            result = as_record(event.get("result"))
            self.result(event.get("toolCallId"), result.get("output"), result.get("isError") is not True)
        elif kind == "step.begin" or kind == "step.end":
            self.recorder.end_run()

    def _feed_message(self, message: Record) -> None:
        role, content = message.get("role"), message.get("content")
        origin = as_record(message.get("origin"))
        if role == "tool":
            self.result_block(message)
        elif role == "assistant" and origin.get("kind") not in ("compaction_summary", "hook_result"):
            self.blocks("assistant", content)
            self.tool_calls(message.get("toolCalls"))
        elif role == "user":
            self._feed_prompt("\n".join(text_parts(content)), origin)
        else:
            self.say("system", "\n".join(text_parts(content)))

    def _feed_prompt(self, text: str, origin: Record) -> None:
        kind = origin.get("kind", "user")
        if kind == "user" or (self.described.subagent and origin.get("name") == "subagent"):
            self._begin_turn()
            self.prompt(text)
        elif kind == "shell_command" and origin.get("phase") == "input":
            self.recorder.say("user", "!" + (inside(text, "bash-input") or text))
        else:
            if origin.get("trigger") == "user-slash":
                self._begin_turn()
                name = first_text(origin, ("skillName", "commandName"))
                self.prompt(f"/{name} {first_text(origin, ('skillArgs', 'commandArgs'))}")
            self.say("system", text)

    def _begin_turn(self) -> None:
        self.recorder.end_run()
        self.prompts.append(self.recorder.position)

    def _undo(self, count: int) -> None:
        if count and self.prompts:
            self.recorder.withdraw(self.prompts[-count:][0])
            del self.prompts[-count:]
