"""From a source to rows that are ready to store. Needs no database, so it can run in any process."""

from collections.abc import Iterator
from typing import NamedTuple

from dejatui.index import blocks
from dejatui.index.clean import Cleaner
from dejatui.index.rules import fingerprint
from dejatui.index.schema import COMMAND_CAP
from dejatui.index.writing.neighbours import Cleaned, cleaned_batches
from dejatui.index.writing.reading import contained
from dejatui.index.writing.tally import Tally, tally_of
from dejatui.sources.base import Batch, Facts
from dejatui.sources.stamps import Source

# Plain tuples, which cross between processes several times faster than named ones.
Command = tuple[int, str, int | None, bool]
"""A call's position, its text, its time, and whether it was replayed."""
Touch = tuple[list[tuple[str, str, int, int, str | None]], int | None, bool]
"""A call's file events, its time, and whether it was replayed."""
Outcome = tuple[int | None, bool | None, int | None]
"""The position of a call's last result, whether it succeeded, and its exit code."""
Masked = tuple[int, int | None, str, str, int | None]
"""A message's position, a marker's start, kind and fingerprint, and the time."""

NO_OUTCOME: Outcome = (None, None, None)


class Prepared(NamedTuple):
    facts: Facts
    first: int
    """The position of its first message. Stored messages from there on were taken back."""
    blocks: list[tuple[int, bytes]]
    tally: Tally
    commands: list[Command]
    touches: dict[int, Touch]
    outcomes: dict[int, Outcome]
    masked: list[Masked]
    cursor: bytes
    offset: int
    skipped: int


def prepare(
    source: Source, cleaner: Cleaner, fingerprint_key: bytes, cursor: bytes | None = None, first: int = 0
) -> Iterator[Prepared]:
    """Raises `Unreadable`, or with a cursor, `StartOver`."""
    for cleaned in cleaned_batches(source, cleaner, cursor):
        if cleaned.batch.withdraw_from is not None:
            first = cleaned.batch.withdraw_from
        with contained(source):
            prepared = _rows_of(cleaned, first, cleaner, fingerprint_key)
        yield prepared
        first += len(cleaned.batch.messages)


def prepare_batch(batch: Batch, first: int, cleaner: Cleaner, key: bytes) -> Prepared:
    """For messages that come from no source of ours, and so leave no cursor."""
    messages, secrets = cleaner.messages(batch.messages)
    return _rows_of(Cleaned(batch._replace(messages=messages), secrets, b""), first, cleaner, key)


def _rows_of(cleaned: Cleaned, first: int, cleaner: Cleaner, key: bytes) -> Prepared:
    batch, secrets, bookmark = cleaned
    messages = batch.messages
    masked = [
        (first + place, start, secret.kind, fingerprint(secret.value, key), messages[place].time)
        for place, start, secret in secrets
    ]
    commands: list[Command] = []
    touches: dict[int, Touch] = {}
    outcomes: dict[int, Outcome] = {}
    for position, (role, text, time, replayed, _, _, files, call, ok, code, _) in enumerate(messages, first):
        if role == "command":
            commands.append((position, text[:COMMAND_CAP], time, replayed))
        if call is not None:
            _, last_ok, last_code = outcomes.get(call, NO_OUTCOME)
            outcomes[call] = position, last_ok if ok is None else ok, last_code if code is None else code
        if files:
            # A result's account of the files replaces its call's.
            touches[position if call is None else call] = [event[:] for event in files], time, replayed
    return Prepared(
        cleaner.facts(batch.facts),
        first,
        list(blocks.pack(messages, first)),
        tally_of(messages),
        commands,
        touches,
        outcomes,
        masked,
        bookmark,
        batch.cursor.offset,
        batch.cursor.skipped,
    )
