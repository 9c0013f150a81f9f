"""The card: totals, a year's calendar and the agents' shares, as one SVG for a README."""

import html
import re
import unicodedata
from collections.abc import Iterator
from datetime import timedelta

from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.scope import Scope
from dejatui.stats import rows
from dejatui.stats.artifacts import filled
from dejatui.stats.calendar import WEEKDAYS, YEAR_OF_WEEKS, Calendar, month_starts
from dejatui.stats.ledger import read_ledger
from dejatui.stats.rows import Row
from dejatui.stats.summary import calendar_of
from dejatui.stats.wording import compact
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line

_LEFT, _WIDTH = 28, 714
_GRID_LEFT, _GRID_TOP, _PITCH = 56, 158, 13
_SHARES_TOP, _SHARES_HEIGHT = 278, 66
_MOST_SHARES = 5
_NAME_CELLS = 12


def card_of(library: Library, scope: Scope, *, name_projects: bool) -> str:
    """It names agents, and nothing that is the user's own unless asked to."""
    ledger = read_ledger(library, scope, outgoing_mask(library))
    shared = rows.Shares(ledger)
    total, calendar = shared.total, calendar_of(rows.by_day(ledger))
    shares = [("Sessions by agent", shared.agents)]
    shares += [("Sessions by project", shared.projects)] * name_projects
    shares = shares if total.sessions else []
    height = _SHARES_TOP + _SHARES_HEIGHT * len(shares)
    drawn = [
        *_figures(total, calendar, len({one.project_path for one in total.members} - {""})),
        *_grid(calendar),
        *(
            shape
            for place, (title, own) in enumerate(shares)
            for shape in _shares(title, own, _SHARES_TOP + _SHARES_HEIGHT * place)
        ),
    ]
    told = f"{counted(total.sessions, 'session')} with coding agents, {counted(total.amount, 'message')}"
    values = {"height": height, "frame": height - 1, "told": told, "shapes": "\n  ".join(drawn)}
    return filled("card.svg", {**values, "span": calendar.span if calendar.messages else "No sessions yet"})


def _figures(total: Row, calendar: Calendar, projects: int) -> Iterator[str]:
    figures = [
        (total.sessions, "session"),
        (total.amount, "message"),
        *[(sum(total.tokens), "token")] * any(total.tokens),
        (projects, "project"),
        (len(calendar.messages), "active day"),
    ]
    labelled = [(number, noun + "s" * (number != 1)) for number, noun in figures]
    labelled.append((calendar.longest_streak, "longest streak"))
    for place, (number, label) in enumerate(labelled):
        x = _LEFT + place * _WIDTH // len(labelled)
        yield _text(x, 92, "figure", f"{number:,}" if number < 100_000 else compact(number))
        yield _text(x, 112, "muted", label)


def _grid(calendar: Calendar) -> Iterator[str]:
    mondays = calendar.mondays(YEAR_OF_WEEKS)
    for week, name in month_starts(mondays):
        yield _text(_GRID_LEFT + week * _PITCH, _GRID_TOP - 8, "small", name)
    for weekday, name in enumerate(WEEKDAYS):
        y = _GRID_TOP + weekday * _PITCH
        if name:
            yield _text(_LEFT, y + 9, "small", name)
        for week, monday in enumerate(mondays):
            if (day := monday + timedelta(weekday)) <= calendar.last:
                yield _box(_GRID_LEFT + week * _PITCH, y, 10, 10, f"level{calendar.level(day)}")


def _shares(title: str, ranked: list[Row], top: int) -> Iterator[str]:
    shares = [(row.name, row.sessions) for row in ranked if row.sessions]
    if len(shares) > _MOST_SHARES:
        rest = shares[_MOST_SHARES - 1 :]
        shares[_MOST_SHARES - 1 :] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
    whole, done = sum(count for _, count in shares), 0
    yield _text(_LEFT, top, "small", title)
    for place, (name, count) in enumerate(shares):
        start, width = _LEFT + _WIDTH * done / whole, _WIDTH * count / whole
        yield _box(start, top + 8, max(width - 2, 1), 8, f"share{place}")
        x = _LEFT + place * _WIDTH // _MOST_SHARES
        yield _box(x, top + 28, 9, 9, f"share{place}")
        share = f"{count / whole:.0%}" if 100 * count >= whole else "<1%"
        yield _text(x + 14, top + 37, "name", f"{_shortened(name)} {share}")
        done += count


def _shortened(name: str) -> str:
    """Cut at the front, where the folders are that only tell it from a namesake."""
    cells = 0
    for place, character in reversed(list(enumerate(name))):
        cells += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if cells > _NAME_CELLS:
            return "…" + name[place + 1 :]
    return name


def _text(x: int, y: int, style: str, text: str) -> str:
    # XML has no way to write these two characters.
    legal = re.sub("[\ufffe\uffff]", "\ufffd", one_line(text))
    return f'<text x="{x}" y="{y}" class="{style}">{html.escape(legal)}</text>'


def _box(x: float, y: int, width: float, height: int, style: str) -> str:
    return f'<rect x="{x:.4g}" y="{y}" width="{width:.4g}" height="{height}" rx="2" class="{style}"/>'
