"""Days laid out in weeks, each with a level of activity. The terminal and the card draw the same one."""

from bisect import bisect_right
from collections.abc import Mapping
from datetime import date, timedelta

from dejatui.stats.wording import date_label
from dejatui.text.labels import counted

YEAR_OF_WEEKS = 53
WEEKDAYS = ("Mon", "", "Wed", "", "Fri", "", "Sun")
MARGIN = 4
"""The cells that a weekday's name takes, before a line of days."""

_SHADES = "·░▒▓█"


class Calendar:
    def __init__(self, messages: Mapping[date, int]) -> None:
        self.messages = messages
        self.first, self.last = min(messages, default=date.today()), max(messages, default=date.today())
        self._ranking = sorted(messages.values())

    def level(self, day: date) -> int:
        """0 for an idle day, or else its quarter among active ones, so that a huge day pales no other."""
        if day not in self.messages:
            return 0
        return -(-4 * bisect_right(self._ranking, self.messages[day]) // len(self._ranking))

    @property
    def longest_streak(self) -> int:
        runs: dict[date, int] = {}
        for day in sorted(self.messages):
            runs[day] = runs.get(day - timedelta(1), 0) + 1
        return max(runs.values(), default=0)

    @property
    def span(self) -> str:
        return " to ".join(map(date_label, dict.fromkeys((self.first, self.last))))

    @property
    def caption(self) -> str:
        streak = counted(self.longest_streak, "day")
        return f"{self.span} · {counted(len(self.messages), 'active day')} · longest streak {streak}"

    def mondays(self, weeks: int, holding: date | None = None) -> list[date]:
        """Of the weeks up to the last active one, turned back by whole pages to hold that day."""
        end = _monday(self.last)
        end -= timedelta(weeks=(end - _monday(holding or self.last)).days // 7 // weeks * weeks)
        return [end - timedelta(weeks=back) for back in reversed(range(weeks))]

    def fitted(self, width: int, holding: date | None = None) -> tuple[list[date], int]:
        """The Mondays that there is room for, and the cells of a day: two, unless that hides history."""
        room = max(width - MARGIN, 2)
        active = (_monday(self.last) - _monday(self.first)).days // 7 + 1
        cells = 2 if 2 * min(active, YEAR_OF_WEEKS) <= room else 1
        return self.mondays(min(room // cells, max(active, YEAR_OF_WEEKS)), holding), cells

    def lines(self, mondays: list[date], cells: int) -> list[str]:
        """The months, and then a line for each day of the week."""
        months = ""
        for week, name in month_starts(mondays):
            if week * cells + len(name) <= len(mondays) * cells:
                months = months.ljust(week * cells) + name
        lines = [" " * MARGIN + months]
        for weekday, name in enumerate(WEEKDAYS):
            days = (monday + timedelta(weekday) for monday in mondays)
            shades = (_SHADES[self.level(day)].ljust(cells) for day in days if day <= self.last)
            lines.append((name.ljust(MARGIN) + "".join(shades)).rstrip())
        return lines


def month_starts(mondays: list[date]) -> list[tuple[int, str]]:
    """The weeks that begin a month, with its name. January goes by its year."""
    starts = [(week, monday) for week, monday in enumerate(mondays) if monday.day <= 7]
    return [(week, monday.strftime("'%y" if monday.month == 1 else "%b")) for week, monday in starts]


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())
