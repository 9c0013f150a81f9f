"""On which local days a transcript's messages were written."""

from collections import Counter
from datetime import date

from dejatui.index.library import Library
from dejatui.index.queries.counts import Clock
from dejatui.model import Session


def day_of(time: int) -> date:
    return date.fromtimestamp(time // 1000)


def messages_by_day(library: Library, transcript: Session, first: int) -> dict[date, int]:
    """From position `first` on. A message with no time goes with one before it.

    Messages are in order of time, so what lies between two of one day is of that day, and is not read.
    """
    started, updated = transcript.started, transcript.updated
    began, ended = day_of(started), day_of(updated)
    if began == ended or first == transcript.messages:
        return {ended: transcript.messages - first}
    clock, days = Clock(library, transcript.number), Counter[date]()
    stretches = [(first, transcript.messages, began, ended)]
    while stretches:
        start, stop, before, after = stretches.pop()
        if start < stop and before == after:
            days[before] += stop - start
        elif start < stop:
            position, times = clock.near_middle(start, stop)
            read = [before]
            for time in times:
                read.append(read[-1] if time is None else day_of(min(max(time, started), updated)))
            days.update(read[1:])
            stretches += [(start, position, before, read[1]), (position + len(times), stop, read[-1], after)]
    return days
