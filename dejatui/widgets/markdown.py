"""Markdown as lines of text.

Rich's own renderer drops HTML and the addresses of links, either of which may be the match, and
wraps before a phrase could be highlighted.
"""

from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from rich.text import Text

from dejatui.search.matchers import Matcher
from dejatui.text.sanitise import sanitise
from dejatui.widgets.code import coloured
from dejatui.widgets.typeset import fitted, highlighted, hung, wrapped

_INLINE_INKS = {"strong": "strong", "em": "emphasis", "s": "struck", "link": "link", "code_inline": "literal"}
_COLUMN_GAP = " │ "
_NARROWEST_COLUMN = 6


def markdown_lines(source: str, width: int, matcher: Matcher) -> list[Text]:
    return _Typesetter(matcher).blocks(Node(_parser().parse(source)).children, width)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class _Typesetter:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def blocks(self, nodes: Sequence[Node], width: int, *, tight: bool = False) -> list[Text]:
        lines: list[Text] = []
        for node in nodes:
            if lines and not tight:
                lines.append(Text())
            lines += self._block(node, width)
        return lines

    def _block(self, node: Node, width: int) -> list[Text]:
        match node.type:
            case "fence" | "code_block":
                code = coloured(node.content.rstrip("\n"), next(iter(node.info.split()), ""))
                return hung(self._wrapped(code, width - 2), "  ", "  ")
            case "blockquote":
                bar = Text("│ ", "muted")
                return hung(self.blocks(node.children, width - 2), bar, bar)
            case "bullet_list" | "ordered_list":
                return self._list(node, width)
            case "table":
                return self._table(node, width)
            case "hr":
                return [Text("─" * width, "muted")]
            case _:
                return self._wrapped(_inline(node, "heading" if node.type == "heading" else ""), width)

    def _list(self, node: Node, width: int) -> list[Text]:
        lines = []
        for item in node.children:
            bullet = f"{item.info}. " if node.type == "ordered_list" else "• "
            body = self.blocks(item.children, width - len(bullet), tight=True)
            lines += hung(body or [Text()], bullet, " " * len(bullet))
        return lines

    def _table(self, node: Node, width: int) -> list[Text]:
        rows = [
            [_inline(cell, "strong" if cell.type == "th" else "") for cell in row.children]
            for section in node.children
            for row in section.children
        ]
        room = width - len(_COLUMN_GAP) * (len(rows[0]) - 1)
        gap = Text.assemble((_COLUMN_GAP, "muted"))
        if room < _NARROWEST_COLUMN * len(rows[0]):
            return [line for row in rows for line in self._wrapped(gap.join(row), width)]
        widths = [
            min(max(max(cell.cell_len for cell in column), 2), room) for column in zip(*rows, strict=True)
        ]
        while sum(widths) > room:
            widths[widths.index(max(widths))] -= 1
        lines = []
        for row in rows:
            cells = [self._wrapped(cell, own) for cell, own in zip(row, widths, strict=True)]
            for depth in range(max(map(len, cells))):
                parts = (cell[depth] if depth < len(cell) else Text() for cell in cells)
                lines.append(
                    gap.join(fitted(part, own, pad=True) for part, own in zip(parts, widths, strict=True))
                )
            if row is rows[0]:
                lines.append(Text("─┼─".join("─" * own for own in widths), "muted"))
        return lines

    def _wrapped(self, text: Text, width: int) -> list[Text]:
        return wrapped(highlighted(text, self._matcher), width)


def _inline(node: Node, ink: str = "") -> Text:
    if node.type in ("softbreak", "hardbreak"):
        return Text("\n")
    # An entity such as `&#x202e;` becomes a character only here, after the stored text was sanitised.
    text = Text.assemble(*map(_inline, node.children)) if node.children else Text(sanitise(node.content))
    if ink := ink or _INLINE_INKS.get(node.type, ""):
        text.stylize_before(ink)
    if node.type in ("link", "image"):
        address = sanitise(str(node.attrs.get("href") or node.attrs.get("src") or ""))
        if address and address != text.plain:
            text.append(f" ({address})", "muted")
    return text
