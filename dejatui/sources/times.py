"""The one parser for recorded times."""

import time
from datetime import UTC, datetime

EARLIEST = 946_684_800_000
"""The year 2000. Anything older is a placeholder or a clock that was never set."""
CLOCK_SKEW = 24 * 3600 * 1000

_from_iso = datetime.fromisoformat
_loaded_at = time.time() * 1000


def parse_time(value: object) -> int | None:
    """Milliseconds since the epoch, from ISO 8601 or a count of seconds or any finer unit.

    A time with no zone is taken as UTC. One that cannot be right gives None.
    """
    if type(value) is str:
        try:
            moment = _from_iso(value)
        except ValueError:
            return _from_digits(value)
        milliseconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
    elif (type(value) is int or type(value) is float) and 0 < value < 1e20:
        milliseconds = value * 1000
        while milliseconds >= EARLIEST * 100:
            milliseconds /= 1000
    else:
        return None
    if milliseconds >= EARLIEST and (
        milliseconds < _loaded_at or milliseconds < time.time() * 1000 + CLOCK_SKEW
    ):
        return int(milliseconds + 0.5)
    return None


def _from_digits(value: str) -> int | None:
    try:
        return parse_time(float(value))
    except ValueError:
        return None
