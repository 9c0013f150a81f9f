"""What OpenClaw adds to pi's entries."""

import re
from typing import Any

from dejatui.sources.base import Facts
from dejatui.sources.calls import COMMON_TOOLS, as_command
from dejatui.sources.openclaw.listing import Listed, is_subagent, listed_beside
from dejatui.sources.pi.parser import PiParser
from dejatui.sources.values import Record, as_record

INJECTED = ("Read HEARTBEAT.md", "A new session was started via", "Pre-compaction memory flush")
NOT_MODELS = ("delivery-mirror", "gateway-injected")

_STAMP = re.compile(
    r"\s*\[(?:[A-Z]\w+ [^\]\n]{0,120}?)?[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[^\]\n]{2,40}\] "
)
_CONTEXT = re.compile(
    r"\s*(?:[^\n]{0,60}\(untrusted[^\n]{0,40}\):\n```json\n.*?\n```|System(?: \(untrusted\))?: \[[^\n]*)",
    re.DOTALL,
)
_MESSAGE_ID = re.compile(r"\n\[message_id: [^\]\n]*\]\s*\Z")


class OpenClawParser(PiParser):
    tools = COMMON_TOOLS | {"shell_exec": as_command}
    marks_failed_commands = False
    # The gateway appends some entries without naming a parent.
    has_many_roots = False

    def use_model(self, name: object) -> None:
        if name not in NOT_MODELS:
            super().use_model(name)

    def is_typed(self, message: Record) -> bool:
        source = as_record(message.get("provenance")).get("kind")
        return self.subagent or source not in ("inter_session", "internal_system")

    def prompt(self, text: str) -> None:
        position = 0
        while prefix := _CONTEXT.match(text, position) or _STAMP.match(text, position):
            if prefix.re is _CONTEXT:
                self.say("system", prefix[0].strip())
            position = prefix.end()
        text = _MESSAGE_ID.sub("", text[position:]).strip()
        if text.startswith(INJECTED):
            self.say("system", text)
        else:
            super().prompt(text)

    def outcome(self, message: Record, details: Record) -> bool | None:
        status = details.get("status")
        if status in ("running", "approval-pending"):
            return None
        return status not in ("error", "failed") and super().outcome(message, details)


class FileParser(OpenClawParser):
    REMEMBERED = (*PiParser.REMEMBERED, "subagent", "started_by")

    def __init__(self, path: str, state: dict[str, Any] | None) -> None:
        super().__init__(path, state)
        if state:
            self.subagent, self.started_by = state["subagent"], state["started_by"]

    def feed(self, record: Record) -> None:
        super().feed(record)
        if record.get("type") == "session":
            self._consult_listing()

    def facts(self) -> Facts:
        self._consult_listing()
        return super().facts()

    def _consult_listing(self) -> None:
        listed = listed_beside(self.path).get(self.header_id, Listed())
        if is_subagent(listed.key):
            self.subagent, self.started_by = True, listed.started_by or None
