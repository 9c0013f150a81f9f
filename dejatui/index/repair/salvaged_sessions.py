"""Storing the sessions of a damaged archive again, by the path that imports take."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import zstandard

from dejatui.index import archive, blocks
from dejatui.index.clean import Cleaner
from dejatui.index.exchange.counterparts import Counterparts, imported_label
from dejatui.index.exchange.editions import UNFIT, Carried, Head, Marker
from dejatui.index.exchange.intake import Arrival, prepare_arrival, with_files_here
from dejatui.index.ids import id_for
from dejatui.index.repair.remains import Remains, Row
from dejatui.index.rules import Policy
from dejatui.index.tombstones import session_key
from dejatui.index.transcript import transcript
from dejatui.index.visibility import Gate
from dejatui.index.writing.store import GAP, SessionWriter
from dejatui.model import WITHDRAWN, Message, Tokens
from dejatui.settings import Settings
from dejatui.sources.stamps import Source

_NO_AGENT = "custom"
_TALLIED = ("messages", "replayed", "replies", "withdrawn", "characters", "dated", "opening", "opening_rank")
_LATEST = 253_402_300_800_000
"""The year 10000, which no date can show."""


class SessionSalvage:
    """Works inside the caller's transaction."""

    def __init__(self, db: sqlite3.Connection, remains: Remains, settings: Settings, gate: Gate) -> None:
        self._db, self._remains, self._gate = db, remains, gate
        policy = Policy(db, settings)
        self._cleaner, self._key = Cleaner(policy.approved_masking), policy.key
        self._counterparts = Counterparts(db, settings)
        self._own: dict[tuple[str, int], list[Row]] = defaultdict(list)
        for table in ("blocks", "secrets", "tokens", "editions"):
            for row in remains.rows[table]:
                self._own[table, row["session"]].append(row)
        self.count = self.withheld = 0
        self.incomplete: list[int] = []
        self.nameless: list[int] = []

    def run(self) -> Iterator[float]:
        remains = self._remains
        rows = {row["number"]: row for row in remains.rows["sessions"]}
        numbers = {*rows, *remains.listed["sessions"], *(row["session"] for row in remains.rows["blocks"])}
        # Whole rows go first, so that a stray entry of an index cannot take the id of one.
        ordered = sorted(
            (one for one in numbers if 0 < one < 1 << 31), key=lambda one: (one not in rows, one)
        )
        for done, number in enumerate(ordered, 1):
            self._take(
                number, rows.get(number) or remains.fitting("sessions", remains.listed["sessions"][number])
            )
            yield done / len(ordered)

    def _take(self, number: int, row: Row) -> None:
        is_named = "session_id" in row and "harness" in row
        if not is_named and not any(self._blocks(number)):
            return
        if not (is_named or self._may_show(number)):
            self.withheld += 1
            return
        if not is_named:
            self.nameless.append(number)
            row = {"harness": _NO_AGENT} | row | {"session_id": f"salvaged-{number}"}
        row = {"id": id_for(session_key(row["harness"], row["session_id"]).encode())} | row
        described = {column: value for column, value in row.items() if column not in _TALLIED}
        if not insert_row(self._db, "sessions", described | {"number": number}):
            return
        self._store(number, row)
        self.count += 1

    def _store(self, number: int, row: Row) -> None:
        db = self._db
        tokens = {one["model"]: Tokens(*[*one.values()][2:]) for one in self._own["tokens", number]}
        facts = {name: value for name, value in row.items() if name in Head._fields}
        facts |= {"origin": "", "machine": "", "version": 0, "length": 0, "digest": "", "tokens": tokens}
        project, theirs = row.get("project_path", ""), row.get("origin_project")
        facts |= {"project": theirs or project, "title": row.get("given_title")}
        head = Head(**facts)
        arrival = Arrival(head, number, None, lambda: self._messages(number, row), 0, False)
        writer = SessionWriter(db, number, self._cleaner, from_start=True)
        for batch in prepare_arrival(arrival, self._cleaner, self._key):
            writer.add(with_files_here(batch, self._counterparts, head, project) if theirs else batch)
        source = Source(head.path, head.harness, 0, 0, head.updated if 0 < head.updated < _LATEST else 0)
        writer.finish(head.facts, project, source, source_changed=False)
        # A session of our own counts as having no transcript until the update finds one.
        mended: Row = {"archived": head.archived if row.get("machine") else True}
        if row.get("machine"):
            mended["project"] = imported_label(project)
        is_whole = number not in self.incomplete[-1:]
        if not is_whole:
            mended |= {"junk": False} | {
                name: row[name] for name in ("opening", "opening_rank") if row.get(name)
            }
        assignments = ", ".join(f"{column} = ?" for column in mended)
        db.execute(f"UPDATE sessions SET {assignments} WHERE number = ?", (*mended.values(), number))
        editions = self._own["editions", number]
        if (editions and not is_whole) or (row.get("machine") and not editions):
            # As the oldest of versions, it gives way to the next import that has it.
            known = editions[0] if editions else {"session": number, "origin": "", "name": row["id"]}
            editions = [known | {"version": 0, "length": 0, "digest": UNFIT, "description": ""}]
        for edition in editions:
            insert_row(db, "editions", edition | {"checked": 0})

    def _blocks(self, number: int) -> Iterator[tuple[int, list[Message]]]:
        for row in sorted(self._own["blocks", number], key=lambda row: row["first"]):
            with suppress(zstandard.ZstdError, ValueError, TypeError, MemoryError):
                if 0 <= row["first"] < 2 * WITHDRAWN:
                    yield row["first"], blocks.unpack(self._remains.block(row))

    def _messages(self, number: int, row: Row) -> Iterator[Carried]:
        """With one message for each run of those that are lost, so the later ones get new positions."""
        markers: dict[int, list[Marker]] = defaultdict(list)
        for secret in self._own["secrets", number]:
            markers[secret["message"]].append((secret["start"], secret["kind"], secret["fingerprint"]))
        moved: dict[int | None, int] = {}
        expected, stored = [0, WITHDRAWN], [0, WITHDRAWN]

        def gap(withdrawn: bool) -> Carried:
            if number not in self.incomplete[-1:]:
                self.incomplete.append(number)
            stored[withdrawn] += 1
            return GAP, withdrawn, []

        for first, messages in self._blocks(number):
            withdrawn = first >= WITHDRAWN
            if first > expected[withdrawn]:
                yield gap(withdrawn)
            for position, message in enumerate(messages, first):
                if position >= expected[withdrawn]:
                    moved[position] = stored[withdrawn]
                    yield message._replace(answers=moved.get(message.answers)), withdrawn, markers[position]
                    expected[withdrawn] = position + 1
                    stored[withdrawn] += 1
        if expected[False] < row.get("messages", 0) or not moved:
            yield gap(False)
        if expected[True] < WITHDRAWN + row.get("withdrawn", 0):
            yield gap(True)

    def _may_show(self, number: int) -> bool:
        """Whether a session whose name is lost is sure not to be one that the gate would hide."""
        gate = self._gate
        if gate.exclusions or gate.forgotten_by_deja:
            return False
        last = max(message.time or 0 for _, messages in self._blocks(number) for message in messages)
        if any(last and one.updated == last for one in gate.forgotten.values()):
            # It was forgotten and not yet purged, so the damaged file may not stay either.
            archive.request_purge(self._db)
        return not any(not one.updated or one.updated >= last for one in gate.forgotten.values())


def insert_row(db: sqlite3.Connection, table: str, row: Row) -> bool:
    """False when an earlier one has its key."""
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return bool(db.execute(sql, [*row.values()]).rowcount)


def is_duplicate(db: sqlite3.Connection, session: int) -> bool:
    """Whether one with a transcript holds all of its messages, as when it has been read again by name."""
    own = {message[:3] for _, message in transcript(db, session).between()} - {GAP[:3]}
    others = db.execute(
        "SELECT other.number FROM sessions other, sessions one WHERE one.number = ? AND NOT other.archived "
        "AND other.messages >= one.messages "
        "AND (NOT one.dated OR one.updated BETWEEN other.started AND other.updated)",
        (session,),
    )
    return any(
        own <= {message[:3] for _, message in transcript(db, other).between()}
        for [other] in others.fetchall()
    )
