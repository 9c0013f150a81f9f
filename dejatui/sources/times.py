"""The one parser for recorded times."""

import time
from datetime import UTC, datetime

EARLIEST = 946_684_800_000
"""The year 2000. Anything older is a placeholder or a clock that was never set."""
DAY = 24 * 3600 * 1000
CLOCK_SKEW = DAY

_from_iso = datetime.fromisoformat
_EPOCH = datetime.fromtimestamp(0, UTC)
_loaded_at = int(time.time() * 1000)


def parse_time(value: object) -> int | None:
    """Milliseconds since the epoch, from ISO 8601 or a count of seconds or any finer unit.

    A time with no zone is taken as UTC. One that cannot be right gives None.
    """
    if type(value) is str:
        try:
            moment = _from_iso(value)
        except ValueError:
            return _from_digits(value)
        try:
            since = moment - _EPOCH
        except TypeError:
            since = moment.replace(tzinfo=UTC) - _EPOCH
        milliseconds = since.days * DAY + since.seconds * 1000 + since.microseconds // 1000
    elif (type(value) is int or type(value) is float) and 0 < value < 1e20:
        scaled = value * 1000
        while scaled >= EARLIEST * 100:
            scaled /= 1000
        milliseconds = round(scaled)
    else:
        return None
    if EARLIEST <= milliseconds < _loaded_at or EARLIEST <= milliseconds < time.time() * 1000 + CLOCK_SKEW:
        return milliseconds
    return None


def parse_local_time(value: object) -> int | None:
    """For the agents that write the wall clock, with no zone."""
    try:
        return parse_time(_from_iso(value).timestamp() if type(value) is str else value)
    except (ValueError, OverflowError):
        return parse_time(value)


def _from_digits(value: str) -> int | None:
    try:
        return parse_time(float(value))
    except ValueError:
        return None
