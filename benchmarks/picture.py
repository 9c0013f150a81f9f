"""Draws docs/picture.svg: the real app on the demo history, with a query typed."""

import asyncio
import os
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.cells import cell_len
from rich.color import Color
from rich.style import Style
from textual.strip import Strip

from dejatui.app import DejatuiApp
from dejatui.demo.home import demo_home
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.index.updates.status import Update
from dejatui.settings import Settings

PICTURE = Path(__file__).parents[1] / "docs" / "picture.svg"
QUERY = "refresh token rotaton"
COLUMNS, ROWS = 92, 20

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 9, 20, 18
_FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace"
_BACKGROUND, _FOREGROUND, _DIM = "#171a21", "#d5d9e0", "#868e9c"
_PALETTE = ("#171a21", "#f07a7a", "#8fce7c", "#ecc665", "#74a9f2", "#c993e8", "#62c6d4", "#d5d9e0")


class _Indexed:
    def events(self) -> Iterator[Update]:
        yield Update()

    def request(self) -> None:
        """The picture changes nothing."""


async def _screen(library: Library) -> list[Strip]:
    app = DejatuiApp(library, "", _Indexed(), Settings(), demo=True)
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        await pilot.press(*QUERY)
        await app.settled()
        await pilot.pause()
        return app.screen._compositor.render_strips()


def _hex(colour: Color | None, default: str) -> str:
    return default if colour is None or colour.number is None else _PALETTE[colour.number % 8]


def _shapes(text: str, style: Style, x: int, y: int) -> Iterator[str]:
    """Each word is pinned to its cells, so that columns line up in whatever font the reader has."""
    ink, paper = _hex(style.color, _DIM if style.dim else _FOREGROUND), _hex(style.bgcolor, _BACKGROUND)
    if style.reverse:
        ink, paper = paper, ink
    if paper != _BACKGROUND:
        width = cell_len(text) * _CELL_WIDTH
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{_CELL_HEIGHT}" fill="{paper}"/>'
    emphasis = ' font-weight="bold"' * bool(style.bold)
    for word in re.finditer(r"\S+", text):
        left, width = x + cell_len(text[: word.start()]) * _CELL_WIDTH, cell_len(word[0]) * _CELL_WIDTH
        if not word[0].strip("─"):
            yield f'<rect x="{left}" y="{y + _CELL_HEIGHT // 2}" width="{width}" height="1" fill="{ink}"/>'
        else:
            place = f'x="{left}" y="{y + _CELL_HEIGHT - 5}" textLength="{width}"'
            yield f'<text {place} fill="{ink}"{emphasis}>{escape(word[0])}</text>'


def _svg(strips: list[Strip]) -> str:
    width, height = COLUMNS * _CELL_WIDTH + 2 * _MARGIN, ROWS * _CELL_HEIGHT + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" '
        f'font-family="{_FONTS}" font-size="15">',
        f"<title>dejatui searching for: {escape(QUERY)}</title>",
        f'<rect width="{width}" height="{height}" rx="10" fill="{_BACKGROUND}"/>',
    ]
    for row, strip in enumerate(strips):
        x = _MARGIN
        for segment in strip:
            lines += _shapes(segment.text, segment.style or Style(), x, _MARGIN + row * _CELL_HEIGHT)
            x += segment.cell_length * _CELL_WIDTH
    return "\n".join([*lines, "</svg>\n"])


def main() -> None:
    with demo_home():
        os.environ.pop("NO_COLOR", None)
        library = Library()
        freshen(library, wait=True)
        PICTURE.write_text(_svg(asyncio.run(_screen(library))), encoding="utf-8")
    print(PICTURE)


if __name__ == "__main__":
    main()
