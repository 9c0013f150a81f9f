"""The date that begins an entry, however it is spelt."""

import re
from datetime import datetime
from functools import cache
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_SPELLINGS = (
    r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|20\d{6}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}[-/.]\d{1,2}[-/.]\d\d(?=\W{0,2}:)"
    rf"|{_DAY}[- ]{_NAME},?[- ]\d\d(?:\d\d)?|{_NAME} {_DAY},? \d{{4}}"
)
_CLOCK = r"(?:(?:T|,? )\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?(?:Z| UTC|[+-]\d\d:?\d\d)?)?"
_BOX = r"(?:\[[ x]\] )?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"


class Dated(NamedTuple):
    time: int
    """Local noon, or 0 when it is not known."""
    length: int
    """Of the date with its decoration and separator."""
    fault: str = ""


def leading_date(text: str) -> Dated:
    found = re.match(r"(\d{4}-\d\d-\d\d): ", text) or _any_spelling().match(text)
    if not found:
        return Dated(0, 0, "the entry has no date. Write it as `- YYYY-MM-DD: text`")
    time, fault = _read(found[1])
    return Dated(time, found.end(), fault)


@cache
def _any_spelling() -> re.Pattern[str]:
    """Compiled only for a file that needs it."""
    separator = r"(?:\s*[:：][*_]{0,2}|\s+[-–—|]+(?=\s)|[–—,]|(?=\s))\s*"
    return re.compile(rf"(?i){_BOX}[*_`\[(]{{0,3}}{_WEEKDAY}({_SPELLINGS}){_CLOCK}[*_`\])]{{0,3}}{separator}")


@cache
def _read(spelt: str) -> tuple[int, str]:
    digits = [spelt[:4], spelt[4:6], spelt[6:]] if spelt.isdigit() else re.findall(r"\d+", spelt)
    numbers = list(map(int, digits))
    if len(numbers) == 2:
        day, year = numbers
        month = next(place for place, name in enumerate(_MONTHS, 1) if name in spelt.casefold())
    elif len(digits[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if "." not in spelt and day != month and max(day, month) <= 12:
            return 0, f"{spelt} could be day first or month first. Write it as YYYY-MM-DD"
        day, month = (month, day) if month > 12 else (day, month)
    try:
        time = int(datetime(year + 2000 * (year < 100), month, day, 12).timestamp() * 1000)
    except (ValueError, OverflowError):
        time = 0
    return (time, "") if time > 0 else (0, f"{spelt} is not a date")
