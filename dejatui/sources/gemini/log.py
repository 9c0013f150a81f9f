"""Replays a session's log of changes. The older, whole document is a log of one header."""

from typing import NamedTuple

from dejatui.sources.gemini.talk import prose
from dejatui.sources.values import Record, as_list, as_record, as_text, render

ACKNOWLEDGEMENT = ("gemini", "Got it. Thanks for the additional context!")
"""What the CLI puts in the model's mouth after a summary."""


class Rewind(NamedTuple):
    to: int
    """The index of the first entry that it takes back."""


class Log:
    """Removals and reorderings follow the model's context and not what took place, so they are ignored."""

    def __init__(self) -> None:
        self.header: Record = {}
        self.entries: list[Record | Rewind] = []
        self._live: dict[str, int] = {}
        """The index of each message that was not taken back, by its id."""
        self._originals: dict[str, str] = {}
        """The first id of each message that was given another."""
        self._compressed: dict[tuple[str, str], str] = {}
        """While a compression writes the turns that it keeps again: the ids of what was said before."""

    def feed(self, record: Record) -> None:
        if "id" not in record:
            self._compressed = {}
        if type(target := record.get("$rewindTo")) is str:
            self._rewind(self._originals.get(target, target))
        elif patch := as_record(record.get("$patch")):
            for update in (patch, *as_list(patch.get("updates"))):
                self._patch(as_record(update))
        elif changes := as_record(record.get("$set")):
            self._set(changes)
        elif type(record.get("id")) is str:
            self._append(record)
        elif "sessionId" in record or "messages" in record:
            self._set(record)

    def _rewind(self, target: str) -> None:
        """If the target's line was lost, keeping too much is better than taking back the whole session."""
        if target in self._live:
            self.entries.append(Rewind(self._live[target]))
            while self._live.popitem()[0] != target:
                pass

    def _append(self, message: Record) -> None:
        if not self._compressed:
            if is_acknowledgement(message) and any(kind == "gemini" for kind, _ in self._said()):
                self._compressed = self._said()
            self._put(message)
        elif (speech := _speech(message))[1] and speech in self._compressed:
            self._originals[message["id"]] = self._compressed[speech]

    def _said(self) -> dict[tuple[str, str], str]:
        return {_speech(self._message(key)): key for key in self._live}

    def _put(self, message: Record) -> None:
        key = as_text(message.get("id"))
        if key in self._live:
            self.entries[self._live[key]] = message
            return
        if key:
            self._live[key] = len(self.entries)
        self.entries.append(message)

    def _message(self, key: object) -> Record:
        index = self._live.get(as_text(key))
        return {} if index is None else as_record(self.entries[index])

    def _set(self, changes: Record) -> None:
        # A resumed session can be given a new id, but its file is still named after the first.
        first_id = {"sessionId": self.header["sessionId"]} if self.header.get("sessionId") else {}
        self.header |= changes | first_id
        if messages := as_list(self.header.pop("messages", None)):
            # Compression gives new ids to the turns that it keeps.
            known = self._said()
            for message in map(as_record, messages):
                if self._message(message.get("id")):
                    self._patch(message)
                elif not (speech := _speech(message))[1] or speech not in known:
                    self._put(message)
                else:
                    self._originals[as_text(message.get("id"))] = known[speech]

    def _patch(self, update: Record) -> None:
        if not (message := self._message(update.get("id"))):
            return
        if prose(update.get("content")):
            message["content"] = update["content"]
        for key in update.keys() - message.keys():
            message[key] = update[key]
        calls = {as_text(call.get("id")): call for call in map(as_record, as_list(message.get("toolCalls")))}
        for newer in map(as_record, as_list(update.get("toolCalls"))):
            call = calls.get(as_text(newer.get("id")))
            if call is None:
                message["toolCalls"] = [*as_list(message.get("toolCalls")), newer]
            elif not call.get("result") or "<tool_output_masked>" not in render(newer.get("result")):
                call.update({key: value for key, value in newer.items() if value})


def is_acknowledgement(entry: Record | Rewind) -> bool:
    return type(entry) is dict and "model" not in entry and _speech(entry) == ACKNOWLEDGEMENT


def _speech(message: Record) -> tuple[str, str]:
    return as_text(message.get("type")), prose(message.get("content"))
