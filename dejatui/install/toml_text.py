"""Editing TOML. Tables are spliced in as text, since tomlkit moves commas and blank lines near them."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dejatui.install.documents import Keys, Memo, Unfit, dotted, lookup, nested, newline_of
from dejatui.settings import MOST_KEY_PARTS, line_of_deep_key

_TOKEN = re.compile(
    r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*'|#[^\r\n]*|[^\s"'#\[\]{}]+|\r?\n|\S''',
    re.DOTALL,
)


class _Table(NamedTuple):
    keys: Keys
    start: int
    end: int
    """Where the line of its last key ends, before the line break."""


class Toml:
    def load(self, text: str) -> dict[str, Any]:
        if line := line_of_deep_key(text):
            raise Unfit(f"the key at line {line} has more than {MOST_KEY_PARTS} dotted parts")
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise Unfit(f"it is not valid TOML: {error}") from None

    def put(self, text: str, keys: Keys, value: Any, memo: Memo) -> str:
        wanted = self.load(text)
        is_new_table = lookup(wanted, keys) is None and isinstance(value, dict) and len(keys) <= 2
        _assign(wanted, keys, value)
        if is_new_table and _means(longer := _with_table(text, keys, value), wanted, keys):
            return longer
        if is_new_table and (inline := _with_inline_table(text, keys, value, memo)):
            return inline

        import tomlkit

        with suppress(tomlkit.exceptions.TOMLKitError, ValueError):
            document = tomlkit.parse(text)
            _assign(document, keys, _inline(value))
            if _means(edited := _in_line_ends_of(text, document.as_string()), wanted, keys):
                return edited
        raise Unfit(f"`{dotted(keys[:-1])}` is laid out in a way that cannot be added to safely")

    def drop(self, text: str, keys: Keys, memo: Memo) -> str:
        wanted = self.load(text)
        del lookup(wanted, keys[:-1])[keys[-1]]
        for shorter in (_without_tables(text, keys), *(text.replace(added, "", 1) for added in memo)):
            if _means(shorter, wanted, keys):
                return shorter

        import tomlkit

        with suppress(tomlkit.exceptions.TOMLKitError, ValueError):
            document = tomlkit.parse(text)
            del lookup(document, keys[:-1])[keys[-1]]
            if _means(edited := document.as_string(), wanted, keys):
                return edited
        raise Unfit(f"`{dotted(keys)}` is laid out in a way that cannot be removed safely")


def _assign(data: Any, keys: Keys, value: Any) -> None:
    depth = next((depth for depth in range(1, len(keys)) if lookup(data, keys[:depth]) is None), len(keys))
    holder, key, value = lookup(data, keys[: depth - 1]), keys[depth - 1], nested(keys[depth:], value)
    if key == len(holder):
        holder.append(value)
    else:
        holder[key] = value


def _means(text: str, wanted: dict[str, Any], keys: Keys) -> bool:
    """A table that was only implied goes with its last entry."""

    def comparable(data: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in data.items() if value or key != keys[0]}

    try:
        found = tomllib.loads(text)
    except ValueError:
        return False
    return _same(comparable(found), comparable(wanted))


def _same(one: Any, other: Any) -> bool:
    """By their spelling too, since `nan` is not equal to itself."""
    return bool(one == other) or repr(one) == repr(other)


def _inline(value: Any) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    pairs = ", ".join(f"{key} = {_inline(inner).as_string()}" for key, inner in value.items())
    return tomlkit.value(f"{{ {pairs} }}")


def _in_line_ends_of(original: str, edited: str) -> str:
    return edited if re.search(r"(?<!\r)\n", original) else re.sub(r"\r?\n", newline_of(original), edited)


def _with_table(text: str, keys: Keys, table: dict[str, Any]) -> str:
    """Before the file's last line break, so that one which has none gets none."""
    newline = newline_of(text)
    header = f"[[{dotted(keys[:-1])}]]" if isinstance(keys[-1], int) else f"[{dotted(keys)}]"
    block = newline.join([header, *(f"{key} = {_inline(value).as_string()}" for key, value in table.items())])
    body = re.sub(r"\r?\n\Z", "", text)
    return body + newline * 2 + block + text[len(body) :] if text else block + newline


def _with_inline_table(text: str, keys: Keys, table: dict[str, Any], memo: Memo) -> str | None:
    """First in a top-level `[…]` or `{…}`, where it disturbs no comma or comment. The memo gets the text."""
    wanted, is_listed = tomllib.loads(text), isinstance(keys[-1], int)
    opening = re.compile(rf"[\"']?{keys[0]}[\"']?\s*=\s*[\[{{](\s*)")
    found = next(filter(None, (opening.match(text, start) for start, _ in _statements(text))), None)
    if not found or keys[0] not in wanted:
        return None
    held = wanted[keys[0]]
    added = found[1] + f"{keys[-1]} = " * (not is_listed) + _inline(table).as_string() + "," * bool(held)
    wanted[keys[0]] = [table, *held] if is_listed else {keys[-1]: table, **held}
    longer: str = text[: found.start(1)] + added + text[found.start(1) :]
    if not _means(longer, wanted, keys):
        return None
    memo[added] = None
    return longer


def _without_tables(text: str, keys: Keys) -> str:
    for table in reversed([table for table in _tables(text) if table.keys[: len(keys)] == keys]):
        before, after = text[: table.start], text[table.end :]
        if before:
            text = re.sub(r"(?:\r?\n){1,2}[ \t]*\Z", "", before) + after
        else:
            text = re.sub(r"\A\r?\n", "", after)
    return text


def _tables(text: str) -> list[_Table]:
    """The keys of one in a top-level list of tables have its index in second place."""
    tables: list[_Table] = []
    counts: dict[str | int, int] = {}
    for start, end in _statements(text):
        if text[start] == "[":
            names: list[str | int] = []
            level: Any = tomllib.loads(text[start:end])
            while level and isinstance(level, dict):
                [(name, level)] = level.items()
                names.append(name)
            if isinstance(level, list) and len(names) == 1:
                counts[names[0]] = counts.get(names[0], -1) + 1
            if names[0] in counts:
                names.insert(1, counts[names[0]])
            tables.append(_Table(tuple(names), start, end))
        elif tables and text[start] != "#":
            tables[-1] = tables[-1]._replace(end=end)
    return tables


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """Where each header, key and comment line starts and ends, in text that is known to parse."""
    start, depth = None, 0
    for token in _TOKEN.finditer(text):
        if token[0] not in ("\n", "\r\n"):
            start = token.start() if start is None else start
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        elif start is not None and not depth:
            yield start, token.start()
            start = None
    if start is not None:
        yield start, len(text)
