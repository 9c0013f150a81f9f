"""The notes' own term index. It is laid out as the history's is, so that the same search runs over it.

A note is a session of one message. Tags say where it is from, and a mark for each source how far it was read.
"""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import tantivy

from dejatui.config import Folders
from dejatui.index import term_schema
from dejatui.index.notes.note import Note
from dejatui.index.notes.table import number_of
from dejatui.index.term_schema import commit_tag, committed_revision, of_session, tagged
from dejatui.index.terms import Match, Terms, any_of, restricted
from dejatui.index.vocabulary import Vocabulary
from dejatui.text.fold import fold, space_out_cjk

_GENERATION = "notes"
_RETIRED_TAG = "retired"
_HEAP = 15_000_000
_CONFIDENCE_WEIGHT = 0.25


class Batch(NamedTuple):
    source: str
    stamp: int
    notes: Sequence[Note]
    whole: bool
    """Otherwise these are the notes that have changed."""


def searched_text(note: Note) -> str:
    return "\n".join(filter(None, (note.text, *note.triggers, note.topic)))


def of_sources(sources: Iterable[str]) -> Match:
    return any_of([_tagged("source", source) for source in sources])


def of_projects(projects: Iterable[str]) -> Match:
    return any_of([_tagged("project", project) for project in projects])


def at_least(count: int, matches: Sequence[Match]) -> Match:
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, one) for one in matches], count)


def retired() -> Match:
    return tagged(_RETIRED_TAG)


class NoteTerms(Terms):
    def __init__(self, folder: str) -> None:
        super().__init__(Folders("", "", folder), _GENERATION)

    def stamp_of(self, source: str) -> int | None:
        return committed_revision(self._searcher, _printable(source))

    def counts(self, match: Match) -> dict[int, int]:
        """Listing the matches is quicker than an aggregation with a bucket for each."""
        hits = self._searcher.search(match, max(self.messages, 1), False, "session").hits
        return {number: 1 for number, _ in hits}


class PassingTerms(NoteTerms):
    """In memory, for notes that the index on disk has yet to take in."""

    def __init__(self, notes: Iterable[Note]) -> None:
        super().__init__(os.devnull)
        index = tantivy.Index(term_schema.schema())
        writer = _writer_of(index)
        for note in notes:
            writer.add_document(_document(note, ""))
        writer.commit()
        index.reload()
        self._searcher = index.searcher()
        self.messages = self._searcher.num_docs

    def words_holding(self, part: str, at_end: bool, limit: int | None) -> list[str]:
        words = (word for word, _ in self.completions("", None))
        return [word for word in words if (word.endswith(part) if at_end else part in word)][:limit]


def update_terms(folder: str, batches: Sequence[Batch]) -> None:
    """Call with the notes' lock held."""
    place = term_schema.terms_folder(Folders("", "", folder))
    index = term_schema.open_index(place) or _create(place)
    generation = (committed_revision(index.searcher(), _GENERATION) or 0) + 1
    writer = _writer_of(index)
    for source, stamp, notes, whole in batches:
        if whole:
            writer.delete_documents_by_query(of_sources([source]))
        for note in notes:
            if not whole:
                writer.delete_documents_by_query(
                    restricted(of_session(number_of(note.id)), [of_sources([source])])
                )
            if not note.shared:
                writer.add_document(_document(note, source))
        _mark(writer, _printable(source), stamp)
    _mark(writer, _GENERATION, generation)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    words = [word for word, _ in index.searcher().terms_with_prefix("text", "")]
    Vocabulary(place).replace([words], generation)


def _create(place: str) -> tantivy.Index:
    import shutil

    shutil.rmtree(place, ignore_errors=True)
    os.makedirs(place, 0o700)
    return tantivy.Index(term_schema.schema(), place, reuse=False)


def _writer_of(index: tantivy.Index) -> tantivy.IndexWriter:
    index.config_reader("manual")
    index.register_tokenizer("words", term_schema.splitter())
    return index.writer(_HEAP, 1)


def _mark(writer: tantivy.IndexWriter, name: str, stamp: int) -> None:
    writer.delete_documents_by_query(tagged(commit_tag(name)))
    mark = tantivy.Document()
    mark.add_text("tag", commit_tag(name))
    mark.add_unsigned("position", stamp)
    writer.add_document(mark)


def _document(note: Note, source: str) -> tantivy.Document:
    text = space_out_cjk(fold(searched_text(note)))
    document = tantivy.Document()
    document.add_text("text", text)
    document.add_unsigned("session", number_of(note.id))
    document.add_unsigned("position", 0)
    # tantivy multiplies a score by log2(2 + the field).
    document.add_float("weight", 2 ** (1 + _CONFIDENCE_WEIGHT * note.confidence) - 2)
    tags = [f"source:{_printable(source)}", f"project:{note.project}", *term_schema.question_tags(text)]
    for tag in tags if note.is_live else [*tags, _RETIRED_TAG]:
        document.add_text("tag", tag)
    return document


def _tagged(kind: str, value: str) -> Match:
    return tagged(f"{kind}:{_printable(value)}")


def _printable(name: str) -> str:
    """A path need not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()
