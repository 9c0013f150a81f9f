"""Notes in SQL. The archive, the notes waiting for it, and copies of outside files all have these tables."""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize
from zlib import crc32

from dejatui.index.note_schema import NOTE_COPY_TABLES
from dejatui.index.notes.note import ID_DIGITS, TYPES, Note, Use
from dejatui.text.fold import fold

_COLUMNS = ", ".join(("number", *Note._fields[1:]))
_INSERT = (
    f"INSERT OR REPLACE INTO notes ({_COLUMNS}, fades, gist, revision) "
    f"VALUES ({', '.join('?' * (len(Note._fields) + 3))})"
)


def number_of(note_id: str) -> int:
    return int(note_id, 16)


def id_of(number: int) -> str:
    return f"{number:0{ID_DIGITS}x}"


def squeezed(text: str) -> str:
    """The form in which triggers and commands are compared."""
    return " ".join(fold(text).split())


def gist_of(text: str) -> str:
    """The same for two spellings of one fact."""
    return " ".join(normalize("NFKC", text).casefold().split()).rstrip(".!。 ")


def gist_number(text: str) -> int:
    return crc32(gist_of(text).encode())


def in_memory(notes: Iterable[Note]) -> "NoteTable":
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript(f"{NOTE_COPY_TABLES} BEGIN")
    table = NoteTable(db)
    table.add(list(notes))
    db.execute("COMMIT")
    return table


class NoteTable:
    """It knows nothing of the gate. `projects` are values of `Note.project`, and None means any."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @property
    def revision(self) -> int:
        """Rises with each change, and is 0 with no notes."""
        return int(self.db.execute("SELECT max(revision) FROM notes").fetchone()[0] or 0)

    def get(self, note_id: str) -> Note | None:
        return next(self._notes("number = ?", [number_of(note_id)]), None)

    def starting_with(self, prefix: str) -> Iterator[Note]:
        ends = [number_of(prefix.ljust(ID_DIGITS, digit)) for digit in "0f"]
        return self._notes("number BETWEEN ? AND ?", ends)

    def of_projects(self, projects: Sequence[str] | None) -> Iterator[Note]:
        return self._notes(_in_projects(projects), projects or ())

    def projects(self) -> list[str]:
        """One seek in the index for each, where DISTINCT would pass over every note."""
        rows = self.db.execute(
            "WITH RECURSIVE held(name) AS (SELECT min(project) FROM notes UNION ALL "
            "SELECT (SELECT min(project) FROM notes WHERE project > name) FROM held WHERE name NOT NULL) "
            "SELECT name FROM held WHERE name NOT NULL"
        )
        return [name for [name] in rows]

    def newest(self, projects: Sequence[str] | None) -> Iterator[Note]:
        """Only the numbers are sorted, and a note is read when it is reached."""
        order = f"{_in_projects(projects, '+')} ORDER BY created DESC, number"
        return filter(
            None, (self.get(id_of(number)) for [number] in self._select("number", order, projects or ()))
        )

    def changed_since(self, revision: int) -> Iterator[Note]:
        return self._notes("revision > ?", [revision])

    def saying(self, text: str) -> list[Note]:
        alike = self._notes("gist = ?", [gist_number(text)])
        return [note for note in alike if gist_of(note.text) == gist_of(text)]

    def strongest(self, projects: Sequence[str]) -> list[Iterator[Note]]:
        """Live notes, in a run for each project and type that begins with those furthest from fading."""
        where = "project = ? AND type = ? AND fades NOT NULL ORDER BY fades DESC"
        held = [one for one in projects if self._select("1", "project = ?", [one]).fetchone()]
        return [self._notes(where, [project, kind]) for project in held for kind in TYPES]

    def with_triggers_in(self, command: str, projects: Sequence[str] | None) -> Iterator[Note]:
        """`command` is squeezed. A trigger is filed under its longest word, so that few need be tried."""
        words = ",".join(f"'{word}'" for word in {"", *_words(command)})
        held = f"SELECT note FROM note_triggers WHERE word IN ({words}) AND instr(?, phrase)"
        # The plus keeps SQLite from starting with all of the project's notes.
        return self._notes(
            f"number IN ({held}) AND {_in_projects(projects, '+')}", [command, *(projects or ())]
        )

    def mentioning(
        self, parts: Sequence[str], projects: Sequence[str] | None, since: int, limit: int
    ) -> Iterator[Note]:
        """Of those changed since a revision, the ones that hold the most of these folded parts of words."""
        score = " + ".join(["(instr(lower(text), ?) > 0)"] * len(parts))
        unusual = "length(text) != length(CAST(text AS BLOB))"
        live = f"revision > ? AND fades NOT NULL AND {_in_projects(projects, '+')}"
        where = f"{live} AND ({score} OR {unusual}) ORDER BY {score} DESC LIMIT ?"
        return self._notes(where, [since, *(projects or ()), *parts, *parts, limit])

    def shared_ids(self, project: str, limit: int) -> list[str]:
        """Of the team's notes that were used here, the latest."""
        types = ",".join(map(repr, TYPES))
        where = (
            f"project = ? AND type IN ({types}) AND fades IS NULL AND shared ORDER BY weighed DESC LIMIT ?"
        )
        return [id_of(number) for [number] in self._select("number", where, [project, limit])]

    def deleted(self) -> dict[str, int]:
        """The ids of deleted notes, and when. Only the archive has these."""
        return {id_of(number): time for number, time in self.db.execute("SELECT * FROM deleted_notes")}

    def times_of(self, numbers: Iterable[int]) -> list[tuple[int, int]]:
        """Numbers, and when those notes were made."""
        return self._select("number, created", f"number IN ({','.join(map(str, numbers))})", ()).fetchall()

    def add(self, notes: Sequence[Note]) -> None:
        """For notes that it does not hold."""
        revision = self.revision + 1
        self.db.executemany(_INSERT, ((*_row(note), revision) for note in notes))
        self.db.executemany("INSERT OR IGNORE INTO note_triggers VALUES (?, ?, ?)", _trigger_rows(notes))

    def put(self, notes: Sequence[Note]) -> None:
        self._drop_triggers(note.id for note in notes)
        self.add(notes)

    def remove(self, note_ids: Collection[str]) -> None:
        self._drop_triggers(note_ids)
        self.db.executemany("DELETE FROM notes WHERE number = ?", zip(map(number_of, note_ids)))

    def _drop_triggers(self, note_ids: Iterable[str]) -> None:
        rows = _trigger_rows(filter(None, map(self.get, note_ids)))
        self.db.executemany("DELETE FROM note_triggers WHERE word = ? AND note = ? AND phrase = ?", rows)

    def _select(self, columns: str, where: str, values: Sequence[str | int]) -> sqlite3.Cursor:
        return self.db.execute(f"SELECT {columns} FROM notes WHERE {where}", values)

    def _notes(self, where: str, values: Sequence[str | int]) -> Iterator[Note]:
        return map(_note, self._select(_COLUMNS, where, values))


def _in_projects(projects: Sequence[str] | None, hint: str = "") -> str:
    return "1" if projects is None else f"{hint}project IN ({','.join('?' * len(projects))})"


def _words(folded: str) -> list[str]:
    return re.findall("[a-z0-9]+", folded)


def _trigger_rows(notes: Iterable[Note]) -> list[tuple[str, int, str]]:
    phrases = ((note, squeezed(trigger)) for note in notes for trigger in note.triggers)
    return [
        (max(_words(phrase), key=len, default=""), number_of(note.id), phrase) for note, phrase in phrases
    ]


def _row(note: Note) -> tuple[Any, ...]:
    return (
        number_of(note.id),
        *note[1:-4],
        "\n".join(note.triggers),
        "\n".join(note.related),
        "\n".join(f"{time} {kind} {remark}" for time, kind, remark in note.uses),
        "\n".join(f"{name} {stamp}" for name, stamp in sorted(note.stamps.items())),
        note.fades if note.is_live and not note.shared else None,
        gist_number(note.text),
    )


def _note(row: tuple[Any, ...]) -> Note:
    number, *plain, shared, merged_into = row[:-4]
    triggers, related, uses, stamps = (lines.split("\n") if lines else () for lines in row[-4:])
    return Note._make(
        (
            id_of(number),
            *plain,
            bool(shared),
            merged_into,
            tuple(triggers),
            tuple(related),
            tuple(Use(int(time), kind, remark) for time, kind, remark in (use.split(" ", 2) for use in uses)),
            {name: int(stamp) for name, stamp in map(str.split, stamps)},
        )
    )
