"""What happens to every string before it is stored: strip escapes, redact, and only then cut."""

from typing import Any

from dejatui.model import FileEvent, Message
from dejatui.sources.base import Facts
from dejatui.text.redact import Secret, redact
from dejatui.text.sanitise import one_line, sanitise

MESSAGE_CAP = 4_000_000
TITLE_CAP = 200

Found = tuple[int, int | None, Secret]
"""Which message held a value, where its marker stands in that message's text if it does, and the value."""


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
        self._labels: dict[str, str] = {}

    def clean(self, messages: list[Message]) -> tuple[list[Message], list[Found]]:
        """Most messages need no change, and are passed on as they are."""
        names = "\n".join(
            [*{message.tool for message in messages}, *(message.call_id for message in messages)]
        )
        names_are_clean = clean_text(names) == names
        cleaned: list[Message] = []
        found: list[Found] = []
        for place, message in enumerate(messages):
            text, secrets = redact(sanitise(message.text))
            if secrets:
                found += [(place, _start_after_cap(secret.start, len(text)), secret) for secret in secrets]
            if text is not message.text or len(text) > MESSAGE_CAP:
                message = message._replace(text=_cap(text))
            if message.patch:
                patch, secrets = redact(sanitise(message.patch))
                found += [(place, None, secret) for secret in secrets]
                if patch is not message.patch or len(patch) > MESSAGE_CAP:
                    message = message._replace(patch=_cap(patch))
            for event in message.files:
                if event.moved_to or self._label(event.path) != event.path:
                    message = message._replace(files=tuple(map(self._clean_event, message.files)))
                    break
            if not names_are_clean:
                message = message._replace(
                    tool=clean_label(message.tool), call_id=clean_label(message.call_id)
                )
            cleaned.append(message)
        return cleaned, found

    def _clean_event(self, event: FileEvent) -> FileEvent:
        action, path, added, removed, moved_to = event
        return FileEvent(action, self._label(path), added, removed, moved_to and self._label(moved_to))

    def _label(self, text: str) -> str:
        if text not in self._labels:
            self._labels[text] = clean_label(text)
        return self._labels[text]


def _cap(text: str) -> str:
    if len(text) <= MESSAGE_CAP:
        return text
    half = MESSAGE_CAP // 2
    return text[:half] + _cut_notice(len(text)) + text[-half:]


def _cut_notice(length: int) -> str:
    return f"\n[… {length - MESSAGE_CAP:,} characters cut …]\n"


def _start_after_cap(start: int, length: int) -> int | None:
    half = MESSAGE_CAP // 2
    if length <= MESSAGE_CAP or start < half:
        return start
    return start - (length - MESSAGE_CAP) + len(_cut_notice(length)) if start >= length - half else None
