"""When things happened, in a few cells."""

from collections import Counter
from collections.abc import Sequence

from dejatui.text.labels import day_label

_BARS = "▁▂▃▄▅▆▇█"
_CELLS = 10


def sparkline(times: Sequence[int]) -> str:
    """Between the first day and the last. The lowest bar is for none at all."""
    first, last = min(times), max(times)
    if day_label(first) == day_label(last):
        return ""
    counts = Counter((time - first) * _CELLS // (last - first + 1) for time in times)
    most = max(counts.values())
    bars = "".join(_BARS[-(-counts[cell] * (len(_BARS) - 1) // most)] for cell in range(_CELLS))
    return f"{day_label(first)} {bars} {day_label(last)}"
