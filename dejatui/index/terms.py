"""Searching one snapshot of the term index. Callers compose `Match` objects and never look inside."""

import os
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cache, partial
from itertools import chain, islice
from math import log, log2
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

import tantivy
from tantivy import Occur, Query

from dejatui.config import Folders
from dejatui.index import term_schema
from dejatui.index.term_schema import is_library_fault, of_session, schema, tagged
from dejatui.index.vocabulary import Vocabulary
from dejatui.model import Role

Match: TypeAlias = Query

Value = TypeVar("Value")

_LOOKUPS_KEPT = 128
_PLACES_EXPECTED = 4096
_ALL_SESSIONS = 10_000_000


class Passage(NamedTuple):
    score: float
    session: int
    position: int


def rarity(frequency: float, messages: int) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (max(messages - frequency, 0) + 0.5) / (frequency + 0.5))


def word(text: str, boost: float = 1.0) -> Match:
    query = Query.term_query(schema(), "text", text, "freq")
    return query if boost == 1 else Query.boost_query(query, boost)


def phrase(words: Sequence[str]) -> Match:
    return word(words[0]) if len(words) == 1 else Query.phrase_query(schema(), "text", list(words))


def any_word(words: Sequence[str]) -> Match:
    """Quick for thousands of words, but every match scores the same."""
    return Query.term_set_query(schema(), "text", words)


def starting_with(start: str) -> Match:
    return Query.regex_query(schema(), "text", f"{start}.*")


def loose_phrase(places: Sequence[Sequence[str]]) -> Match:
    """A phrase with a choice of words at each place. Check it with `Terms.can_run`."""
    return Query.regex_phrase_query(schema(), "text", ["|".join(choices) for choices in places])


def with_questions_of(folded: str) -> list[Match]:
    """What any message that holds this text must match, on account of its question marks."""
    return [unscored(tagged(tag)) for tag in term_schema.question_tags(folded)]


def overlong() -> Match:
    """Messages that hold a word too long to have been indexed."""
    return unscored(tagged(term_schema.OVERLONG_TAG))


def every_message() -> Match:
    return Query.exists_query("session")


def all_of(matches: Sequence[Match]) -> Match:
    return matches[0] if len(matches) == 1 else Query.boolean_query([(Occur.Must, one) for one in matches])


def any_of(matches: Sequence[Match]) -> Match:
    return matches[0] if len(matches) == 1 else Query.boolean_query([(Occur.Should, one) for one in matches])


def best_of(matches: Sequence[Match]) -> Match:
    """Like `any_of`, but scored by the best one alone."""
    return matches[0] if len(matches) == 1 else Query.disjunction_max_query(matches)


def unscored(match: Match) -> Match:
    return Query.const_score_query(match, 0.0)


def in_sessions(sessions: Collection[int]) -> Match:
    if len(sessions) == 1:
        return of_session(*sessions)
    return Query.term_set_query(schema(), "session", list(sessions))


def in_roles(roles: Collection[Role]) -> Match:
    return any_of([tagged(role) for role in roles])


def of_subagents() -> Match:
    return tagged(term_schema.SUBAGENT_TAG)


def withdrawn() -> Match:
    return tagged(term_schema.WITHDRAWN_TAG)


def restricted(match: Match, within: Sequence[Match] = (), without: Sequence[Match] = ()) -> Match:
    if not within and not without:
        return match
    required = [(Occur.Must, unscored(one)) for one in within]
    return Query.boolean_query([(Occur.Must, match), *required, *((Occur.MustNot, one) for one in without)])


def stems(words: Sequence[str]) -> list[str]:
    return _stemmer().analyze(" ".join(words))


@cache
def _stemmer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer("english")).build()


class Terms:
    """Safe to share between threads. It is empty while there is no usable index."""

    def __init__(self, folders: Folders, archive_id: str) -> None:
        folder = term_schema.terms_folder(folders)
        read_only = os.path.isdir(folder) and not os.access(folder, os.W_OK)
        index = _open_read_only(folder) if read_only else term_schema.open_index(folder)
        self._searcher = (index or tantivy.Index(schema())).searcher()
        self.revision = term_schema.committed_revision(self._searcher, archive_id)
        self.vocabulary = Vocabulary(folder)
        self.messages = self._searcher.num_docs
        self._memory: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """For what depends on this snapshot. Each key press asks again about the words before it."""
        value: Value | None = self._memory.get(key)
        if value is None:
            if len(self._memory) >= _LOOKUPS_KEPT:
                self._memory = {}
            value = self._memory[key] = work_out()
        return value

    def frequency(self, text: str) -> int:
        """How many messages hold the word."""
        return self._searcher.doc_freq("text", text)

    def words_holding(self, part: str, at_end: bool, limit: int | None) -> list[str]:
        words = self.vocabulary.words_with(part, at_end=at_end)
        if self.vocabulary.revision != self.revision:
            # The vocabulary is written last. Until then, new words are found by their starts.
            words = chain(
                words, (word for word, _ in self.completions(part, None) if not at_end or word.endswith(part))
            )
        return self.remembered(("holding", part, at_end, limit), lambda: list(islice(words, limit)))

    def completions(self, start: str, limit: int | None) -> list[tuple[str, int]]:
        """Words that begin so, with their frequencies, the commonest first."""
        look_up = partial(self._searcher.terms_with_prefix, "text", start, limit=limit)
        return self.remembered(("completions", start, limit), look_up)

    def can_run(self, match: Match) -> bool:
        """tantivy refuses a loose phrase with too many choices, but only once it is run."""
        try:
            self._searcher.search(restricted(match, [of_session(0)]), 1, count=False)
        except BaseException as error:
            if is_library_fault(error):
                return False
            raise
        return True

    def counts(self, match: Match) -> dict[int, int]:
        """How many messages match in each session that has any."""
        request = {"terms": {"field": "session", "size": _ALL_SESSIONS, "segment_size": _ALL_SESSIONS}}
        buckets = self._searcher.aggregate(match, {"sessions": request})["sessions"]["buckets"]
        return {int(bucket["key"]): bucket["doc_count"] for bucket in buckets}

    def best(self, match: Match, limit: int, role_power: float = 1.0) -> list[Passage]:
        """By BM25 times the role's weight to that power. Below 1, the cut is made by BM25 alone."""
        field = "weight" if role_power == 1 else None
        hits = self._searcher.search(match, max(limit, 1), count=False, weight_by_field=field).hits
        scores, addresses = [score for score, _ in hits], [address for _, address in hits]
        if field is None:
            weights = self._searcher.fast_field_values("weight", addresses)
            scores = [
                score * log2(2 + (weight or 0)) ** role_power
                for score, weight in zip(scores, weights, strict=True)
            ]
        sessions = self._searcher.fast_field_values("session", addresses)
        positions = self._searcher.fast_field_values("position", addresses)
        return sorted(
            map(Passage._make, zip(scores, sessions, positions, strict=True)), key=itemgetter(0), reverse=True
        )

    def places(self, match: Match) -> dict[int, list[int]]:
        """The positions of all matching messages, by session, in no order."""
        limit = _PLACES_EXPECTED
        while len(hits := self._searcher.search(match, limit, False, "position").hits) == limit:
            limit *= 16
        sessions = self._searcher.fast_field_values("session", [address for _, address in hits])
        found: dict[Any, list[int]] = {}
        for session, (position, _) in zip(sessions, hits, strict=True):
            found.setdefault(session, []).append(position)
        return found

    def positions(self, match: Match, session: int, limit: int) -> list[int]:
        """The first matching messages of one session, in order."""
        own = restricted(match, [of_session(session)])
        found = self._searcher.search(own, max(limit, 1), False, "position", order=tantivy.Order.Asc)
        return [position for position, _ in found.hits]


def _open_read_only(folder: str) -> tantivy.Index | None:
    """tantivy takes a lock file even to read, so it is shown links to the files in a folder of our own."""
    import tempfile

    with tempfile.TemporaryDirectory() as mirror:
        for name in os.listdir(folder):
            if not name.endswith(".lock"):
                os.symlink(os.path.join(folder, name), os.path.join(mirror, name))
        return term_schema.open_index(mirror)
