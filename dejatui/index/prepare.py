"""From a source to rows that are ready to store. Needs no database, so it can run in any process."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from dejatui.index import blocks
from dejatui.index.clean import MessageCleaner, clean_facts, clean_state
from dejatui.index.tally import Tally, tally_of
from dejatui.model import FileEvent, Message
from dejatui.sources.base import Batch, Cursor, Facts, Reader

COMMAND_CAP = 1000
"""The `commands` table is for listing. A script pasted into a command stays whole in its message."""


class Command(NamedTuple):
    message: int
    text: str
    time: int | None
    replayed: bool


class Touch(NamedTuple):
    """The files of one call."""

    message: int
    files: tuple[FileEvent, ...]
    time: int | None
    replayed: bool


class Outcome(NamedTuple):
    call: int
    result: int
    ok: bool | None
    exit_code: int | None


class Masked(NamedTuple):
    message: int
    start: int | None
    kind: str
    fingerprint: str


class Prepared(NamedTuple):
    facts: Facts
    first: int
    """The position of its first message. Stored messages from there on were taken back."""
    blocks: list[tuple[int, bytes]]
    tally: Tally
    commands: list[Command]
    touches: list[Touch]
    outcomes: list[Outcome]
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
    messages: list[Message] = []
    commands, touches, outcomes, masked = [], [], [], []
    for position, raw in enumerate(batch.messages, first):
        message, found = cleaner.clean(raw)
        messages.append(message)
        for start, secret in found:
            masked.append(Masked(position, start, secret.kind, _fingerprint(secret.value, key)))
        if message.role == "command":
            commands.append(Command(position, message.text[:COMMAND_CAP], message.time, message.replayed))
        call = position
        if message.answers is not None:
            call = message.answers
            outcomes.append(Outcome(call, position, message.ok, message.exit_code))
        if message.files:
            touches.append(Touch(call, message.files, message.time, message.replayed))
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
