"""Large numbers and dates, in few characters."""

from datetime import date


def compact(number: int) -> str:
    """`950`, `1.2K`, `12K`, `3.4M`, `1.0B`."""
    size = float(number)
    for unit in ("", "K", "M", "B"):
        if size < 999.5:
            return f"{size:.{1 if unit and size < 9.95 else 0}f}{unit}"
        size /= 1000
    return f"{size:,.1f}T"


def date_label(day: date) -> str:
    return f"{day:%b} {day.day} {day.year}"
