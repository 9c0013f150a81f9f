"""The things that install puts in a file. Each knows how to add, remove and check itself."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from dejatui.install.documents import Keys, Memo, Syntax, Unfit, lookup, newline_of
from dejatui.install.json_text import Json
from dejatui.install.program import NAME, Starter, hook_call_in, own_arguments, words_of

ANY_PROGRAM = "@ANY@"
_OWN_PATH = r"(?P<program>'?/.{0,4096}?dejatui'?)"
_SHORTEST_WAIT_SECONDS = 1


class Theirs(Unfit):
    """The user wrote or changed it, so it stays. That is no failure."""


class Server(NamedTuple):
    path: str
    syntax: Syntax
    keys: Keys
    """Of the table of servers, or of the list if the entry has a `name`."""
    entry: dict[str, Any]

    def add(self, text: str, memo: Memo) -> str:
        keys, old = self._find(text)
        if old is None:
            return self.syntax.put(text, keys, self.entry, memo)
        if not _has_moved(old):
            _require_own(old)
        for key, value in self.entry.items():
            if isinstance(value, dict) and key in old:
                for name in value:
                    if lookup(old, (key, name)) != value[name]:
                        text = self.syntax.put(text, (*keys, key, name), value[name], memo)
            elif key not in old or (key in ("command", "args") and old[key] != value):
                text = self.syntax.put(text, (*keys, key), value, memo)
        return text

    def remove(self, text: str, memo: Memo) -> str:
        while (found := self._find(text))[1] is not None:
            _require_own(found[1])
            text = self.syntax.drop(text, found[0], memo)
        return text

    def is_in(self, text: str) -> bool:
        return self._find(text)[1] is not None

    def faults(self, text: str, starter: Starter) -> Iterator[str]:
        words = _command_of(self.entry_in(text))
        if fault := starter.fault(words):
            yield fault
        elif (arguments := own_arguments(words)) is not None and arguments[:1] != ["mcp"]:
            yield "it does not run `dejatui mcp`"

    def entry_in(self, text: str) -> dict[str, Any]:
        return self._find(text)[1] or {}

    def _find(self, text: str) -> tuple[Keys, Any]:
        data = self.syntax.load(text)
        key: str | int = NAME
        if "name" in self.entry:
            listed = lookup(data, self.keys, list) or []
            names = [entry.get("name") if isinstance(entry, dict) else None for entry in listed]
            key = [*names, NAME].index(NAME)
        return (*self.keys, key), lookup(data, (*self.keys, key), dict)


def _command_of(entry: dict[str, Any]) -> list[str]:
    command, arguments = entry.get("command"), entry.get("args", [])
    words = (
        [*(command if isinstance(command, list) else [command]), *arguments]
        if isinstance(arguments, list)
        else []
    )
    return words if all(isinstance(word, str) for word in words) else []


def _has_moved(entry: dict[str, Any]) -> bool:
    return any(os.path.isabs(path) and not os.path.exists(path) for path in _command_of(entry)[:1])


def _require_own(entry: dict[str, Any]) -> None:
    if own_arguments(_command_of(entry)) is None:
        raise Theirs(f"its `{NAME}` server runs a command of your own")


class Hook(NamedTuple):
    event: str
    command: list[str]
    matcher: str = ""


class Hooks(NamedTuple):
    path: str
    syntax: Syntax
    hooks: list[Hook]
    fields: dict[str, Any]
    """What each handler has beside its command."""
    layout: str = "grouped"
    """By event and then `grouped` by matcher, by event and `flat`, or all `listed` together."""
    key: str = "hooks"
    per_second: int = 1
    """The agent's unit of time."""
    versioned: bool = False

    def add(self, text: str, memo: Memo) -> str:
        if self.versioned and "version" not in self.syntax.load(text):
            text = self.syntax.put(text, ("version",), 1, memo)
            memo["version"] = str(self._others(text))
        hooks = [hook for hook in self.hooks if not self._is_wrapped(text, hook)]
        text = self._keeping(text, {hook.event for hook in hooks}, memo)
        for hook in hooks:
            line = shlex.join(hook.command)
            found = next((one for one in self._own(text) if one.event == hook.event), None)
            if not found:
                text = self._append(text, hook, {**self.fields, "command": line}, memo)
                continue
            if found.handler["command"] != line:
                text = self.syntax.put(text, (*found.keys, "command"), line, memo)
            if "timeout" in self.fields and self._is_hasty(found.handler):
                text = self.syntax.put(text, (*found.keys, "timeout"), self.fields["timeout"], memo)
        return text

    def remove(self, text: str, memo: Memo) -> str:
        text = self._keeping(text, set(), memo)
        # A version that we added stays if hooks were added since, which may rely on it.
        is_unneeded = (before := memo.get("version")) and self._others(text) <= int(before)
        if is_unneeded and "version" in self.syntax.load(text):
            return self.syntax.drop(text, ("version",), memo)
        return text

    def is_in(self, text: str) -> bool:
        return bool(self._own(text))

    def wrapped(self, text: str) -> "list[_Handler]":
        """Lines of the user's that run our hook, with a variable before it or a pipe after it."""
        handlers = self._handlers(self.syntax.load(text))
        return [one for one in handlers if one.call and not _is_own_hook(one.handler)]

    def faults(self, text: str, starter: Starter) -> Iterator[str]:
        found = {one.event: one.handler for one in self._own(text)}
        for hook in self.hooks:
            if self._is_wrapped(text, hook):
                continue
            event, command, _ = hook
            words = hook_call_in(found[event]["command"]) if event in found else []
            if (own_arguments(words) or [])[:2] != (own_arguments(command) or [])[:2]:
                yield f"{event} does not run `{' '.join([NAME, *(own_arguments(command) or [])])}`"
            elif fault := starter.fault(words):
                yield fault
            elif self._is_hasty(found[event]):
                yield f"the timeout of {event} is under a second, in this agent's unit"

    def places(self, text: str) -> list[Keys]:
        return [one.keys for one in self._own(text)]

    def _is_wrapped(self, text: str, hook: Hook) -> bool:
        wanted = (own_arguments(hook.command) or [])[:2]
        calls = (own_arguments(one.call) or [] for one in self.wrapped(text) if one.event == hook.event)
        return any(arguments[:2] == wanted for arguments in calls)

    def _is_hasty(self, handler: dict[str, Any]) -> bool:
        timeout = handler.get("timeout")
        return isinstance(timeout, int | float) and timeout < _SHORTEST_WAIT_SECONDS * self.per_second

    def _append(self, text: str, hook: Hook, handler: dict[str, Any], memo: Memo) -> str:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        keys: Keys = (self.key,) if self.layout == "listed" else (self.key, hook.event)
        entry = {
            "grouped": {**matcher, "hooks": [handler]},
            "flat": {**handler, **matcher},
            "listed": {"event": hook.event, **matcher, **handler},
        }[self.layout]
        end = len(lookup(self.syntax.load(text), keys, list) or [])
        return self.syntax.put(text, (*keys, end), entry, memo)

    def _keeping(self, text: str, events: set[str], memo: Memo) -> str:
        """With the first of our handlers under each of these events, and no other."""
        found = self._own(text)
        first = {one.event: one for one in reversed(found) if one.event in events}
        for one in reversed(found):
            if first.get(one.event) is not one:
                alone = self.layout == "grouped" and len(lookup(self.syntax.load(text), one.keys[:-1])) == 1
                text = self.syntax.drop(text, one.keys[:-2] if alone else one.keys, memo)
        return text

    def _others(self, text: str) -> int:
        return sum(not _is_own_hook(one.handler) for one in self._handlers(self.syntax.load(text)))

    def _own(self, text: str) -> "list[_Handler]":
        return [one for one in self._handlers(self.syntax.load(text)) if _is_own_hook(one.handler)]

    def _handlers(self, data: dict[str, Any]) -> "Iterator[_Handler]":
        if self.layout == "listed":
            for place, entry in _tables_in(lookup(data, (self.key,), list)):
                yield _Handler(str(entry.get("event")), (self.key, place), entry)
            return
        for event, entries in (lookup(data, (self.key,), dict) or {}).items():
            for place, entry in _tables_in(entries):
                if self.layout == "flat":
                    yield _Handler(event, (self.key, event, place), entry)
                    continue
                for inner, handler in _tables_in(entry.get("hooks")):
                    yield _Handler(event, (self.key, event, place, "hooks", inner), handler)


class _Handler(NamedTuple):
    event: str
    keys: Keys
    handler: dict[str, Any]

    @property
    def call(self) -> list[str]:
        return hook_call_in(self.handler.get("command"))


def _tables_in(entries: Any) -> list[tuple[int, dict[str, Any]]]:
    listed = enumerate(entries if isinstance(entries, list) else [])
    return [(place, entry) for place, entry in listed if isinstance(entry, dict)]


def _is_own_hook(handler: dict[str, Any]) -> bool:
    """A line that goes on to do more is the user's."""
    arguments = own_arguments(words_of(handler.get("command"))) or []
    return arguments[:1] == ["hook"] and all(re.fullmatch(r"[\w=-]+", word) for word in arguments)


class WholeFile(NamedTuple):
    path: str
    content: str
    form: str = ""
    """With `ANY_PROGRAM` for ours. Dotfiles carry the file to machines where no ledger knows it."""

    def add(self, text: str, memo: Memo) -> str:
        self.remove(text, memo)
        memo["written"] = fingerprint(self.content.encode())
        return self.content.replace("\n", newline_of(text))

    def remove(self, text: str, memo: Memo) -> str:
        text = text.replace("\r\n", "\n")
        first, *rest = map(re.escape, (self.form or self.content).split(ANY_PROGRAM))
        form = first + _OWN_PATH * bool(rest) + "(?P=program)".join(rest)
        is_known = text in ("", self.content) or fingerprint(text.encode()) == memo.get("written")
        if not (is_known or re.fullmatch(form, text)):
            raise Theirs("you wrote or edited it")
        return ""

    def is_in(self, text: str) -> bool:
        return NAME in text

    def faults(self, text: str, starter: Starter) -> Iterator[str]:
        named = re.search(r"(?m)^const PROGRAM = (\[.*\])", text)
        if named and (fault := starter.fault(_command_of(Json().load(f'{{"command": {named[1]}}}')))):
            yield fault


class ByHand(NamedTuple):
    """A server in a YAML file, which has too many ways of being written to be spliced safely."""

    path: str
    lines: str

    def add(self, text: str, memo: Memo) -> str:
        if self.is_in(text):
            return text
        raise Theirs("dejatui does not edit YAML")

    def remove(self, text: str, memo: Memo) -> str:
        if self.is_in(text):
            raise Theirs(f"dejatui does not edit YAML, so take the `{NAME}` entry out by hand")
        return text

    def is_in(self, text: str) -> bool:
        return bool(self._entry(text))

    def faults(self, text: str, starter: Starter) -> Iterator[str]:
        command = re.search(r"(?m)^\s*(?:cmd|command):[ \t]*([\"']?)(.+?)\1\s*(?: #.*)?$", self._entry(text))
        if fault := starter.fault([command[2]] if command else []):
            yield fault
        if re.search(r"(?m)^\s*enabled:\s*false", self._entry(text)):
            yield "the entry is switched off"

    def _entry(self, text: str) -> str:
        found = re.search(rf"(?m)^( +){NAME}:.*\n(?:\1 .*\n?|\s*\n)*", text)
        return found[0] if found else ""


Edit: TypeAlias = Server | Hooks | WholeFile | ByHand


def snippet(edits: list[Edit]) -> str:
    """What to add to their file by hand."""
    text = ""
    for edit in edits:
        text = edit.lines if isinstance(edit, ByHand) else edit.add(text, {})
    return text


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
