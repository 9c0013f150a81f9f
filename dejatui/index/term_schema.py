"""The layout of the term index, which its writer and its searchers share.

A document is a message, a session's title, or a commit mark. None stores any text.
"""

import os
from functools import cache

import tantivy

from dejatui.config import Folders
from dejatui.model import WITHDRAWN
from dejatui.text.fold import space_out_cjk

FORMAT = 1
LONGEST_WORD = 8192
"""In bytes. A message with a longer one is tagged `OVERLONG`, and searches read it instead."""

TITLE = WITHDRAWN - 1
"""The position that stands for a session's title."""

SUBAGENT_TAG, WITHDRAWN_TAG, TITLE_TAG, OVERLONG_TAG = "subagent", "withdrawn", "title", "overlong"
INITIAL_TAG = "initial:"
"""Followed by a character outside ASCII that may begin a word, so that all words can be listed in parts."""


def terms_folder(folders: Folders, version: int = FORMAT) -> str:
    return os.path.join(folders.cache, f"terms-{version}")


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="words")
    builder.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("session", indexed=True, fast=True)
    builder.add_unsigned_field("position", fast=True)
    builder.add_float_field("weight", fast=True)
    return builder.build()


@cache
def splitter() -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()


def words_of(folded: str) -> list[str]:
    """Split as the index does: at everything but letters and digits, and around CJK characters."""
    return splitter().analyze(space_out_cjk(folded))


def question_tags(folded: str) -> set[str]:
    """Each question mark with the four letters before it.

    Punctuation is not indexed, so without these every question would have to be ruled out as an exact
    hit by reading the messages that hold its words.
    """
    endings = {piece[-4:] for piece in folded.split("?")[:-1]}
    return {f"{ending}?" for ending in endings if len(ending) == 4 and ending.isascii() and ending.isalpha()}


def tagged(tag: str) -> tantivy.Query:
    return tantivy.Query.term_query(schema(), "tag", tag, "basic")


def of_session(session: int) -> tantivy.Query:
    return tantivy.Query.term_query(schema(), "session", session, "basic")


def commit_tag(archive_id: str) -> str:
    return f"commit:{archive_id}"


def committed_revision(searcher: tantivy.Searcher, archive_id: str) -> int | None:
    """How far this snapshot follows the archive. The mark is a document, so it commits with the rest."""
    hits = searcher.search(tagged(commit_tag(archive_id)), 1, count=False, order_by_field="position").hits
    return hits[0][0] if hits else None


def is_library_fault(error: BaseException) -> bool:
    """tantivy reports bad files as `ValueError`, or as a panic, which is no `Exception`."""
    return isinstance(error, ValueError) or type(error).__name__ == "PanicException"


def open_index(folder: str) -> tantivy.Index | None:
    """None when it is missing or damaged."""
    try:
        index = tantivy.Index.open(folder)
        index.config_reader("manual")
        # Some damage shows only when a segment is first searched.
        index.searcher().search(tagged(TITLE_TAG), 1, count=False)
    except BaseException as error:
        if is_library_fault(error):
            return None
        raise
    return index
