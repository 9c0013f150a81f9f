"""Keeping the term index and the vocabulary in step with the archive, which is their only input."""

import os
import sqlite3
import string
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import lru_cache

import tantivy

from dejatui.config import Folders
from dejatui.index import archive, blocks, term_schema
from dejatui.index.schema import TITLE_GIVEN
from dejatui.index.term_schema import INITIAL_TAG, LONGEST_WORD, of_session, splitter, tagged
from dejatui.index.transcript import parts
from dejatui.index.vocabulary import Vocabulary
from dejatui.model import WITHDRAWN
from dejatui.text.fold import fold, fold_and_space_out
from dejatui.text.sanitise import unusual_characters

WEIGHTS = {
    term_schema.TITLE_TAG: 6.0,
    "user": 6.0,
    "assistant": 5.0,
    "thinking": 3.0,
    "command": 2.0,
    "edit": 1.8,
    "tool": 1.4,
    "output": 1.25,
    "system": 1.25,
}
"""What a match in each role is multiplied by. None may fall below 1, even when replayed.

BM25 favours a short message up to fourfold, and a long reply should still beat a line of output.
"""
REPLAY_WEIGHT = 0.8
"""A fork's copy ranks below the original."""

_GAIN_PER_MILLISECOND = 0.002 / (365 * 86_400_000)
"""Just enough that, of equal messages, the newest make the cut."""

_ASCII = bytes(range(128))
_ROOM_FOR_WORKERS = 30_000_000
_BULK_HEAP, _SMALL_HEAP = 85_000_000, 32_000_000
_MOST_TEXT_TO_APPEND = 4_000_000
"""Past this, listing the whole vocabulary again is quicker than checking each new word."""


class TermWriter:
    """Call with the writer's lock held."""

    def __init__(self, folders: Folders, db: sqlite3.Connection) -> None:
        self._db, self._archive_id = db, archive.archive_id(db)
        self._folder = term_schema.terms_folder(folders)
        self._index = term_schema.open_index(self._folder) or self._create(folders)
        self._index.register_tokenizer(
            "words",
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.remove_long(LONGEST_WORD))
            .build(),
        )
        self._heap, self._threads = _SMALL_HEAP, 1
        self._opened: tantivy.IndexWriter | None = None
        self._on_close = ExitStack()
        self._before = self._index.searcher()
        self._committed = term_schema.committed_revision(self._before, self._archive_id)
        oldest, newest = db.execute("SELECT min(revision), max(revision) FROM changes").fetchone()
        usable = self._committed is not None and oldest <= self._committed <= newest
        self._followed = self._committed if usable else None
        complete = usable and Vocabulary(self._folder).revision == self._committed
        self._new_texts: list[str] | None = [] if complete else None
        self._new_size = 0

    @property
    def needs_refill(self) -> bool:
        return self._followed is None

    def plan_bulk(self, threads: int) -> None:
        """Call before the work. Each thread adds a segment at each commit, for searches to visit."""
        self._heap, self._threads = _BULK_HEAP - (threads > 1) * _ROOM_FOR_WORKERS, threads

        from dejatui.index.writing.spent_memory import releasing

        self._on_close.enter_context(releasing(self._folder))

    def refill(self) -> Iterator[int]:
        """Index the whole archive afresh, newest first, yielding the characters of each session done."""
        self._followed = self._committed = self._new_texts = None
        if self._before.num_segments:
            self._writer.delete_all_documents()
        sessions = self._db.execute("SELECT number, characters FROM sessions ORDER BY updated DESC")
        for session, characters in sessions.fetchall():
            self._add_session(session, 0, with_title=True)
            yield characters
        self._followed = archive.revision(self._db)

    def follow(self) -> None:
        """Take in what the archive has changed since the last call."""
        changes = self._db.execute(
            "SELECT session, min(first), max(replaced), max(retitled) FROM changes "
            "WHERE revision > ? GROUP BY session",
            (self._followed,),
        )
        for session, first, replaced, retitled in changes.fetchall():
            if replaced:
                self._writer.delete_documents_by_query(of_session(session))
            elif retitled and first > 0:
                title = of_session(session).and_must_match(tagged(term_schema.TITLE_TAG))
                self._writer.delete_documents_by_query(title)
            self._add_session(
                session, 0 if replaced else first, with_title=replaced or retitled, whole=replaced
            )
        self._followed = archive.revision(self._db)

    def commit(self) -> None:
        """Call only once the archive has committed all that was followed."""
        if self._followed is None:
            self._writer.commit()
        elif self._followed != self._committed:
            mark = tantivy.Document()
            mark.add_text("tag", term_schema.commit_tag(self._archive_id))
            mark.add_unsigned("position", self._followed)
            self._writer.add_document(mark)
            self._writer.commit()
            self._committed = self._followed
            self._db.execute("DELETE FROM changes WHERE revision < ?", (self._committed,))

    def finish(self) -> None:
        """After the last commit: complete the vocabulary, and let merges end."""
        assert self._committed is not None
        vocabulary = Vocabulary(self._folder)
        if self._new_texts is None:
            vocabulary.replace(self._all_words(), self._committed)
        elif vocabulary.revision != self._committed:
            words = {word for text in self._new_texts for word in splitter().analyze(text)}
            unseen = sorted(word for word in words if not self._before.doc_freq("text", word))
            vocabulary.append(unseen, self._committed)
        self.close()

    def close(self) -> None:
        """What was not committed is dropped."""
        writer, self._opened = self._opened, None
        try:
            if writer:
                writer.wait_merging_threads()
        finally:
            self._on_close.close()
            # The cache may be deleted at any time.
            with suppress(FileNotFoundError):
                self._sweep()

    @property
    def _writer(self) -> tantivy.IndexWriter:
        if self._opened is None:
            self._opened = self._index.writer(self._heap, self._threads)
        return self._opened

    def _sweep(self) -> None:
        """tantivy leaves the files that a fault cut short, and old segments if its list of them was lost."""
        with open(os.path.join(self._folder, "meta.json"), "rb") as file:
            listed = file.read().replace(b"-", b"").decode()
        for name in os.listdir(self._folder):
            segment = name.partition(".")[0]
            if (
                name.startswith(".tmp")
                or name.endswith(".new")
                or (len(segment) == 32 and segment not in listed)
            ):
                os.remove(os.path.join(self._folder, name))

    def _create(self, folders: Folders) -> tantivy.Index:
        import shutil

        os.makedirs(folders.cache, 0o700, exist_ok=True)
        # Older formats go too, as they hold words that no update would ever remove.
        for version in range(1, term_schema.FORMAT + 1):
            shutil.rmtree(term_schema.terms_folder(folders, version), ignore_errors=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        index = tantivy.Index(term_schema.schema(), self._folder, reuse=False)
        index.config_reader("manual")
        return index

    def _add_session(self, session: int, first: int, *, with_title: bool, whole: bool = True) -> None:
        row = self._db.execute(
            f"SELECT subagent, started, {TITLE_GIVEN} FROM sessions WHERE number = ?",
            (session,),
        ).fetchone()
        if row is None:
            return
        subagent, started, title = row
        recency = 1 + max(started, 0) * _GAIN_PER_MILLISECOND
        tags = [term_schema.SUBAGENT_TAG] if subagent else []
        if title and with_title:
            kind = term_schema.TITLE_TAG
            self._add(session, term_schema.TITLE, title.encode(), WEIGHTS[kind] * recency, [kind, *tags])
        # Withdrawn messages change only when the whole session is replaced.
        for position, part in parts(self._db, session).between(first, 2 * WITHDRAWN if whole else WITHDRAWN):
            role = blocks.role_of(part)
            weight = WEIGHTS[role] * recency * (REPLAY_WEIGHT if blocks.is_replayed(part) else 1)
            own = [role, *tags, term_schema.WITHDRAWN_TAG] if position >= WITHDRAWN else [role, *tags]
            self._add(session, position, part[1:], weight, own)

    def _add(self, session: int, position: int, raw: bytes, weight: float, tags: list[str]) -> None:
        text, initials = _indexed_form(raw)
        for initial in initials:
            tags.append(INITIAL_TAG + initial)
        if "?" in text:
            tags += term_schema.question_tags(text)
        if len(text) >= LONGEST_WORD // 4 and _has_overlong_word(text):
            tags.append(term_schema.OVERLONG_TAG)
        document = tantivy.Document()
        document.add_text("text", text)
        document.add_unsigned("session", session)
        document.add_unsigned("position", position)
        # tantivy multiplies a score by log2(2 + the field).
        document.add_float("weight", 2**weight - 2)
        for tag in tags:
            document.add_text("tag", tag)
        self._writer.add_document(document)
        if self._new_texts is not None:
            self._new_texts.append(text)
            self._new_size += len(text)
            if self._new_size > _MOST_TEXT_TO_APPEND:
                self._new_texts = None

    def _all_words(self) -> Iterator[list[str]]:
        """A letter at a time, to bound memory. CJK characters are whole words, and need no entry."""
        self._index.reload()
        searcher = self._index.searcher()
        others = [tag.removeprefix(INITIAL_TAG) for tag, _ in searcher.terms_with_prefix("tag", INITIAL_TAG)]
        for initial in [*string.ascii_lowercase, *string.digits, *others]:
            yield [word for word, _ in searcher.terms_with_prefix("text", initial)]


def _indexed_form(raw: bytes) -> tuple[str, list[str]]:
    """The text to split into words, and its letters that are neither ASCII nor CJK."""
    if raw.isascii() or _are_mere_symbols(raw.translate(None, _ASCII)):
        return raw.lower().decode(), []
    text, besides_cjk = fold_and_space_out(raw.decode())
    return text, splitter().analyze(" ".join(set(unusual_characters(besides_cjk))))


def _are_mere_symbols(encoded: bytes) -> bool:
    """Arrows and box lines, which fill tool output, are no part of any word before or after folding."""
    return not encoded[:4].decode(errors="ignore")[0].isalnum() and _is_wordless(frozenset(encoded.decode()))


@lru_cache(maxsize=256)
def _is_wordless(characters: frozenset[str]) -> bool:
    return all(fold(one) == one and not splitter().analyze(one) for one in characters)


def _has_overlong_word(text: str) -> bool:
    """A character is four bytes at most, so such a word must fill one of these windows."""
    step = LONGEST_WORD // 8
    for start in range(0, len(text) - step + 1, step):
        if text.find(" ", start, start + step) < 0:
            window = text[start : start + step]
            if splitter().analyze(window) == [window]:
                return True
    return False
