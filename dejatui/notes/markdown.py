"""The headings and list items of a Markdown file that people edit, with their places in it.

A full parser would take longer to import than a hook may run, and gives no offsets to splice at.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = re.compile(r"(?:[\ufeff\u200b]|\x1b\[[0-9;]{0,20}m)*([^\r\n]*)(?:\r{0,2}\n|\r|$)")
"""Text pasted from a page or a terminal may begin with something unseen."""
_BULLET = re.compile(r"(\s*)(?:[-*+•–—]|\d{1,9}[.)])(?:\s+|$|(?=\d{4}-\d))")
_HEADING = re.compile(r"(?=.{1,1000}$)(?:#{2,6}(?!#)|#(?![#\da-z]))")
"""The space is often left out, but `#123` and `#tag` are prose."""
_PLACEHOLDERS = ("", "none", "nothing", "nothing yet", "none yet", "n a", "empty", "tbd")
_WRAP_COLUMN = 60
"""A line that is shorter was not broken for its length."""


class Heading(NamedTuple):
    level: int
    title: str
    start: int
    end: int
    """Past its line end."""


class Item(NamedTuple):
    line: int
    indent: int
    start: int
    """Of its first line."""
    text_start: int
    text_end: int
    end: int
    """Past its last line's end. Lines that are indented under it or wrapped from it belong to it."""
    headings: tuple[Heading, ...]
    """Those that it stands under, the outermost first."""


class Prose(NamedTuple):
    line: int
    text: str


def blocks_of(text: str) -> Iterator[Heading | Item | Prose]:
    """Code fences, comments, and the markers and common ancestor of a git conflict are passed over."""
    headings: tuple[Heading, ...] = ()
    item: Item | None = None
    above: re.Match[str] | None = None
    markers, is_ancestor = set(conflict_markers(text)), False
    for number, found in lines_in_view(text):
        line, start, prose, above = found[1], found.start(1), above, None
        if number in markers:
            is_ancestor = line.startswith("|")
        if number in markers or is_ancestor:
            continue
        bare, bullet = line.strip(), _BULLET.match(line)
        is_rule = len(bare) > 1 and not bare.replace(" ", "").strip(bare[0]) and bare[0] in "-=*_"
        text_end = start + len(line.rstrip())
        if item and bare and not bullet and item.end == found.start() and _goes_on(text, item, line):
            item = item._replace(text_end=text_end, end=found.end())
            continue
        if item:
            yield item
        item = heading = None
        if _HEADING.match(bare):
            heading = Heading(len(bare) - len(bare.lstrip("#")), bare.strip("# \t"), start, found.end())
        elif is_rule and prose and bare[0] in "-=":
            heading = Heading(1 + (bare[0] == "-"), prose[1].strip(), prose.start(1), found.end())
        elif bullet and not is_rule:
            indent = len(bullet[1].expandtabs(4))
            item = Item(number, indent, start, start + bullet.end(), text_end, found.end(), headings)
        elif bare and not is_rule:
            above = found
            yield Prose(number, bare)
        if heading:
            headings = (*(outer for outer in headings if outer.level < heading.level), heading)
            yield heading
    if item:
        yield item


def _goes_on(text: str, item: Item, line: str) -> bool:
    """Markdown takes any line for more of the item above, but people also put prose straight under one."""
    if line[0].isspace():
        return True
    is_long = item.text_end - item.start >= _WRAP_COLUMN
    return is_long and line[0].islower() and text[item.text_end - 1] not in ".!?>~"


def conflict_markers(text: str) -> list[int]:
    """The lines that git added to a file that it could not merge."""
    markers, inside = [], False
    for number, found in lines_in_view(text) if "<<<<<<< " in text else ():
        opens, closes = found[1].startswith("<<<<<<< "), found[1].startswith(">>>>>>> ")
        if opens or (inside and (closes or found[1].startswith(("=======", "||||||| ")))):
            markers.append(number)
            inside = not closes
    return markers


def is_placeholder(words: str) -> bool:
    """What people write in a list that is empty."""
    return letters_of(words) in _PLACEHOLDERS


def letters_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def without_comments(text: str) -> str:
    """What a rendered page hides from a reviewer is not passed on to an agent."""
    return re.sub(r"(?s)<!--.*?(?:-->|$)", " ", text) if "<!--" in text else text


def line_end_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def lines_in_view(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    closer = ""
    for number, found in enumerate(_LINE.finditer(text), 1):
        bare = found[1].strip()
        if closer:
            closes = closer in bare if closer == "-->" else bare.startswith(closer)
            closer = "" if closes else closer
        elif bare.startswith(("```", "~~~")) and bare[0] not in bare.lstrip(bare[0]):
            closer = bare[: len(bare) - len(bare.lstrip(bare[0]))]
        elif bare.startswith("<!--") and "-->" not in bare:
            closer = "-->"
        else:
            yield number, found
