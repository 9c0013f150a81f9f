"""Writing one session's rows to the archive."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from dejatui.index import archive, blocks
from dejatui.index.clean import Cleaner
from dejatui.index.projects import project_label
from dejatui.index.rules import fingerprint
from dejatui.index.transcript import stored_blocks, transcript
from dejatui.index.writing.prepare import NO_OUTCOME, Prepared
from dejatui.index.writing.tally import Tally, tally_of
from dejatui.model import CALL_ROLES, WITHDRAWN, Message
from dejatui.sources.base import Facts
from dejatui.sources.stamps import Source
from dejatui.text.versions import MARKER_PATTERN

GAP = Message(
    "system", "[Messages are missing here. They were lost when dejatui's archive was damaged.]", None
)
"""Stands for what a salvage could not read, until the session is read or imported again."""

_KNOWN_OF_AN_EMPTY_FILE = (
    *("messages", "replayed", "replies", "characters", "dated", "opening_rank"),
    *("withdrawn", "path", "archived", "given_title"),
)
_LONGEST_VALUE = 8192
_TALLY_COLUMNS = ", ".join(Tally._fields)


def record_change(
    db: sqlite3.Connection, session: int, first: int, *, replaced: bool = False, retitled: bool = False
) -> None:
    """Tell the term index what to follow: messages from `first` on, or all when `replaced`."""
    db.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?)", (session, first, replaced, retitled))


def delete_rows(db: sqlite3.Connection, session: int) -> None:
    db.execute("DELETE FROM sessions WHERE number = ?", (session,))
    for table in ("blocks", "file_events", "commands", "tokens", "secrets"):
        db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
    record_change(db, session, 0, replaced=True)


def count_secrets(db: sqlite3.Connection, session: int) -> None:
    """Leaving out the values that the user has said are no secret."""
    db.execute(
        "UPDATE sessions SET secrets = (SELECT count(*) FROM secrets "
        "LEFT JOIN leak_states USING (fingerprint) WHERE session = ?1 AND state IS NOT 'not-a-secret') "
        "WHERE number = ?1",
        (session,),
    )


def has_gaps(db: sqlite3.Connection, session: int) -> bool:
    return any(message[:2] == GAP[:2] for _, message in transcript(db, session).between())


def file_number(db: sqlite3.Connection, path: str) -> int:
    db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
    return int(db.execute("SELECT number FROM files WHERE path = ?", (path,)).fetchone()[0])


def _grew_into(old: Message, new: Message | None) -> bool:
    """As a reply does that was read while it was being streamed."""
    if new is None or new.role != old.role:
        return False
    # It may have stopped in the middle of a secret, which could be recognised only once it was whole.
    marker = new.text.rfind("[redacted:", 0, len(old.text) + len("[redacted:"))
    is_half_a_secret = marker >= 0 and len(old.text[marker:].split()) == 1
    return new.text.startswith(old.text[:marker] if is_half_a_secret else old.text)


def _was_masked_into(old: str, new: str, is_masked: Callable[[str], bool]) -> bool:
    """As a message is whose bare value a later one showed to be a secret."""
    first, *pieces = re.split(MARKER_PATTERN, new)
    if len(pieces) <= len(re.findall(MARKER_PATTERN, old)):
        return False
    if not (old.startswith(first) and old.endswith(pieces[-1])):
        return False
    start = len(first)
    for piece in pieces[:-1]:
        ends = (end for end in range(start, start + _LONGEST_VALUE) if old.startswith(piece, end))
        if (end := next((end for end in ends if is_masked(old[start:end])), None)) is None:
            return False
        start = end + len(piece)
    return is_masked(old[start : len(old) - len(pieces[-1])])


class SessionWriter:
    """Takes a session's batches in order, inside the caller's transaction."""

    def __init__(
        self,
        db: sqlite3.Connection,
        session: int,
        cleaner: Cleaner,
        *,
        from_start: bool,
        keeps_dropped: bool = True,
    ) -> None:
        """An import brings its own withdrawn messages, so it does not keep what a rewrite drops."""
        self._db, self.session, self._cleaner = db, session, cleaner
        self._keeps_dropped = keeps_dropped
        row = db.execute(
            f"SELECT withdrawn, given_title, subagent, cwd, project_path, {_TALLY_COLUMNS} "
            "FROM sessions WHERE number = ?",
            (session,),
        ).fetchone()
        self._withdrawn, self._title, self._subagent, self._cwd, self._project_path = row[:5]
        self._tally = Tally(*row[5:])
        self._count = self._first_new = self._tally.messages
        self.old_opening = self._tally.opening if self._count else None
        """None if it had no live message."""
        self._rewound = False
        self._rewriting = from_start and bool(self._count or self._withdrawn)
        self._files: dict[str, int] = {}
        if self._rewriting:
            self._set_aside()

    @property
    def is_empty(self) -> bool:
        return not self._count and not self._withdrawn

    def add(self, batch: Prepared) -> None:
        if batch.first >= WITHDRAWN:
            self._put_blocks(batch.blocks)
            self._withdrawn += batch.tally.messages
            self._rewound = True
        else:
            if batch.first < self._count:
                self._rewind(batch.first)
            self._add_blocks(batch.blocks)
            self._add_calls(batch)
            self._count += batch.tally.messages
            self._tally = self._tally.followed_by(batch.tally)
        self._db.executemany(
            "INSERT INTO secrets VALUES (?, ?, ?, ?, ?, ?)", [(self.session, *row) for row in batch.masked]
        )

    def finish(self, facts: Facts, project: str, source: Source, *, source_changed: bool) -> None:
        if self._rewriting:
            if self._keeps_dropped:
                self._withdraw(-self.session, self._dropped(source_changed))
            for table in ("blocks", "secrets"):
                self._db.execute(f"DELETE FROM {table} WHERE session = ?", (-self.session,))
        if self._rewound:
            self._tally = tally_of(one for _, one in transcript(self._db, self.session).between(0, WITHDRAWN))
        self._describe(facts, project, source)
        replaced = (
            self._rewriting or self._rewound or (self._first_new > 0 and facts.subagent != self._subagent)
        )
        retitled = facts.title != self._title
        if replaced or retitled or self._count > self._first_new:
            record_change(self._db, self.session, self._first_new, replaced=replaced, retitled=retitled)

    def _add_blocks(self, new: list[tuple[int, bytes]]) -> None:
        # A live session arrives a line at a time, and one-line blocks would hardly compress.
        if new and self._count and blocks.has_room(new[0][1]):
            [(first, last)] = stored_blocks(self._db, self.session, self._count - 1, self._count)
            if blocks.has_room(last):
                new = [*blocks.pack(blocks.unpack(last) + blocks.unpack(new[0][1]), first), *new[1:]]
        self._put_blocks(new)

    def _put_blocks(self, new: Iterable[tuple[int, bytes]]) -> None:
        self._db.executemany(
            "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", [(self.session, *block) for block in new]
        )

    def _add_calls(self, batch: Prepared) -> None:
        db, session, outcome = self._db, self.session, batch.outcomes.get
        db.executemany(
            "INSERT INTO commands VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(session, *command, *outcome(command[0], NO_OUTCOME)) for command in batch.commands],
        )
        rows = []
        for call, (events, time, replayed) in batch.touches.items():
            result, ok, _ = outcome(call, NO_OUTCOME)
            if call < batch.first:
                earlier = "FROM file_events WHERE session = ? AND message = ?"
                [ok] = db.execute(f"SELECT coalesce(?, max(ok)) {earlier}", (ok, session, call)).fetchone()
                db.execute(f"DELETE {earlier}", (session, call))
            for ordinal, (action, path, added, removed, moved_to) in enumerate(events):
                file, to = self._file(path), moved_to and self._file(moved_to)
                rows.append(
                    (session, call, ordinal, file, action, added, removed, to, time, replayed, result, ok)
                )
        db.executemany("INSERT INTO file_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

        late = [(call, *known, session) for call, known in batch.outcomes.items() if call < batch.first]
        update, place = "SET result = ?2, ok = coalesce(?3, ok)", "WHERE session = ?5 AND message = ?1"
        db.executemany(f"UPDATE commands {update}, exit_code = coalesce(?4, exit_code) {place}", late)
        db.executemany(f"UPDATE file_events {update} {place}", late)

    def _file(self, path: str) -> int:
        if path not in self._files:
            self._files[path] = file_number(self._db, path)
        return self._files[path]

    def _set_aside(self) -> None:
        """Keep the old messages under the negated number until the new ones can be compared with them."""
        for table in ("blocks", "secrets"):
            self._db.execute(f"UPDATE {table} SET session = -session WHERE session = ?", (self.session,))
        self._drop_calls(0)
        self._count = self._withdrawn = 0
        self._tally = Tally()

    def _dropped(self, source_changed: bool) -> Iterator[tuple[int, Message]]:
        """The old messages that the new reading lacks.

        When only the parser changed, the live ones differ in form alone and nothing was dropped.
        """
        new = transcript(self._db, self.session)
        kept = Counter(hash(message[:2]) for _, message in new.between())
        is_now_masked = self._test_for_masked_forms()
        for position, message in transcript(self._db, -self.session).between():
            identity = hash(message[:2])
            if not kept[identity]:
                # It may have been stored before a pattern that now masks part of it.
                identity = hash((message.role, self._cleaner.text(message.text)))
            if kept[identity] > 0:
                kept[identity] -= 1
            elif is_now_masked(message):
                archive.request_purge(self._db)
            elif position >= WITHDRAWN or (
                source_changed and message[:2] != GAP[:2] and not _grew_into(message, new.get(position))
            ):
                yield position, message

    def _test_for_masked_forms(self) -> Callable[[Message], bool]:
        """Whether the new reading has an old message with more of it masked, wherever it now stands."""
        db, key = self._db, archive.get_meta(self._db, "fingerprint_key")
        rows = db.execute("SELECT message, fingerprint FROM secrets WHERE session = ?", (self.session,))
        places = rows.fetchall()
        known, new = {value for _, value in places}, transcript(db, self.session)
        marked: defaultdict[tuple[str, int | None], set[str]] = defaultdict(set)
        for message in filter(None, map(new.get, sorted({position for position, _ in places}))):
            marked[message.role, message.time].add(message.text)

        def is_masked(text: str) -> bool:
            return bool(re.fullmatch(MARKER_PATTERN, text)) or fingerprint(text, key) in known

        return lambda old: any(
            _was_masked_into(old.text, text, is_masked) for text in marked.get((old.role, old.time), ())
        )

    def _rewind(self, position: int) -> None:
        stored = transcript(self._db, self.session)
        self._withdraw(self.session, stored.between(position, WITHDRAWN))
        first, block = next(stored_blocks(self._db, self.session, position, position + 1))
        self._db.execute(
            "DELETE FROM blocks WHERE session = ? AND first >= ? AND first < ?",
            (self.session, first, WITHDRAWN),
        )
        self._put_blocks(blocks.pack(blocks.unpack(block)[: position - first], first))
        self._drop_calls(position)
        self._count, self._rewound = position, True

    def _withdraw(self, holder: int, messages: Iterable[tuple[int, Message]]) -> None:
        """File messages, now stored under the number `holder`, as withdrawn."""
        group: list[Message] = []
        calls: dict[int | None, int] = {}
        size = 0

        def flush() -> None:
            self._put_blocks(blocks.pack(group, WITHDRAWN + self._withdrawn - len(group)))
            group.clear()

        for position, message in messages:
            self._db.execute(
                "UPDATE secrets SET session = ?, message = ? WHERE session = ? AND message = ?",
                (self.session, WITHDRAWN + self._withdrawn, holder, position),
            )
            if message.role in CALL_ROLES:
                calls[position] = WITHDRAWN + self._withdrawn
            group.append(message._replace(answers=calls.get(message.answers)))
            self._withdrawn += 1
            size += len(message.text)
            if size > 32 * blocks.BLOCK_BYTES:
                flush()
                size = 0
        flush()

    def _drop_calls(self, position: int) -> None:
        for table in ("commands", "file_events"):
            self._db.execute(
                f"DELETE FROM {table} WHERE session = ? AND message >= ?", (self.session, position)
            )

    def _describe(self, facts: Facts, project: str, source: Source) -> None:
        db, tally = self._db, self._tally
        if not tally.dated:
            tally = tally._replace(started=source.modified, updated=source.modified)
        # A worktree that has since been removed no longer says whose it was.
        project = self._project_path if facts.cwd == self._cwd else project
        columns = {
            **tally._asdict(),
            "junk": tally.junk and not facts.subagent,
            "withdrawn": self._withdrawn,
            "path": self._cleaner.label(source.path),
            "archived": False,
            "cwd": facts.cwd,
            "project": project_label(project),
            "project_path": project,
            "given_title": facts.title,
            "branch": facts.branch,
            "model": facts.model,
            "subagent": facts.subagent,
            "parent_id": facts.parent_id,
            "generation": facts.generation,
            "deja_id": facts.deja_id,
            "lineage": facts.lineage,
        }
        if self._cwd and not (self._count or facts.cwd):
            # An emptied file no longer says where and when, and exclusions and selectors go by that.
            columns = {name: columns[name] for name in _KNOWN_OF_AN_EMPTY_FILE}
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        db.execute(
            f"UPDATE sessions SET {assignments} WHERE number = :number", {**columns, "number": self.session}
        )
        count_secrets(db, self.session)
        db.execute("DELETE FROM tokens WHERE session = ?", (self.session,))
        db.executemany(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)",
            [(self.session, model, *tokens) for model, tokens in facts.usage.items()],
        )
