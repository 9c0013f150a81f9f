"""The files that people edit: `config.toml`, and lists with an entry a line. We never overwrite the first."""

import os
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from dejatui.config import Folders
from dejatui.errors import DejatuiError

LARGEST_FILE = 16_000_000
MOST_KEY_PARTS = 32
"""Of a dotted key in any TOML file. The parser's time and memory grow with the square of their number."""
_MOST_MENTIONS = 50
"""Each costs a parse of the file before it."""


class Settings(NamedTuple):
    redact: bool = True
    patterns: Mapping[str, str] = {}
    """The user's own kinds of secret, as regular expressions by name."""
    allow: tuple[str, ...] = ()
    """Values that are never masked."""
    roots: Mapping[str, list[str]] = {}
    """More folders to read, by agent."""
    theme: str | None = None
    mouse: bool = False
    keys: Mapping[str, str] = {}
    all_projects: bool = True
    """Whether an agent may look beyond the project that it works in."""
    max_bytes: int | None = None
    """The most that a hook adds, in place of its mode's own cap."""
    projects: Mapping[str, str] = {}
    """For imported sessions: a folder on another machine, and its counterpart here."""
    path: str = ""
    text: str = ""

    def error(self, key: str, reason: str) -> DejatuiError:
        """Names the line that sets a dotted key. The reason must not quote a value, which may be a secret."""
        name = re.escape(key.rpartition(".")[2])
        mentions = re.finditer(rf"""^[^#\n]*(?<![\w-]){name}["']?\s*[=\].]""", self.text, re.MULTILINE)
        # Several tables may have a key of that name. Ours is the last before which it is still unset.
        starts = [found.start() for found in islice(mentions, _MOST_MENTIONS)]
        unset = (start for start in reversed(starts) if not _sets(self.text[:start], key))
        line = self.text.count("\n", 0, next(unset, 0)) + 1
        return DejatuiError(f"{self.path}, line {line}: {reason}.")


def _sets(text: str, key: str) -> bool:
    import tomllib

    def keys_of(table: dict[str, Any]) -> list[str]:
        inner = (
            f"{name}.{one}"
            for name, value in table.items()
            if isinstance(value, dict)
            for one in keys_of(value)
        )
        return [*table, *inner]

    try:
        return key in keys_of(tomllib.loads(text))
    except (ValueError, RecursionError):
        return True


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)


def _table_of(fits: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, dict) and all(map(fits, value.values()))


_EXPECTED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "redact": (lambda value: isinstance(value, bool), "true or false"),
    "mouse": (lambda value: isinstance(value, bool), "true or false"),
    "theme": (lambda value: isinstance(value, str), "a name in quotes"),
    "redaction.allow": (_is_texts, "a list of values in quotes"),
    "redaction.patterns": (_table_of(lambda value: isinstance(value, str)), "a table of patterns in quotes"),
    "roots": (_table_of(_is_texts), "a table with a list of folders for each agent"),
    "keys": (_table_of(lambda value: isinstance(value, str)), "a table of keys in quotes"),
    "recall.all_projects": (lambda value: isinstance(value, bool), "true or false"),
    "recall.max_bytes": (
        lambda value: type(value) is int and 500 <= value <= 10_000,
        "a bare number from 500 to 10000",
    ),
    "sync.projects": (_table_of(lambda value: isinstance(value, str)), "a table of folders in quotes"),
}


def settings_path(folders: Folders) -> str:
    return os.path.join(folders.settings, "config.toml")


def load_settings(folders: Folders) -> Settings:
    path = settings_path(folders)
    text = read_edited_file(path)
    settings = Settings(path=path, text=text)
    if not text:
        return settings
    if deep := line_of_deep_key(text):
        raise DejatuiError(f"{path}, line {deep}: a key has more than {MOST_KEY_PARTS} dotted parts.")

    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason, _, place = str(error).partition(" (at ")
        line = place.removeprefix("line ").partition(",")[0] if "line" in place else len(text.splitlines())
        raise DejatuiError(f"{path}, line {line}: this is not TOML ({reason}).") from None
    for name in ("redaction", "recall", "sync"):
        table |= _opened(table, name, f"{name}.")
    if isinstance(table.get("keys"), dict):
        # Without quotes, TOML reads an action's id as a table and a key in it.
        for context in list(table["keys"]):
            table["keys"] |= _opened(table["keys"], context, f"{context}.")
    for key, value in table.items():
        if key not in _EXPECTED:
            raise settings.error(key, f"{key[:80]!r} is not a setting. There are: {', '.join(_EXPECTED)}")
        fits, expected = _EXPECTED[key]
        if not fits(value):
            entries = value.items() if isinstance(value, dict) and fits({}) else ()
            wrong = (f"{key}.{name}" for name, entry in entries if not fits({name: entry}))
            raise settings.error(next(wrong, key), f"{key} must be {expected}")
    chosen: dict[str, Any] = {
        key.rpartition(".")[2]: tuple(value) if isinstance(value, list) else value
        for key, value in table.items()
    }
    return settings._replace(**chosen)


def line_of_deep_key(toml: str) -> int | None:
    """The first with a key of too many parts. Dots in strings and comments do not count."""
    if not any(line.count(".") >= MOST_KEY_PARTS for line in toml.split("\n")):
        return None
    # Closing quotes are optional, so that text which never closes is still passed over once.
    part = r"""(?:[\w-]++|"(?:[^"\\\n]++|\\.)*+"?+|'[^'\n]*+'?+)"""
    passed = r'#.*|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}' + r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    tokens = re.finditer(rf"{passed}|{part}((?:[ \t]*+\.[ \t]*+{part}){{{MOST_KEY_PARTS}}})?", toml)
    return next((toml.count("\n", 0, token.start()) + 1 for token in tokens if token[1]), None)


def _opened(table: dict[str, Any], name: str, prefix: str) -> dict[str, Any]:
    """Takes a subtable out of the table, and gives its entries under longer keys."""
    if not isinstance(table.get(name), dict):
        return {}
    return {prefix + key: value for key, value in table.pop(name).items()}


def read_edited_file(path: str) -> str:
    """Empty when there is no such file. One that cannot be read is an error, since it may hide something."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        for link in (path, os.path.dirname(path)):
            if os.path.islink(link) and not os.path.exists(link):
                raise DejatuiError(f"{link} is a link to nothing. Mend it, or remove it.") from None
        return ""
    except UnicodeDecodeError:
        text = None
    # UTF-16 without a byte order mark decodes, to entries that would match nothing.
    # deja's tombstones hold NUL too, but never at the start of a line.
    if text is None or "\0" in text[:2] or "\n\0" in text:
        raise DejatuiError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if len(text) > LARGEST_FILE:
        raise DejatuiError(f"{path} is larger than the limit of {LARGEST_FILE // 1_000_000} MB.")
    return text


def entries_of(path: str) -> list[tuple[int, str]]:
    """Its lines with their numbers, trimmed, without blank ones, comments, and the marks of joined files."""
    lines = enumerate(map(str.strip, read_edited_file(path).replace("\ufeff", "").split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def edit_list(path: str, edit: Callable[[list[str]], list[str]]) -> None:
    """Replace a list's lines in one step, which is on the disk when this returns. Writers take turns."""
    from dejatui.atomic import replace_file
    from dejatui.folder_lock import locked_folder

    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    path = os.path.realpath(path)
    with locked_folder(os.path.dirname(path)) as folder:
        text = read_edited_file(path)
        lines = edit(text.removesuffix("\n").split("\n") if text else [])
        replace_file(path, "".join(f"{line}\n" for line in lines).encode(), keep_mode=False)
        os.fsync(folder)
