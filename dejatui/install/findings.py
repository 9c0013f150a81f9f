"""What `doctor` reports, of wiring and of stores alike."""

from typing import NamedTuple


class Finding(NamedTuple):
    problem: str
    remedy: str
