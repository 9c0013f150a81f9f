"""Deciding which stored session a source is: the same as before, one that moved or was imported, or new."""

import sqlite3
from itertools import starmap, zip_longest
from operator import eq

from dejatui.index import archive, blocks
from dejatui.index.exchange.twins import Likeness, holds_imports, opening_of, twins_of
from dejatui.index.ids import id_for
from dejatui.index.locators import locator_of
from dejatui.index.tombstones import session_key
from dejatui.index.transcript import parts
from dejatui.index.writing.prepare import Prepared
from dejatui.index.writing.store import GAP, delete_rows, record_change
from dejatui.model import WITHDRAWN
from dejatui.sources.stamps import Source

_NEVER_SENT = "NOT IN (SELECT session FROM editions)"
"""A session that other machines may hold has to stay, or the next import would bring it back."""
_IS_MERE_START = f"junk AND NOT (replies OR withdrawn OR pinned OR titled_at) AND number {_NEVER_SENT}"


class Shadowed(Exception):
    """The agent keeps this session in a newer format too, and that copy is the one stored."""

    def __init__(self, session: int) -> None:
        self.session = session


class Identities:
    def __init__(self, db: sqlite3.Connection, gone: set[bytes]) -> None:
        self._db, self._gone = db, gone
        self.changed_format = False
        """The last session given was stored from an older format, whose messages differ in form alone."""

    def session_for(self, source: Source, batch: Prepared) -> int | None:
        """None until the source has a message. Raises `Shadowed`."""
        self.changed_format = False
        held = self._db.execute(
            f"SELECT number, session_id, {_IS_MERE_START} FROM sources JOIN sessions ON number = session "
            "WHERE locator = ?",
            (locator_of(source),),
        ).fetchone()
        if held and (held[1] == batch.facts.session_id or not batch.blocks):
            return int(held[0])
        if not batch.blocks:
            return self._taken_over(source, batch)
        if held and held[2] and source.member is not None:
            # An id that is made from the first prompt changes when that arrives.
            delete_rows(self._db, held[0])
        elif held:
            self._db.execute("UPDATE sessions SET archived = 1 WHERE number = ?", (held[0],))
        return (
            self._taken_over(source, batch)
            or self._imported_twin(source, batch)
            or new_session(self._db, source.harness, batch.facts.session_id, locator_of(source))
        )

    def pass_to_copy(self, lost: int) -> bool:
        """A move by copying and then deleting leaves a twin that holds all of the session that lost its file.

        If there is one, it becomes that session, with its id, its pin and the name that the user gave it.
        """
        db = self._db
        twins = db.execute(
            "SELECT lost.id, lost.pinned, lost.pinned_at, lost.own_title, lost.titled_at, "
            "lost.messages, twin.number, locator "
            "FROM sessions AS lost JOIN sessions AS twin USING (harness, session_id) "
            "JOIN sources ON session = twin.number "
            f"WHERE lost.number = ? AND NOT lost.withdrawn AND twin.number {_NEVER_SENT}",
            (lost,),
        )
        for *marks, count, twin, locator in twins.fetchall():
            pairs = zip_longest(*(parts(db, session).between(0, count) for session in (lost, twin)))
            if twin != lost and locator not in self._gone and all(starmap(eq, pairs)):
                db.execute("UPDATE editions SET session = ? WHERE session = ?", (twin, lost))
                db.execute("UPDATE sources SET shadowed_by = ? WHERE shadowed_by = ?", (twin, lost))
                delete_rows(db, lost)
                db.execute(
                    "UPDATE sessions SET id = ?, pinned = max(pinned, ?), pinned_at = max(pinned_at, ?), "
                    "own_title = coalesce(?, own_title), titled_at = max(titled_at, ?) WHERE number = ?",
                    (*marks, twin),
                )
                record_change(db, twin, 2 * WITHDRAWN, retitled=True)
                return True
        return False

    def _taken_over(self, source: Source, batch: Prepared) -> int | None:
        """One of the same id that is in an older format, has just lost its file, or began the same."""
        rows = self._db.execute(
            "SELECT number, generation, locator, path FROM sessions LEFT JOIN sources ON session = number "
            "WHERE session_id = ? AND harness = ? AND machine IS NULL",
            (batch.facts.session_id, source.harness),
        )
        start = [blocks.parts_of(block)[0] for _, block in batch.blocks[:1]]
        candidates = []
        for session, generation, locator, path in rows.fetchall():
            if generation > batch.facts.generation:
                raise Shadowed(session)
            older = bool(start) and generation < batch.facts.generation
            if older or locator is None or locator in self._gone:
                first = parts(self._db, session).get(0)
                same_start = start == [first]
                lost_start = bool(start and first and blocks.text_of(first) == GAP.text)
                if older or same_start or lost_start or locator:
                    candidates.append((older, same_start, path == source.path, session))
        if not candidates:
            return None
        self.changed_format, _, _, session = max(candidates)
        self._db.execute("UPDATE sources SET session = NULL, shadowed_by = ?1 WHERE session = ?1", (session,))
        self._db.execute(
            "DELETE FROM cursors WHERE locator IN (SELECT locator FROM sources WHERE shadowed_by = ?)",
            (session,),
        )
        return int(session)

    def _imported_twin(self, source: Source, batch: Prepared) -> int | None:
        """It becomes our own, and keeps its id, its pin and the name that the user gave it."""
        facts, db = batch.facts, self._db
        if not holds_imports(db):
            return None
        opening = opening_of(blocks.parts_of(batch.blocks[0][1])[0])
        likeness = Likeness(source.harness, facts.session_id, facts.deja_id, batch.tally.started, (opening,))
        twin = next((one for one in twins_of(db, likeness) if one.imported), None)
        if twin is None:
            return None
        self.changed_format = twin.by_deja
        db.execute("DELETE FROM editions WHERE session = ?", (twin.session,))
        db.execute(
            "UPDATE sessions SET session_id = ?, machine = NULL, origin_project = NULL, remote = NULL, "
            "cwd = NULL, project_path = '' WHERE number = ?",
            (facts.session_id, twin.session),
        )
        return twin.session


def new_session(
    db: sqlite3.Connection, harness: str, session_id: str, salt: bytes, preferred_id: str | None = None
) -> int:
    """A twin, whose key is taken, adds the salt to the seed of its id."""
    seed = session_key(harness, session_id).encode()
    our_id = preferred_id or id_for(seed)
    while True:
        row = db.execute(
            "INSERT OR IGNORE INTO sessions (id, harness, session_id, pinned, pinned_at) "
            "VALUES (?1, ?2, ?3, ?4, ?4)",
            (our_id, harness, session_id, archive.get_meta(db, f"pinned:{our_id}", 0)),
        )
        if row.rowcount and row.lastrowid:
            db.execute("DELETE FROM meta WHERE key = ?", (f"pinned:{our_id}",))
            return row.lastrowid
        seed += salt
        our_id = id_for(seed)
