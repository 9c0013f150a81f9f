"""Noticing when a question says something happened: "in March", "8 July 2025", "last week"."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "last week": (14, 2), "last month": (62, 14)}
"""The most and the fewest. Generous, since people remember loosely."""
_SLACK_DAYS = 7


class Period(NamedTuple):
    words: frozenset[str]
    holds: Callable[[date], bool]

    def touches(self, *times: int) -> bool:
        return any(self.holds(datetime.fromtimestamp(time / 1000).date()) for time in times)


def period_in(words: list[str]) -> Period | None:
    text = f" {' '.join(words)} "
    for phrase, (most, fewest) in _DAYS_BACK.items():
        if f" {phrase} " in text:
            return _between(phrase, date.today() - timedelta(most), date.today() - timedelta(fewest))
    for place, word in enumerate(words):
        if word in _MONTHS and (period := _around_month(words, place)):
            return period
    return None


def _around_month(words: list[str], place: int) -> Period | None:
    month = _MONTHS.index(words[place]) + 1
    nearby = words[max(place - 1, 0) : place + 3]
    years = [word for word in nearby if re.fullmatch(r"20[0-9]{2}", word)]
    days = [word for word in nearby[:3] if re.fullmatch(r"([1-9]|[12][0-9]|3[01])(st|nd|rd|th)?", word)]
    if words[place] == "may" and not (years or days or nearby[0] in ("in", "of", "last", "during")):
        return None

    def holds(day: date) -> bool:
        if years and day.year != int(years[0]):
            return False
        if not days:
            return day.month == month
        named = date(day.year, month, 1) + timedelta(int(days[0].rstrip("stndrh")) - 1)
        return abs((day - named).days) <= _SLACK_DAYS

    return Period(frozenset([words[place], *years, *days]), holds)


def _between(phrase: str, first: date, last: date) -> Period:
    return Period(frozenset(phrase.split()), lambda day: first <= day <= last)
