"""What happens to every string before it is stored: strip escapes, redact, and only then cut."""

from typing import Any

from dejatui.model import FileEvent, Message
from dejatui.sources.base import Facts
from dejatui.text.redact import Secret, redact
from dejatui.text.sanitise import one_line, sanitise

MESSAGE_CAP = 4_000_000
TITLE_CAP = 200

Found = tuple[int | None, Secret]
"""A masked value, and where its marker stands in the message's text, if it does."""


def clean_text(text: str) -> str:
    return redact(sanitise(text))[0]


def clean_label(text: str) -> str:
    """For paths and names. Spaces are kept as they are, since a path depends on them."""
    return clean_text(text).replace("\n", " ").replace("\t", " ")


def clean_title(text: str) -> str:
    return shorten(clean_text(text))


def shorten(clean: str) -> str:
    line = one_line(clean.lstrip()[: TITLE_CAP * 8])
    return line if len(line) <= TITLE_CAP else line[: TITLE_CAP - 1] + "…"


def clean_facts(facts: Facts) -> Facts:
    def optional(text: str | None) -> str | None:
        return text and clean_label(text)

    return Facts(
        session_id=clean_label(facts.session_id),
        cwd=optional(facts.cwd),
        title=(facts.title and clean_title(facts.title)) or None,
        branch=optional(facts.branch),
        model=optional(facts.model),
        subagent=facts.subagent,
        parent_id=optional(facts.parent_id),
        lineage=optional(facts.lineage),
        usage={clean_label(model): tokens for model, tokens in facts.usage.items()},
    )


def clean_state(state: Any) -> Any:
    """A parser's state, with each string in it cleaned."""
    if isinstance(state, str):
        return clean_text(state)
    if isinstance(state, dict):
        return {clean_text(key): clean_state(value) for key, value in state.items()}
    if isinstance(state, list | tuple):
        return [clean_state(value) for value in state]
    return state


class MessageCleaner:
    def __init__(self) -> None:
        # Paths and tool names recur all through a session.
        self._labels = {"": ""}

    def clean(self, message: Message) -> tuple[Message, list[Found]]:
        role, text, time, replayed, tool, call_id, files, answers, ok, exit_code, patch = message
        text, secrets = redact(sanitise(text))
        found: list[Found] = [(secret.start, secret) for secret in secrets] if secrets else []
        if len(text) > MESSAGE_CAP:
            text, found = _cap(text, found)
        if patch:
            patch, secrets = redact(sanitise(patch))
            patch = _cap(patch, [])[0] if len(patch) > MESSAGE_CAP else patch
            found += [(None, secret) for secret in secrets]
        if files:
            files = tuple(map(self._clean_event, files))
        if call_id:
            call_id = clean_label(call_id)
        tool = self._label(tool)
        return Message(role, text, time, replayed, tool, call_id, files, answers, ok, exit_code, patch), found

    def _clean_event(self, event: FileEvent) -> FileEvent:
        action, path, added, removed, moved_to = event
        return FileEvent(action, self._label(path), added, removed, moved_to and self._label(moved_to))

    def _label(self, text: str) -> str:
        if text not in self._labels:
            self._labels[text] = clean_label(text)
        return self._labels[text]


def _cap(text: str, found: list[Found]) -> tuple[str, list[Found]]:
    half = MESSAGE_CAP // 2
    tail = len(text) - half
    head = f"{text[:half]}\n[… {tail - half:,} characters cut …]\n"

    def moved(start: int) -> int | None:
        return start if start < half else start - tail + len(head) if start >= tail else None

    return head + text[tail:], [(moved(secret.start), secret) for _, secret in found]
