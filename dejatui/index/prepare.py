"""From a source to rows that are ready to store. Needs no database, so it can run in any process."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from dejatui.index import blocks
from dejatui.index.clean import MessageCleaner, clean_facts, clean_state
from dejatui.index.tally import Tally, tally_of
from dejatui.sources.base import Batch, Cursor, Facts, Reader

COMMAND_CAP = 1000
"""The `commands` table is for listing. A script pasted into a command stays whole in its message."""


# Plain tuples, which cross between processes several times faster than named ones.
Command = tuple[int, str, int | None, bool]
"""A call's position, its text, its time, and whether it was replayed."""
Touch = tuple[list[tuple[str, str, int, int, str | None]], int | None, bool]
"""A call's file events, its time, and whether it was replayed."""
Outcome = tuple[int | None, bool | None, int | None]
"""The position of a call's last result, whether it succeeded, and its exit code."""
Masked = tuple[int, int | None, str, str]
"""A message's position, and a marker's start, kind and fingerprint."""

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
    reader: Reader, path: str, fingerprint_key: bytes, cursor: bytes | None = None, first: int = 0
) -> Iterator[Prepared]:
    cleaner = MessageCleaner()
    for batch in reader.read(path, Cursor(*orjson.loads(cursor)) if cursor else None):
        if batch.withdraw_from is not None:
            first = batch.withdraw_from
        yield _prepare_batch(batch, first, cleaner, fingerprint_key)
        first += len(batch.messages)


def _prepare_batch(batch: Batch, first: int, cleaner: MessageCleaner, key: bytes) -> Prepared:
    messages, secrets = cleaner.clean(batch.messages)
    masked = [
        (first + place, start, secret.kind, _fingerprint(secret.value, key))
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
    offset, checksum, skipped, state = batch.cursor
    return Prepared(
        clean_facts(batch.facts),
        first,
        list(blocks.pack(messages, first)),
        tally_of(messages),
        commands,
        touches,
        outcomes,
        masked,
        orjson.dumps([offset, checksum, skipped, clean_state(state)]),
        offset,
        skipped,
    )


def _fingerprint(value: str, key: bytes) -> str:
    from hashlib import blake2b

    return blake2b(value.encode(), key=key, digest_size=8).hexdigest()
