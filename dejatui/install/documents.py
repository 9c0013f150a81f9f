"""What JSON and TOML configs have in common: values at paths, edited without touching the text around."""

from typing import Any, Protocol, TypeAlias

Keys: TypeAlias = tuple[str | int, ...]
Memo: TypeAlias = dict[str, str | None]
"""What an edit has to remember in order to be undone exactly. It is kept in the ledger."""


class Unfit(Exception):
    """Why a file is left as it is, in words that follow its name."""


class Syntax(Protocol):
    """Each method raises `Unfit` for text that it cannot read."""

    def load(self, text: str) -> dict[str, Any]: ...

    def put(self, text: str, keys: Keys, value: Any, memo: Memo) -> str:
        """Makes what is missing on the way. An index just past a list's end appends."""

    def drop(self, text: str, keys: Keys, memo: Memo) -> str:
        """Also removes what `put` made on the way, once that is empty."""


def lookup(data: Any, keys: Keys, kind: type = object) -> Any:
    """None where it is absent. Raises `Unfit` if it, or anything on the way, is of another kind."""
    for depth, key in enumerate(keys):
        _expect(data, keys[:depth], list if isinstance(key, int) else dict)
        if key not in (range(len(data)) if isinstance(key, int) else data):
            return None
        data = data[key]
    _expect(data, keys, kind)
    return data


def setting(data: Any, *keys: str) -> Any:
    """None unless it is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def nested(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def _expect(value: Any, keys: Keys, kind: type) -> None:
    if not isinstance(value, kind):
        subject = f"`{dotted(keys)}`" if keys else "its top level"
        raise Unfit(f"{subject} is not {'a list' if kind is list else 'a table of keys'}")
