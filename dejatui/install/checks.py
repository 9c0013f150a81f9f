"""Whether each agent's wiring would run. It changes nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from dejatui.install import files
from dejatui.install.agents import Wiring, is_present, wirings
from dejatui.install.documents import Unfit, setting
from dejatui.install.edits import ByHand, Edit, Hooks, Server
from dejatui.install.findings import Finding
from dejatui.install.program import NAME, Starter, own_command
from dejatui.install.toml_text import Toml
from dejatui.text.labels import home_label

State = Literal["wired", "not-wired", "config-missing"]

_BY_HAND = "Correct it by hand."


class Wired(NamedTuple):
    name: str
    state: State
    path: str
    hooks: State | None
    """None for an agent that takes none."""
    is_found: bool
    findings: list[Finding]


def check_wiring() -> list[Wired]:
    """One for each file that should name the server."""
    starter = Starter()
    return [one for name, wiring in wirings(own_command()).items() for one in _check(name, wiring, starter)]


def _check(name: str, wiring: Wiring, starter: Starter) -> Iterator[Wired]:
    hooks, hook_faults = _state(name, wiring.hooks, starter) if wiring.hooks else (None, [])
    for server in wiring.servers:
        state, faults = _state(name, [server], starter)
        faults = list(dict.fromkeys([*faults, *hook_faults]))
        yield Wired(name, state, server.path, hooks, wiring.is_found, faults)


def _state(name: str, edits: Sequence[Edit], starter: Starter) -> tuple[State, list[Finding]]:
    faults = []
    for edit in edits:
        label = home_label(edit.path)
        try:
            content = files.read(edit.path)
            text = files.decoded(content)[1]
            wrapped = edit.wrapped(text) if isinstance(edit, Hooks) else []
            if not (edit.is_in(text) or wrapped):
                if edit is not edits[0] and is_present(edits[0]):
                    return "not-wired", [Finding(f"{label} is missing.", f"Run `dejatui install {name}`.")]
                return "config-missing" if content is None else "not-wired", []
            remedy = _BY_HAND if isinstance(edit, ByHand) else f"Run `dejatui install {name}`."
            faults += [Finding(f"{label}: {fault}.", remedy) for fault in edit.faults(text, starter)]
            faults += [
                Finding(f"{label}: a hook of your own runs {home_label(path)}, which is missing.", _BY_HAND)
                for path in (one.call[0] for one in wrapped)
                if os.path.isabs(path) and not os.path.exists(path)
            ]
            faults += _held_back(name, edit, text)
        except Unfit as fault:
            faults.append(Finding(f"{label}: {fault}.", f"Mend the file, then run `dejatui install {name}`."))
    return "not-wired" if faults else "wired", faults


def _held_back(name: str, edit: Edit, text: str) -> Iterator[Finding]:
    """By the user's own switches, which install never flips."""
    if not isinstance(edit, Server | Hooks):
        return
    data, switch = edit.syntax.load(text), ""
    if isinstance(edit, Server):
        entry, allowed = edit.entry_in(text), setting(data, "mcp", "allowed")
        if entry.get("enabled") is False or entry.get("disabled") is True:
            switch = "enabled" if entry.get("enabled") is False else "disabled"
        elif _lists_us(setting(data, "mcp", "excluded")):
            switch = "mcp.excluded"
        elif allowed and not _lists_us(allowed):
            switch = "mcp.allowed"
    elif data.get("disableAllHooks") is True:
        switch = "disableAllHooks"
    elif setting(data, "hooksConfig", "enabled") is False:
        switch = "hooksConfig.enabled"
    elif name == "codex":
        yield from _codex_faults(edit, text)
    if switch:
        yield _switched_off(edit.path, switch)


def _switched_off(path: str, switch: str) -> Finding:
    return Finding(
        f"{home_label(path)}: switched off by `{switch}`.", "Change that setting if it is not meant."
    )


def _lists_us(names: Any) -> bool:
    return isinstance(names, list) and NAME in names


def _codex_faults(hooks: Hooks, text: str) -> Iterator[Finding]:
    path = os.path.join(os.path.dirname(hooks.path), "config.toml")
    try:
        config = Toml().load(files.decoded(files.read(path))[1])
    except Unfit:
        # The check of the server, which is in the same file, says so.
        return
    for flag in ("hooks", "codex_hooks"):
        if setting(config, "features", flag) is False:
            yield _switched_off(path, f"features.{flag}")
    for _, event, group, _, handler in hooks.places(text):
        place = f"{re.sub('(?<=[a-z])(?=[A-Z])', '_', str(event)).lower()}:{group}:{handler}"
        spellings = (hooks.path, os.path.realpath(hooks.path))
        states = [setting(config, "hooks", "state", f"{spelling}:{place}") for spelling in spellings]
        if not any(setting(state, "trusted_hash") and state.get("enabled") is not False for state in states):
            yield Finding(
                "Codex has not been told to trust the hooks.", "Start Codex and review them with /hooks."
            )
            return
