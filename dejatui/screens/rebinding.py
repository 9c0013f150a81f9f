"""Checking the `[keys]` table of the settings."""

import re
from difflib import get_close_matches

from textual.keys import Keys, _character_to_key

from dejatui.screens.actions import ACTIONS, TYPING_CONTEXTS, Keymap, character_of, contexts_of
from dejatui.settings import Settings

_NAMED = {key.value for key in Keys if re.fullmatch(r"[a-z0-9+_@]+", key.value)} - {"return"}
_ARRIVES_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace"}


def rebound_keymap(settings: Settings) -> Keymap:
    overrides = {action_id: ",".join(_checked_keys(settings, action_id)) for action_id in settings.keys}
    keymap = Keymap(overrides)
    screens = [set(contexts_of(context)) for context in {action.context for action in ACTIONS}]
    for action_id in overrides:
        context = action_id.partition(".")[0]
        for other in ACTIONS:
            meet = other.id != action_id and any({context, other.context} <= screen for screen in screens)
            if meet and set(keymap.keys(action_id)) & set(keymap.keys(other.id)):
                reason = f'{action_id} shares a key with {other.id}. Give that another key, or "" for none'
                raise settings.error(f"keys.{action_id}", reason)
    return keymap


def _checked_keys(settings: Settings, action_id: str) -> list[str]:
    ids = [action.id for action in ACTIONS]
    if action_id not in ids:
        nearest = "".join(f". The nearest is {near}" for near in get_close_matches(action_id, ids, 1))
        raise settings.error(f"keys.{action_id}", f"{action_id!r} is not an action{nearest}")
    written = settings.keys[action_id].strip()
    keys = [_name_of(key.strip()) for key in ([written] if written == "," else written.split(",")) if key]
    if action_id == "app.quit" and not keys:
        raise settings.error(f"keys.{action_id}", "app.quit needs a key")
    for key in keys:
        if key in _ARRIVES_AS:
            reason = f"{action_id} has a key that terminals send as {_ARRIVES_AS[key]}. Write that instead"
        elif not _is_key(key):
            reason = f"{action_id} has a key with no such name. Names look like x, X, ctrl+x, f2 or pagedown"
        elif _is_printable(key) and action_id.partition(".")[0] in TYPING_CONTEXTS:
            reason = f"{action_id} applies where text is typed, so it cannot have a printable key"
        else:
            continue
        raise settings.error(f"keys.{action_id}", reason)
    return keys


def _name_of(written: str) -> str:
    """Textual's name for it: `?` is `question_mark`, and `Ctrl+_` is `ctrl+underscore`."""
    if len(written) == 1:
        return _character_to_key(written)
    modifiers, plus, key = written.lower().rpartition("+")
    return modifiers + plus + (_character_to_key(key) if len(key) == 1 and key != "@" else key)


def _is_key(key: str) -> bool:
    key = key.removeprefix("alt+")
    return key in _NAMED or _is_printable(key)


def _is_printable(key: str) -> bool:
    character = character_of(key)
    return len(character) == 1 and _character_to_key(character) == key
