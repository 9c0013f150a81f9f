"""Counts of notes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dejatui.index.notes.note import ORIGINS, OUTCOMES, STATES, TYPES, Note


class Tally(NamedTuple):
    total: int
    personal: int
    team: int
    states: dict[str, int]
    types: dict[str, int]
    origins: dict[str, int]
    applied: dict[str, int]
    """By outcome."""
    with_triggers: int
    confidence: float | None
    """The mean, of live notes."""


def tally_of(notes: Sequence[Note]) -> Tally:
    def counts(names: Sequence[str], values: list[str]) -> dict[str, int]:
        counted = Counter(values)
        return {name: counted[name] for name in names}

    team, live = sum(note.shared for note in notes), [note.confidence for note in notes if note.is_live]
    return Tally(
        len(notes),
        len(notes) - team,
        team,
        counts(STATES, [note.state for note in notes]),
        counts(TYPES, [note.type for note in notes]),
        counts(ORIGINS, [note.origin for note in notes]),
        counts(OUTCOMES, [use.kind for note in notes for use in note.uses]),
        sum(bool(note.triggers) for note in notes),
        round(sum(live) / len(live), 2) if live else None,
    )
