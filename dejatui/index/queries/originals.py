"""Going back to the agents' own files, for what the archive does not hold. Nothing here is stored."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dejatui.index.clean import Cleaner
from dejatui.index.library import Library
from dejatui.index.locators import locator_of, private_name, source_at
from dejatui.index.queries.kin import listed
from dejatui.index.rules import fingerprint
from dejatui.index.updates.survey import files_of
from dejatui.index.visibility import sessions_with_keys
from dejatui.index.writing.prepare import prepare
from dejatui.index.writing.reading import Unreadable, batches_of, members_in
from dejatui.index.writing.tally import Tally
from dejatui.sources.registry import readers
from dejatui.sources.scan import scan
from dejatui.sources.stamps import Source


class Glimpse(NamedTuple):
    """Of a session that is not stored. It has been redacted."""

    title: str
    cwd: str | None
    messages: int


class Keeping(NamedTuple):
    """What the archive knows of a session that its transcript does not say."""

    is_renamed: bool
    copies: list[str]
    """The folders and hosts that it was synced with."""


def sources_of(library: Library, sessions: Iterable[int]) -> dict[int, Source]:
    """As last read. None is given that is gone or that failed, and so could not give its session back."""
    rows = library.db.execute(
        f"SELECT session, locator, stamp FROM sources WHERE session IN {listed(sessions)} AND error IS NULL"
    )
    known, found = readers(), {}
    for session, locator, stamp in rows:
        source = source_at(locator)
        if source.harness in known and os.access(source.path, os.R_OK):
            found[session] = source._replace(stamp=stamp)
    return found


def keepings(library: Library, sessions: Iterable[int]) -> dict[int, Keeping]:
    """Of those that were renamed or synced."""
    rows = library.db.execute(
        "SELECT number, own_title NOT NULL, place FROM sessions LEFT JOIN copies USING (id) "
        f"WHERE number IN {listed(sessions)} AND (own_title NOT NULL OR place NOT NULL)"
    )
    found: dict[int, Keeping] = {}
    for number, is_renamed, place in rows:
        found.setdefault(number, Keeping(is_renamed, [])).copies.extend(filter(None, [place]))
    return found


def is_as_stored(library: Library, source: Source) -> bool:
    """Whether reading one of `sources_of` again is sure to give what it gave before."""
    if source.member is not None or library.policy.wanted != library.policy.stored:
        return False
    return scan(readers()[source.harness], [source.path], []) == {source.path: source.stamp}


def secrets_in(library: Library, source: Source, wanted: Collection[str]) -> dict[str, str] | None:
    """Those values that the agent's file holds now, by fingerprint. None when it cannot be read."""
    policy, found = library.policy, {}
    cleaner = Cleaner(policy.masking._replace(enabled=True))
    try:
        for batch in batches_of(source):
            for _, _, secret in cleaner.messages(batch.messages)[1]:
                if (own := fingerprint(secret.value, policy.key)) in wanted:
                    found[own] = secret.value
            if len(found) == len(wanted):
                break
    except Unreadable:
        return None
    return found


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
        yield from ((key, source) for source in sources_of(library, sessions_with_keys(db, [key])).values())
    withheld = {name: key for name, key in db.execute("SELECT name, key FROM withheld") if key in keys}
    for harness in {key.partition(":")[0] for key in withheld.values()} & readers().keys():
        for file in files_of(db, readers()[harness], library.settings, []):
            with suppress(Unreadable):
                for source in members_in(file) or [file]:
                    if (name := private_name(locator_of(source))) in withheld:
                        yield withheld[name], source
