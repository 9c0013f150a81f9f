"""Going back to the agents' own files, for what the archive does not hold. Nothing here is stored."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from dejatui.index.clean import Cleaner
from dejatui.index.library import Library
from dejatui.index.locators import locator_of, private_name, source_at
from dejatui.index.rules import fingerprint
from dejatui.index.updates.survey import files_of
from dejatui.index.visibility import sessions_with_keys
from dejatui.index.writing.prepare import prepare
from dejatui.index.writing.reading import Unreadable, batches_of, members_in
from dejatui.index.writing.tally import Tally
from dejatui.sources.registry import readers
from dejatui.sources.scan import Source


class Glimpse(NamedTuple):
    """Of a session that is not stored. It has been redacted."""

    title: str
    cwd: str | None
    messages: int


def source_of(library: Library, session: int) -> Source | None:
    """None if it could not give the session back: it is gone, or it failed when it was last read."""
    row = library.db.execute(
        "SELECT locator FROM sources WHERE session = ? AND error IS NULL", (session,)
    ).fetchone()
    source = source_at(row[0]) if row else None
    return source if source and source.harness in readers() and os.access(source.path, os.R_OK) else None


def secrets_in_source(library: Library, session: int) -> dict[str, str] | None:
    """The values that the agent's file holds now, by fingerprint. None when it cannot be read."""
    source, policy = source_of(library, session), library.policy
    if source is None:
        return None
    cleaner = Cleaner(policy.masking._replace(enabled=True))
    try:
        found = (
            secret for batch in batches_of(source) for _, _, secret in cleaner.messages(batch.messages)[1]
        )
        return {fingerprint(secret.value, policy.key): secret.value for secret in found}
    except Unreadable:
        return None


def glimpses(library: Library, keys: Collection[str]) -> dict[str, Glimpse]:
    """For those of the hidden sessions whose transcript can still be read."""
    cleaner, found = Cleaner(library.policy.masking._replace(enabled=True)), {}
    for key, source in _sources_of_hidden(library, keys):
        with suppress(Unreadable):
            tally = Tally()
            for batch in prepare(source, cleaner, library.policy.key):
                tally = tally.followed_by(batch.tally)
            if key.partition(":")[2] in (batch.facts.session_id, batch.facts.deja_id) and tally.messages:
                found[key] = Glimpse(batch.facts.title or tally.opening, batch.facts.cwd, tally.messages)
    return found


def withheld_keys(library: Library) -> set[str]:
    """Of sessions that the gate has kept out of the archive."""
    return {key for [key] in library.db.execute("SELECT key FROM withheld")}


def _sources_of_hidden(library: Library, keys: Collection[str]) -> Iterator[tuple[str, Source]]:
    db = library.db
    for key in keys:
        sources = (source_of(library, session) for session in sessions_with_keys(db, [key]))
        yield from ((key, source) for source in sources if source)
    withheld = {name: key for name, key in db.execute("SELECT name, key FROM withheld") if key in keys}
    for harness in {key.partition(":")[0] for key in withheld.values()} & readers().keys():
        for file in files_of(db, readers()[harness], library.settings, []):
            with suppress(Unreadable):
                for source in members_in(file) or [file]:
                    if (name := private_name(locator_of(source))) in withheld:
                        yield withheld[name], source
