"""Times for a transcript that records only when it began and when it was last saved."""

from collections.abc import Sequence


def spread_times(is_prompt: Sequence[bool], started: int | None, saved: int | None) -> list[int | None]:
    """One for each record: the last exchange gets the save, and all before it the start."""
    last = max((place for place, prompt in enumerate(is_prompt) if prompt), default=0)
    return [
        saved or started if place >= max(last, 1) else started or saved for place in range(len(is_prompt))
    ]
