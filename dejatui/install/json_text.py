"""Splicing values into JSON, with or without comments, in the layout that the file already has."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from dejatui.install.documents import Keys, Memo, Unfit, dotted, lookup, nested, newline_of

# Ends are optional so that text which never closes is still passed over once.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[{{\[]\s*,|(,)(?=\s*[}}\]])", re.DOTALL)
_SOLID = re.compile(r"[^ \t\r\n]|\Z")
_BLANK = " \t\r\n"


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    opening: int
    closing: int
    members: list[_Member]

    def member(self, key: str | int) -> _Member | None:
        """Of a repeated key, agents read the last."""
        return next((member for member in reversed(self.members) if member.key == key), None)


class Json(NamedTuple):
    """The memo has, for each container that we added to, its blank inside, or None if we made it."""

    comments: bool = True
    last_commas: bool = True

    def load(self, text: str) -> dict[str, Any]:
        bare, plain = _readings(text)
        source = plain if self.last_commas else bare if self.comments else text
        if not source.strip(_BLANK):
            return {}
        try:
            data = _DECODER.decode(source)
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at")
            if source[: error.pos + 1] != plain[: error.pos + 1]:
                reason = "this agent allows no " + (
                    "comment" if source.startswith("/", error.pos) else "comma before the bracket"
                )
            raise Unfit(
                f"it is not valid JSON: {reason} at line {error.lineno}, column {error.colno}"
            ) from None
        except (ValueError, RecursionError):
            raise Unfit("it is not valid JSON: a number or its nesting is out of range") from None
        table: dict[str, Any] = lookup(data, (), dict)
        return table

    def put(self, text: str, keys: Keys, value: Any, memo: Memo) -> str:
        lookup(self.load(text), keys)
        if not _readings(text)[1].strip(_BLANK):
            memo[""] = None
            text += "{}" + newline_of(text) if text[-1:] in ("", "\n") else newline_of(text) + "{}"
        way = _containers(text, keys[:-1])
        depth, container = len(way) - 1, way[-1]
        if old := container.member(keys[depth]):
            return text[: old.value] + json.dumps(value, ensure_ascii=False) + text[old.end :]
        inside = text[container.opening + 1 : container.closing]
        memo.setdefault(dotted(keys[:depth]), "" if inside.strip(_BLANK) else inside)
        memo.update({dotted(keys[:made]): None for made in range(depth + 1, len(keys))})
        return _appended(text, container, keys[depth], nested(keys[depth + 1 :], value))

    def drop(self, text: str, keys: Keys, memo: Memo) -> str:
        container = _containers(text, keys[:-1])[-1]
        member = container.member(keys[-1])
        assert member
        shorter = _without(text, container, member)
        opening, closing = container.opening, container.closing - (len(text) - len(shorter))
        if shorter[opening + 1 : closing].strip(_BLANK):
            return shorter
        inside = memo.get(dotted(keys[:-1]), None if keys[:-1] else "")
        if inside is not None:
            return shorter[: opening + 1] + inside + shorter[closing:]
        if keys[:-1]:
            return self.drop(shorter, keys[:-1], memo)
        before, after = shorter[:opening], shorter[closing + 1 :]
        return before + re.sub(r"\A\r?\n", "", after) if after else re.sub(r"\r?\n\Z", "", before)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


_DECODER = json.JSONDecoder(parse_constant=_no_constant)


@lru_cache(maxsize=2)
def _readings(text: str) -> tuple[str, str]:
    """With spaces for comments, and then for last commas too, so that every offset stays true."""

    def blanked(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        bare = _COMMENT.sub(blanked, text)
        return bare, _LAST_COMMA.sub(blanked, bare)
    return text, text


def _solid(text: str, start: int) -> int:
    found = _SOLID.search(text, start)
    assert found
    return found.start()


def _containers(text: str, keys: Keys) -> list[_Container]:
    """From the top level down, as far as the keys exist."""
    way = [_container_at(text, _solid(_readings(text)[1], 0))]
    for key in keys:
        if not (member := way[-1].member(key)):
            break
        way.append(_container_at(text, member.value))
    return way


def _container_at(text: str, opening: int) -> _Container:
    bare, plain = _readings(text)
    members: list[_Member] = []
    place = _solid(bare, opening + 1)
    while bare[place] not in "}]":
        start, key = place, len(members)
        if bare[opening] == "{":
            key, place = _DECODER.raw_decode(plain, place)
            place = _solid(bare, _solid(bare, place) + 1)
        end = _DECODER.raw_decode(plain, place)[1]
        after = _solid(bare, end)
        members.append(_Member(key, start, place, end, after if bare[after] == "," else None))
        place = _solid(bare, after + 1) if bare[after] == "," else after
    return _Container(opening, place, members)


def _margin(text: str, place: int) -> str:
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _appended(text: str, container: _Container, key: str | int, value: Any) -> str:
    """Last, since Codex remembers which hooks are trusted by their places."""
    opening, closing, members = container
    plain, newline = _readings(text)[1], newline_of(text)
    indented = re.search(r'(?m)^([ \t]+)"', text)
    step, outer = indented[1] if indented else "  ", _margin(text, opening)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    end = len(text[:closing].rstrip(_BLANK))
    if (
        end > opening + 1
        and text.rfind("//", 0, end) > text.rfind("\n", 0, end)
        and "\n" in text[end:closing]
    ):
        # Spaces that end a line's comment are part of it.
        end += len(text[end:closing]) - len(text[end:closing].lstrip(" \t"))

    def spread(margin: str) -> str:
        lines = (label + json.dumps(value, indent=step, ensure_ascii=False)).split("\n")
        return "".join(newline + margin + line for line in lines)

    if end == opening + 1 and ("\n" in plain.strip() or not plain[:opening].strip()):
        return text[:end] + spread(outer + step) + newline + outer + text[closing:]
    if "\n" not in text[end:closing]:
        added = " " * bool(members) + label + json.dumps(value, ensure_ascii=False)
    elif members and "\n" in text[opening : members[0].start]:
        added = spread(_margin(text, members[0].start))
    else:
        added = spread(outer + step)
    if members and members[-1].comma is None:
        return f"{text[: members[-1].end]},{text[members[-1].end : end]}{added}{text[end:]}"
    return text[:end] + added + "," * bool(members) + text[end:]


def _without(text: str, container: _Container, member: _Member) -> str:
    """Comments that stand beside the member stay."""
    start = len(text[: member.start].rstrip(_BLANK))
    gap, rest = text[start : member.start], text[member.end :]
    if member.comma is not None:
        rest = text[member.end : member.comma] + text[member.comma + 1 :]
    if line_break := re.search(r"\r?\n", gap):
        # What follows on the member's line must not be drawn up into a comment.
        shares_line = rest.partition("\n")[0].strip()
        start += len(gap) if shares_line else line_break.start()
    place = container.members.index(member)
    if not place and len(container.members) > 1 and rest.partition("\n")[0].strip():
        return text[: member.start] + rest.lstrip(" \t")
    comma = container.members[place - 1].comma if place and member.comma is None else None
    return (text[:start] if comma is None else text[:comma] + text[comma + 1 : start]) + rest
