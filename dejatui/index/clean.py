"""What happens to every string before it is stored: strip escapes, redact, and only then cut."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

from dejatui.config import Folders
from dejatui.index.rules import masking_of
from dejatui.model import FileEvent, Message
from dejatui.settings import load_settings
from dejatui.sources.base import Facts
from dejatui.text.framing import TAG, unframed
from dejatui.text.masking import Masking
from dejatui.text.redact import Secret, redact, redact_repeats
from dejatui.text.sanitise import one_line, sanitise

MESSAGE_CAP = 4_000_000
TITLE_CAP = 200
RECALLED = "[recalled by dejatui, and not stored again]"
REACH = 32
"""A value that is recognised in one message is masked in this many on either side."""
_MOST_CLUES_A_SIDE = 128
_LABELS_KEPT = 10_000

Found = tuple[int, int | None, Secret]
"""Which message held a value, where its marker stands in that message's text if it does, and the value."""
Clue = tuple[int, Secret]
"""The number of a message, and a value that was recognised in it."""


def mask_for_export(folders: Folders) -> Callable[[str], str]:
    """For whatever leaves the store, which is masked even when the store is not."""
    return Cleaner(masking_of(load_settings(folders))._replace(enabled=True)).text


def shorten(clean: str) -> str:
    line = one_line(clean.lstrip()[: TITLE_CAP * 8])
    return line if len(line) <= TITLE_CAP else line[: TITLE_CAP - 1] + "…"


class Cleaner:
    def __init__(self, masking: Masking) -> None:
        self.masking = masking
        self._redact: Callable[[str], tuple[str, list[Secret]]] = (
            partial(redact, patterns=masking.patterns, allowed=masking.allowed)
            if masking.enabled
            else _unmasked
        )
        self._labels: dict[str, str] = {}

    def text(self, text: str) -> str:
        return self._redact(sanitise(text))[0]

    def label(self, text: str) -> str:
        """For paths and names, which recur. Spaces are kept as they are, since a path depends on them."""
        clean = self._labels.get(text)
        if clean is None:
            if len(self._labels) > _LABELS_KEPT:
                self._labels.clear()
            clean = self._labels[text] = self.text(text).replace("\n", " ").replace("\t", " ")
        return clean

    def title(self, text: str) -> str:
        """An agent may make one from a prompt that began with recalled text."""
        return shorten(self.text(unframed(text, may_be_cut=True)))

    def facts(self, facts: Facts) -> Facts:
        def optional(text: str | None) -> str | None:
            return text and self.label(text)

        return facts._replace(
            session_id=clean_id(facts.session_id),
            cwd=optional(facts.cwd),
            title=(facts.title and self.title(facts.title)) or None,
            branch=optional(facts.branch),
            model=optional(facts.model),
            parent_id=facts.parent_id and clean_id(facts.parent_id),
            lineage=facts.lineage and clean_id(facts.lineage),
            deja_id=facts.deja_id and clean_id(facts.deja_id),
            usage={self.label(model): tokens for model, tokens in facts.usage.items()},
        )

    def state(self, state: Any) -> Any:
        """A parser's state, with each string in it cleaned."""
        if isinstance(state, str):
            return self.text(state)
        if isinstance(state, dict):
            return {self.text(key): self.state(value) for key, value in state.items()}
        if isinstance(state, list | tuple):
            return [self.state(value) for value in state]
        return state

    def messages(self, messages: list[Message]) -> tuple[list[Message], list[Found]]:
        """Give them in order, since a value from one is masked in its neighbours."""
        cleaned, found = self.each_alone(messages)
        return with_repeats_masked(cleaned, found, self.clues(found, 0), 0)

    def clues(self, found: list[Found], first: int) -> list[Clue]:
        """In order. A user's pattern gives none, so that it masks just what its preview showed."""
        own = dict(self.masking.patterns)
        distinct = {(first + at, secret.value): secret for at, _, secret in found if secret.kind not in own}
        return [(number, secret) for (number, _), secret in distinct.items()]

    def each_alone(self, messages: list[Message]) -> tuple[list[Message], list[Found]]:
        """Most messages need no change, and are passed on as they are."""
        names = "\n".join([*{message.tool for message in messages}, *(one.call_id for one in messages)])
        names_are_clean = self.text(names) == names
        cleaned: list[Message] = []
        found: list[Found] = []
        for place, message in enumerate(messages):
            if TAG in message.text or "dejatui" in message.tool:
                message = _without_recall(message)
            text, secrets = self._redact(sanitise(message.text))
            if secrets:
                found += [(place, _start_after_cap(secret.start, len(text)), secret) for secret in secrets]
            if text is not message.text or len(text) > MESSAGE_CAP:
                message = message._replace(text=_cap(text))
            if message.patch:
                patch, secrets = self._redact(sanitise(message.patch))
                found += [(place, None, secret) for secret in secrets]
                if patch is not message.patch or len(patch) > MESSAGE_CAP:
                    message = message._replace(patch=_cap(patch))
            for event in message.files:
                if event.moved_to or self.label(event.path) != event.path:
                    message = message._replace(files=tuple(map(self._event, message.files)))
                    break
            if not names_are_clean:
                message = message._replace(tool=self.label(message.tool), call_id=self.label(message.call_id))
            cleaned.append(message)
        return cleaned, found

    def _event(self, event: FileEvent) -> FileEvent:
        action, path, added, removed, moved_to = event
        return FileEvent(action, self.label(path), added, removed, moved_to and self.label(moved_to))


def with_repeats_masked(
    messages: list[Message], found: list[Found], clues: list[Clue], first: int
) -> tuple[list[Message], list[Found]]:
    """For cleaned messages that are numbered from `first`, and what was found in them."""
    if not clues:
        return messages, found
    messages, numbers = messages.copy(), [number - first for number, _ in clues]
    held: dict[int, list[Found]] = {}
    for one in found:
        held.setdefault(one[0], []).append(one)
    reached = {place for at in set(numbers) for place in range(at - REACH, at + REACH + 1)}
    for place in reached.intersection(range(len(messages))):
        middle = bisect_left(numbers, place)
        start = max(bisect_left(numbers, place - REACH), middle - _MOST_CLUES_A_SIDE)
        stop = min(bisect_left(numbers, place + REACH + 1), middle + _MOST_CLUES_A_SIDE)
        known = [secret for _, secret in clues[start:stop]]
        message, own = messages[place], held.get(place, ())
        in_text = [secret._replace(start=at) for _, at, secret in own if at is not None]
        text, secrets = redact_repeats(message.text, in_text, known, message.role == "edit")
        patch, in_patch = redact_repeats(message.patch, [], known, False) if message.patch else ("", [])
        if in_patch or len(secrets) > len(in_text):
            messages[place] = message._replace(text=text, patch=patch)
            elsewhere = [secret for _, at, secret in own if at is None] + in_patch
            held[place] = [(place, secret.start, secret) for secret in secrets]
            held[place] += [(place, None, secret) for secret in elsewhere]
    return messages, [one for place in sorted(held) for one in held[place]]


def clean_id(text: str) -> str:
    """By the built-in rules alone: a user's pattern must not change which session a tombstone names."""
    return one_line(redact(sanitise(text))[0])


def _without_recall(message: Message) -> Message:
    """A copy of recalled text would outlive a forget, and a call of ours would find its own query."""
    if message.role == "tool" and "dejatui" in message.tool:
        return message._replace(text=message.tool)
    text = unframed(message.text, may_be_cut=message.role in ("output", "system"))
    if text or not message.text:
        return message._replace(text=text)
    return message._replace(role="system" if message.role == "user" else message.role, text=RECALLED)


def _unmasked(text: str) -> tuple[str, list[Secret]]:
    return text, []


def _is_too_long(length: int) -> bool:
    """With room for the notice, so that cleaning stored text again does not cut it again."""
    return length > MESSAGE_CAP + 50


def _cap(text: str) -> str:
    half = MESSAGE_CAP // 2
    return text[:half] + _cut_notice(len(text)) + text[-half:] if _is_too_long(len(text)) else text


def _cut_notice(length: int) -> str:
    return f"\n[… {length - MESSAGE_CAP:,} characters cut …]\n"


def _start_after_cap(start: int, length: int) -> int | None:
    half = MESSAGE_CAP // 2
    if not _is_too_long(length) or start < half:
        return start
    return start - (length - MESSAGE_CAP) + len(_cut_notice(length)) if start >= length - half else None
