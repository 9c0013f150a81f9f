"""The commands that sessions ran, and the edits between them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries.kin import listed
from dejatui.index.reading_commands import MORE_THAN_READING
from dejatui.index.schema import COMMAND_CAP
from dejatui.index.scope import Condition, Scope
from dejatui.model import WITHDRAWN

EVERYONE = Scope((Condition("session", 0, negated=True),))
"""A scope that names a session takes in subagents, and no session has the number 0."""
_MANY = 200
_COLUMNS = "session, message, text, coalesce(time, updated), commands.replayed, result, ok"


def of_project(name: str | None) -> Scope:
    """All projects when none is named."""
    return Scope((Condition("project", name),) if name else ())


class Run(NamedTuple):
    session: int
    message: int
    text: str
    time: int
    replayed: bool
    result: int | None
    ok: bool | None


class Runs:
    """One question's reads, on the thread that made it. Hidden sessions have no rows here."""

    def __init__(self, library: Library) -> None:
        self._db, self.view = library.db, library.view()
        self._catalog = self.view.catalog
        self._commands = f"sessions CROSS JOIN commands ON number = session WHERE {self._catalog.visible}"
        self._origins: dict[int, object] = {}

    def sessions(self, scope: Scope) -> list[int]:
        """With their subagents."""
        return self._catalog.numbers(EVERYONE.narrowed(*scope.conditions))

    def others(self, sessions: Collection[int]) -> list[int]:
        """Hidden ones too."""
        return list({number for [number] in self._db.execute("SELECT number FROM sessions")} - set(sessions))

    def newest_first(self, sessions: Collection[int]) -> list[int]:
        # Reading the whole index on time is quicker than looking up many rows.
        among = f"number IN {listed(sessions)}" if len(sessions) < _MANY else "1"
        rows = self._db.execute(
            f"SELECT number FROM sessions WHERE {self._catalog.visible} AND {among} "
            "ORDER BY updated DESC, number"
        )
        return [number for [number] in rows if number in sessions]

    def latest_outside(self, sessions: Collection[int], most: int) -> list[int]:
        rows = self._db.execute(
            f"SELECT number FROM sessions WHERE {self._catalog.visible} "
            f"AND number NOT IN {listed(sessions)} ORDER BY updated DESC LIMIT ?",
            (most,),
        )
        return [number for [number] in rows]

    def text_at(self, session: int, position: int | None) -> str:
        """Empty where there is no such message."""
        part = None if position is None else self.view.parts(session).get(position)
        return blocks.text_of(part) if part else ""

    def origin(self, fork: int) -> object:
        """What forks of one missing session share. None if it is stored, and so speaks for itself."""
        if fork not in self._origins:
            session = self._catalog.get(fork)
            kin = "SELECT coalesce(lineage, parent_id, number) FROM sessions WHERE number = ?"
            is_orphan = session and not self._catalog.parent(session)
            self._origins[fork] = self._db.execute(kin, (fork,)).fetchone() if is_orphan else None
        return self._origins[fork]

    def between(
        self, session: int, start: int, stop: int = WITHDRAWN, holding: str = "", *, backwards: bool = False
    ) -> Iterator[Run]:
        """In order, and read only as far as they are asked for."""
        rows = self._db.execute(
            f"SELECT {_COLUMNS} FROM {self._commands} AND number = ? AND message >= ? AND message < ? "
            f"AND instr(text, ?) ORDER BY message {'DESC' * backwards}",
            (session, start, stop, "" if self.view.veil else holding),
        )
        return map(self._run, rows)

    def answered_at(self, session: int, position: int) -> Run | None:
        """The command that this message is output of."""
        rows = self._db.execute(
            f"SELECT {_COLUMNS} FROM {self._commands} AND number = ?1 AND message < ?2 "
            "AND message >= ?2 - 500 AND result >= ?2 ORDER BY result LIMIT 1",
            (session, position),
        )
        run = next(map(self._run, rows), None)
        if run is None or run.result == position:
            return run
        # A long command's output comes in parts, and only the last is on record here.
        message = self.view.transcript(session).get(position)
        call = message.answers if message else None
        return None if call is None else next(self.between(session, call, call + 1), None)

    def successes(
        self, sessions: Collection[int], parts: Sequence[str], *, with_readers: bool = True
    ) -> Iterator[tuple[Run, int]]:
        """The last run of each command line that holds all the parts, and how often it succeeded.

        Replayed runs come one by one. Parts are letters and digits, and those outside ASCII are not tested.
        Without `with_readers`, lines that only run one of `READERS` are left out.
        """
        likes = [f"%{part}%" for part in parts if part.isascii()]
        wanted = f"{self._catalog.visible} AND number IN {listed(sessions)}"
        # For most of the sessions, one pass over the table is quicker than a seek for each.
        no = "NOT" * (len(sessions) * 2 > self._db.execute("SELECT count(*) FROM sessions").fetchone()[0])
        rows = self._db.execute(
            "SELECT session, message, text, "
            "max(coalesce(time, (SELECT updated FROM sessions WHERE number = session))), "
            f"replayed, result, 1, count(*) FROM commands WHERE {'text LIKE ? AND ' * len(likes)} ok "
            f"AND {'1' if with_readers else MORE_THAN_READING} "
            f"AND session {no} IN (SELECT number FROM sessions WHERE {no} ({wanted})) "
            "GROUP BY text, iif(replayed, session << 32 | message, 0)",
            likes,
        )
        return ((self._run(row[:-1]), row[-1]) for row in rows)

    def edits(self, session: int, start: int, stop: int) -> list[tuple[int, str]]:
        """Positions and paths, leaving out the edits that failed."""
        rows = self._db.execute(
            "SELECT message, files.path FROM sessions CROSS JOIN file_events ON sessions.number = session "
            f"JOIN files ON files.number = coalesce(moved_to, file) WHERE {self._catalog.visible} "
            "AND sessions.number = ? AND message >= ? AND message < ? AND action != 'read' AND ok IS NOT 0 "
            "ORDER BY message, ordinal",
            (session, start, stop),
        )
        veil = self.view.veil
        return [(position, veil.label(path) if veil else path) for position, path in rows]

    def _run(self, row: Sequence[object]) -> Run:
        run = Run._make(row)
        if len(run.text) >= COMMAND_CAP:
            return run._replace(text=self.text_at(run.session, run.message))
        return run._replace(text=self.view.veil.text(run.text)) if self.view.veil else run
