"""Codex's rollout records."""

import os
import re
from typing import Any

from dejatui.sources.base import Facts, StartOver
from dejatui.sources.codex.tools import Tools, parse_arguments
from dejatui.sources.codex.usage import Usage
from dejatui.sources.files import printable_path
from dejatui.sources.mcp_names import mcp_name
from dejatui.sources.recorder import Recorder
from dejatui.sources.remembering import Remembering
from dejatui.sources.times import parse_time
from dejatui.sources.values import Record, as_count, as_list, as_record, as_text, digest, render, text_parts

BOILERPLATE = (
    "<environment_context>",
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<recommended_plugins>",
    "<permissions instructions>",
)
INJECTED = (
    *("<skill>", "<turn_aborted>", "<subagent_notification>", "<user_action>", "<user_shell_command>"),
    *("<codex_internal_context", "<goal_context>", "<hook_prompt"),
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via ",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for ",
)
TURN_OPENERS = ("task_started", "turn_started")
PROMPT_EVENTS = ("user_message", "UserMessage")
CONTEXT_OPENINGS = ("# ", "<in-app-browser-context")
NEW_TASK = "Message Type: NEW_TASK"

MAX_TURNS = 500
"""How far back a rollback can reach."""
MAX_UNPAIRED = 16
REPLAY_GAP = 500
"""A fork writes its copy in one burst, so a pause of this many milliseconds ends it."""

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REQUEST_HEADING = re.compile(r"## My request(?: for Codex)?:")
_BRIEFING = re.compile(r"(?:\s*<(system[_-]instruction)>.*?</\1>)+", re.DOTALL)
_IMAGE_LABEL = re.compile(r"</?image(?: name=[^\n]*)?>")
_PROGRAM_TAG = re.compile(r"<([a-z]+(?:_[a-z]+)+)[ >].*</\1>", re.DOTALL)
_STATED_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>|Current working directory: ([^\n]+)")


class CodexParser(Remembering):
    REMEMBERED = (
        *("has_header", "thread_id", "cwd", "turn_cwd", "title", "branch", "model", "subagent", "parent_id"),
        *("inherits", "has_replied", "replaying", "burst_time", "turn_is_dated", "turns", "unpaired"),
        *("opened_at", "escape_end", "thoughts", "last_reply", "in_doubt"),
    )

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        self.stamp: object = None
        self.has_header = False
        self.opened_at: int | None = None
        """The header's time, which is the only one in the oldest rollouts."""
        self.thread_id: str | None = None
        self.cwd: str | None = None
        self.turn_cwd: str | None = None
        self.title: str | None = None
        self.branch: str | None = None
        self.model: str | None = None
        self.subagent = False
        self.parent_id: str | None = None
        self.inherits = False
        """It is a fork or a reverted thread, so its token totals do not start from nothing."""
        self.has_replied = False
        self.replaying = False
        self.burst_time: int | None = None
        """The last time in the replay."""
        self.turn_is_dated = False
        """The turn's id showed whether it is replayed, so times need not."""
        self.escape_end: int | None = None
        """The position after the last command that the person ran, which the model is then told about."""
        self.turns: list[int] = []
        """The positions at which the latest prompts start."""
        self.unpaired: list[int] = []
        """Digests of prompts seen in one form only, negated for events."""
        self.thoughts: list[int] = []
        """Digests of the parts of the turn's last reasoning."""
        self.last_reply: int | None = None
        """The digest of the turn's last reply."""
        self.in_doubt: int | None = None
        """The mark of a user item that is all one unknown tag. It was typed if its event comes next."""
        self._doubtful_text = ""
        self.recorder = Recorder(state and state["recorder"])
        self.tools = Tools(self.recorder, state and state["tools"])
        self.usage = Usage(state and state["usage"])
        self.restore(state)
        self.recorder.replayed = self.replaying
        name = printable_path(os.path.basename(path))
        found = _UUID.search(name)
        self.named_id = found[0] if found else name.removesuffix(".zst").removesuffix(".jsonl") or name

    def state(self) -> dict[str, Any]:
        return self.remembered() | {
            name: getattr(self, name).state() for name in ("recorder", "tools", "usage")
        }

    def facts(self) -> Facts:
        return Facts(
            session_id=self.thread_id or self.named_id,
            cwd=self.cwd,
            title=self.title,
            branch=self.branch,
            model=self.model,
            subagent=self.subagent,
            parent_id=self.parent_id,
            usage=self.usage.by_model(),
        )

    def feed(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        if type(payload) is not dict:
            # The oldest rollouts have no envelope: a header, and then bare items.
            if "payload" in record or (kind is None and "id" not in record):
                return
            kind, payload = "session_meta" if kind is None else "response_item", record
        if self.in_doubt is not None:
            self._settle_doubt(payload)
        stamp = record.get("timestamp", self.opened_at)
        # Records are written in bursts that share a time.
        if type(stamp) is not str or stamp != self.stamp:
            self.stamp, self.recorder.time = stamp, parse_time(stamp)
        if self.replaying:
            self._follow_burst(kind, payload, self.recorder.time)
        if kind == "response_item":
            self._feed_item(payload)
        elif kind == "event_msg":
            kind = payload.get("type")
            if kind == "token_count":
                self._count_tokens(payload.get("info"))
            elif kind != "agent_message":
                self._feed_event(kind, payload)
        elif kind == "turn_context":
            self._start_turn(payload)
            self.model = as_text(payload.get("model")) or self.model
            self.turn_cwd = as_text(payload.get("cwd")) or self.turn_cwd
            self.cwd = self.cwd or self.turn_cwd
        elif kind == "session_meta":
            self._feed_header(payload, self.recorder.time)
        elif kind == "compacted":
            self._say_compaction(as_text(payload.get("message")))

    def _settle_doubt(self, following: Record) -> None:
        mark, self.in_doubt = self.in_doubt, None
        text, self._doubtful_text = self._doubtful_text, ""
        event = as_record(following.get("item")) or following
        if event.get("type") in PROMPT_EVENTS and _mark(_split_prompt(_typed_in(event))[1]) == mark:
            return
        if not text:
            # It came in an earlier read, and a cursor keeps no text.
            raise StartOver
        self.recorder.say("system", text)

    def _say_compaction(self, summary: str) -> None:
        """A summary that the model wrote as a reply comes again here, bare or after a line of preface."""
        if self.last_reply in (digest(summary), digest(summary.partition("\n")[2])):
            summary = ""
        self.recorder.say("system", f"Conversation compacted\n{summary}".strip())

    def _say_reasoning(self, item: Record) -> None:
        """Some models' summaries begin with all the parts of the one before."""
        parts = text_parts(item.get("summary"))
        if content := item.get("content"):
            parts += text_parts(content)
        if parts:
            earlier, self.thoughts = self.thoughts, [*map(digest, parts)]
            if self.thoughts[: len(earlier)] == earlier:
                del parts[: len(earlier)]
            self.recorder.say("thinking", "\n\n".join(parts))

    def _feed_header(self, header: Record, time: int | None) -> None:
        thread_id = as_text(header.get("id")) or as_text(header.get("session_id")) or None
        if self.has_header:
            # Another thread's header before any message opens a copy, whatever the first one said.
            if thread_id and thread_id != self.thread_id and not self.recorder.position:
                self.parent_id = self.parent_id or thread_id
                self.inherits = True
                self._set_replay(time is not None, time)
            return
        self.has_header, self.thread_id, self.opened_at = True, thread_id, time
        self.cwd = self.turn_cwd = as_text(header.get("cwd")) or self.cwd
        self.branch = as_text(as_record(header.get("git")).get("branch")) or None
        source = as_record(header.get("source"))
        self.subagent = "subagent" in source or header.get("thread_source") == "subagent"
        spawn = as_record(as_record(source.get("subagent")).get("thread_spawn"))
        forked_from = as_text(header.get("forked_from_id"))
        base = as_text(as_record(header.get("history_base")).get("thread_id"))
        parents = as_text(spawn.get("parent_thread_id")), as_text(header.get("parent_thread_id"))
        self.parent_id = next((p for p in (*parents, forked_from, base) if p and p != thread_id), None)
        self.inherits = bool(forked_from or base)
        if forked_from and not base and header.get("history_mode") != "paginated":
            self._set_replay(time is not None, time)

    def _set_replay(self, replaying: bool, burst_time: int | None) -> None:
        self.replaying = self.recorder.replayed = replaying
        self.burst_time = burst_time

    def _follow_burst(self, kind: object, payload: Record, time: int | None) -> None:
        if kind == "turn_context" or payload.get("type") in TURN_OPENERS:
            self.turn_is_dated = False
        if time is not None:
            paused = self.burst_time is not None and time - self.burst_time > REPLAY_GAP
            self._set_replay(self.turn_is_dated or not paused, time)

    def _start_turn(self, payload: Record) -> None:
        if self.inherits:
            turn, thread = _minted_at(as_text(payload.get("turn_id"))), _minted_at(self.thread_id or "")
            if turn and thread:
                self.turn_is_dated = True
                self._set_replay(turn < thread, self.burst_time)

    def _feed_item(self, item: Record) -> None:
        kind, recorder = item.get("type"), self.recorder
        call_id = item.get("call_id")
        if type(call_id) is not str:
            call_id = ""
        if kind == "function_call_output" or kind == "custom_tool_call_output":
            self.tools.output(call_id, item.get("output"))
            return
        if kind == "message" and item.get("role") != "assistant":
            if item.get("role") == "user":
                self._feed_user_item(item.get("content"))
            return
        self.has_replied = True
        if kind == "function_call":
            arguments = parse_arguments(item.get("arguments"))
            self.tools.call(_tool_name(item), call_id, arguments, self.turn_cwd)
        elif kind == "custom_tool_call":
            self.tools.call(_tool_name(item), call_id, item.get("input"), self.turn_cwd)
        elif kind == "message":
            text = "\n".join(text_parts(item.get("content")))
            recorder.say("assistant", text)
            self.last_reply = digest(text) if text else None
        elif kind == "reasoning":
            self._say_reasoning(item)
        elif kind == "agent_message":
            text = "\n".join(text_parts(item.get("content") or item.get("message")))
            recorder.say("system", text)
            if self.subagent and text.startswith(NEW_TASK) and not recorder.replayed:
                # The task's text is encrypted, and there is no prompt.
                self.title = self.title or as_text(item.get("recipient")) or None
        elif kind == "local_shell_call":
            call_id = call_id or as_text(item.get("id"))
            self.tools.call("local_shell", call_id, item.get("action"), self.turn_cwd)
        elif kind == "local_shell_call_output":
            self.tools.output(call_id or as_text(item.get("id")), item.get("output"))
        elif kind == "web_search_call":
            recorder.other("web_search", "", item.get("action"))
        elif kind == "image_generation_call":
            recorder.other("image_generation", "", item.get("revised_prompt"))
        elif kind == "tool_search_call":
            recorder.other("tool_search", call_id, parse_arguments(item.get("arguments")))
        elif kind == "tool_search_output":
            recorder.result(recorder.close(call_id)[0], render(item.get("tools")))

    def _feed_event(self, kind: object, event: Record) -> None:
        if kind == "item_completed":
            event = as_record(event.get("item"))
            kind = event.get("type")
        call_id = as_text(event.get("call_id") or event.get("id"))
        if kind in PROMPT_EVENTS:
            self._say_prompt(_typed_in(event), is_event=True)
        elif kind == "exec_command_end" or kind == "CommandExecution":
            self.tools.command_event(call_id, event, self.turn_cwd)
            if event.get("source") == "user_shell":
                self.escape_end = self.recorder.position
        elif kind == "patch_apply_end" or kind == "FileChange":
            self.tools.patch_event(call_id, event, self.turn_cwd)
        elif kind == "mcp_tool_call_end" or kind == "McpToolCall":
            self.tools.mcp_event(call_id, event)
        elif kind in TURN_OPENERS:
            self._start_turn(event)
        elif kind == "thread_name_updated":
            # A fork copies its parent's naming too.
            if event.get("thread_id", self.thread_id) == self.thread_id or not self.inherits:
                self.title = as_text(event.get("thread_name")).strip() or self.title
        elif kind == "thread_rolled_back":
            self._roll_back(as_count(event.get("num_turns", 1)))
        elif kind == "web_search_end" or kind == "WebSearch":
            self.tools.search_event(event)
        elif kind == "error":
            self.recorder.say("system", as_text(event.get("message")))

    def _feed_user_item(self, content: object) -> None:
        typed = []
        has_image = any(as_record(part).get("type") == "input_image" for part in as_list(content))
        parts = text_parts(content)
        for part in parts:
            text = part.strip()
            if text.startswith(BOILERPLATE):
                if text.startswith("<environment_context>") and (stated := _STATED_FOLDER.search(text)):
                    self.turn_cwd = self.turn_cwd or stated[1] or stated[2]
                    self.cwd = self.cwd or self.turn_cwd
            elif self.escape_end == self.recorder.position and text.startswith("<user_shell_command>"):
                continue
            elif text.startswith(INJECTED):
                self.recorder.say("system", text)
            elif not has_image and _PROGRAM_TAG.fullmatch(text):
                if -(mark := _mark(_split_prompt(text)[1])) in self.unpaired:
                    typed.append(part)
                elif len(parts) == 1:
                    self.in_doubt, self._doubtful_text = mark, text
                else:
                    self.recorder.say("system", text)
            elif not _IMAGE_LABEL.fullmatch(text):
                typed.append(part)
        if typed or has_image:
            self._say_prompt("\n".join(typed), is_event=False)

    def _say_prompt(self, text: str, is_event: bool) -> None:
        """A prompt is written as an item and as an event. Either may be missing, so the first counts."""
        context, request = _split_prompt(text)
        mark = _mark(request) * (-1 if is_event else 1)
        if -mark in self.unpaired:
            self.unpaired.remove(-mark)
            return
        self.unpaired.append(mark)
        self.thoughts, self.last_reply = [], None
        self.turns.append(self.recorder.position)
        del self.unpaired[:-MAX_UNPAIRED], self.turns[:-MAX_TURNS]
        self.recorder.say("system", context.strip())
        self.recorder.say("user", request.strip())

    def _roll_back(self, count: int) -> None:
        if count and self.turns:
            position = self.turns[-count:][0]
            del self.turns[-count:]
            self.unpaired.clear()
            self.thoughts, self.last_reply = [], None
            self.recorder.withdraw(position)
            self.tools.withdraw(position)

    def _count_tokens(self, info: object) -> None:
        if type(info) is not dict or type(totals := info.get("total_token_usage")) is not dict or not totals:
            return
        if self.replaying:
            self.usage.inherit(totals)
            return
        if self.inherits and not self.usage.started:
            # A paginated fork copies no records, but its totals go on from its parent's.
            self.usage.inherit(totals, info.get("last_token_usage") if self.has_replied else None)
        self.usage.report(totals, self.model or "unknown")


def _typed_in(event: Record) -> str:
    return as_text(event.get("message")) or "\n".join(text_parts(event.get("content")))


def _mark(request: str) -> int:
    """The same for both forms of a prompt, which join its parts differently."""
    return digest(request.replace("\n", ""))


def _split_prompt(text: str) -> tuple[str, str]:
    """What an editor or an app put before the typed text, and that text."""
    if text.lstrip().startswith(CONTEXT_OPENINGS) and (heading := _REQUEST_HEADING.search(text)):
        return text[: heading.start()], text[heading.end() :]
    if (briefing := _BRIEFING.match(text)) and text[briefing.end() :].strip():
        return briefing[0], text[briefing.end() :]
    return "", text


def _tool_name(call: Record) -> str:
    """Codex's own tools have namespaces too, and go by their bare names."""
    name, namespace = as_text(call.get("name")), call.get("namespace")
    return mcp_name(namespace, name) if type(namespace) is str and namespace.startswith("mcp__") else name


def _minted_at(uuid: str) -> str | None:
    """The time in a version 7 UUID, as digits that sort by it."""
    return uuid[:13] if _UUID.fullmatch(uuid) and uuid[14] == "7" else None
