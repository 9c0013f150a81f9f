"""The headings and list items of a Markdown file that people edit, with their places in it.

A full parser would take longer to import than a hook may run, and gives no offsets to splice at.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = re.compile(r"(?:[\ufeff\u200b]|\x1b\[[0-9;]{0,20}m)*([^\r\n]*)(?:\r{0,2}\n|\r|$)")
"""Text pasted from a page or a terminal may begin with something unseen."""
_BULLET = re.compile(r"(\s*)(?:[-*+•–—]|\d{1,9}[.)])(?:\s+|$|(?=\d{4}-\d))")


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
    """Past its last line's end. Indented lines that follow a bullet belong to it."""
    headings: tuple[Heading, ...]
    """Those that it stands under, the outermost first."""


class Prose(NamedTuple):
    line: int
    text: str


def blocks_of(text: str) -> Iterator[Heading | Item | Prose]:
    """Code fences and comments are passed over."""
    headings: tuple[Heading, ...] = ()
    item: Item | None = None
    above: re.Match[str] | None = None
    for number, found in lines_in_view(text):
        line, start, prose, above = found[1], found.start(1), above, None
        bare, bullet = line.strip(), _BULLET.match(line)
        is_rule = len(bare) > 1 and not bare.replace(" ", "").strip(bare[0]) and bare[0] in "-=*_"
        text_end = start + len(line.rstrip())
        if item and bare and line[0].isspace() and not bullet and item.end == found.start():
            item = item._replace(text_end=text_end, end=found.end())
            continue
        if item:
            yield item
        item = heading = None
        if bare.startswith("#") and not bare[1:2].isdigit():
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
