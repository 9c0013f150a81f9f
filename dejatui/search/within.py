"""Finding things inside one session. What takes `is_cancelled` may read all of it, so use a thread."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from dejatui.errors import Cancelled
from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.term_schema import TITLE, words_of
from dejatui.model import WITHDRAWN, Session
from dejatui.search.matchers import SHORT, Matcher, Substrings, places
from dejatui.search.results import Hit
from dejatui.text.fold import Span, fold, is_cjk
from dejatui.text.sanitise import sanitise

RESULT_LOOKAHEAD = 32
"""A result nearly always comes within this many messages of its call."""

_LONG_SESSION = 5000
"""From this many messages, reading them all would keep a key waiting."""
_MOST_WORDS, _MOST_SPELLINGS = 4, 1000

Place = tuple[int, int]
"""A message's call, or else the message itself, and its own position. Places sort in reading order."""


class Step(NamedTuple):
    position: int
    went_round: bool


class _Literal(Substrings):
    """Marks even a letter or two inside words, as a pager does."""

    def _find(self, folded: str, needle: str, most: int | None) -> list[Span]:
        return places(folded, needle, most)


class Matches:
    """A session's matching messages in reading order, where a result comes straight after its call.

    One thread may count them while another steps through them.
    """

    def __init__(self, library: Library, hit: Hit, sought: str = "") -> None:
        """Those of the search that found `hit`, or else those that hold `sought`."""
        self._library, self.hit, self.sought = library, hit, sought
        self.matcher = literal(sought) if sought else hit.matcher
        self._is_long = hit.session.messages + hit.session.withdrawn >= _LONG_SESSION
        self._counted: tuple[list[Place], dict[int, int]] | None = None

    @property
    def total(self) -> int | None:
        """None until they have been counted."""
        return len(self._counted[0]) if self._counted else None

    def number_of(self, position: int) -> int | None:
        """From 1. None unless they have been counted and this is one of them."""
        return self._counted[1].get(position) if self._counted else None

    def count(self, is_cancelled: Callable[[], bool]) -> None:
        if self._counted is None:
            found = sorted(self._proven(self._candidates, is_cancelled))
            self._counted = found, {position: number for number, (_, position) in enumerate(found, 1)}

    def beyond(
        self, position: int, step: int, is_cancelled: Callable[[], bool], *, inclusive: bool = False
    ) -> Step | None:
        """The next match, or with a `step` of -1 the previous one. None if there is none at all."""
        if not self._is_long:
            self.count(is_cancelled)
        message = self._library.transcript(self.hit.session.number).get(position)
        call = position if message is None or message.answers is None else message.answers
        edge = -1 if step > 0 else 2 * WITHDRAWN
        for start, went_round in (((call, position - step * inclusive), False), ((edge, edge), True)):
            if place := self._nearest(start, step, is_cancelled):
                return Step(place[1], went_round)
        self._counted = [], {}
        return None

    def _nearest(self, start: Place, step: int, is_cancelled: Callable[[], bool]) -> Place | None:
        """Until they are counted, a result that came very late can be passed over."""
        if self._counted:
            found = self._counted[0]
            index = bisect_right(found, start) if step > 0 else bisect_left(found, start) - 1
            return found[index] if 0 <= index < len(found) else None
        candidates = self._candidates
        if step > 0:
            ahead = candidates[bisect_left(candidates, start[0]) :]
        else:
            ahead = candidates[: bisect_right(candidates, max(start[0] + RESULT_LOOKAHEAD, start[1]))][::-1]

        def beyond_start(positions: Iterable[int]) -> Iterator[Place]:
            proven = self._proven(positions, is_cancelled)
            return (place for place in proven if (place > start if step > 0 else place < start))

        if (first := next(beyond_start(ahead), None)) is None:
            return None
        # The first by position need not be the first in reading order, but that one is close by.
        low, high = bisect_left(candidates, first[0]), bisect_right(candidates, first[1] + RESULT_LOOKAHEAD)
        return (min if step > 0 else max)(beyond_start(candidates[low:high]), default=first)

    def _proven(self, positions: Iterable[int], is_cancelled: Callable[[], bool]) -> Iterator[Place]:
        session = self.hit.session.number
        parts, transcript = self._library.parts(session), self._library.transcript(session)
        needs_proof = self.sought or self.hit.tier == "exact"
        for position in positions:
            if is_cancelled():
                raise Cancelled
            part = parts.get(position)
            if part is None or (needs_proof and not self.matcher.holds(blocks.text_of(part))):
                continue
            result = transcript.get(position) if blocks.role_of(part) == "output" else None
            yield (position if result is None or result.answers is None else result.answers), position

    @cached_property
    def _candidates(self) -> list[int]:
        """In order of position. A short session is read whole, and so needs no term index."""
        session, match = self.hit.session, self.hit.match
        if self.sought:
            match = _net_for(self._library, self.sought) if self._is_long else None
        if match is None:
            return _every_position(session) if self.sought else []
        caught = self._library.terms.positions(
            match, session.number, session.messages + session.withdrawn + 1
        )
        return [position for position in caught if position != TITLE]


def calls_answered(library: Library, session: Session, is_cancelled: Callable[[], bool]) -> dict[int, int]:
    """By the position of a result, that of its call."""
    calls = {}
    for position, message in library.transcript(session.number).between():
        if is_cancelled():
            raise Cancelled
        if message.answers is not None:
            calls[position] = message.answers
    return calls


def prompts_beyond(
    library: Library, session: Session, position: int, step: int, is_cancelled: Callable[[], bool]
) -> Iterator[int]:
    """What the user said after that position, or with a `step` of -1 before it, the nearest first."""
    parts = library.parts(session.number)
    live, withdrawn = range(session.messages), range(WITHDRAWN, WITHDRAWN + session.withdrawn)
    for stretch in (live, withdrawn)[::step]:
        below, above = stretch[: bisect_left(stretch, position)], stretch[bisect_right(stretch, position) :]
        for other in above if step > 0 else below[::-1]:
            if is_cancelled():
                raise Cancelled
            if (part := parts.get(other)) and blocks.role_of(part) == "user":
                yield other


def literal(text: str) -> Matcher:
    """Finds the text as typed, spaces included, ignoring case and accents."""
    needle = fold(sanitise(text))
    return _Literal([needle]) if needle else Matcher()


def replayed_count(library: Library, session: Session) -> int:
    """How many messages a fork copied from its parent. They come first, so a few reads find their end."""
    parts = library.parts(session.number)

    def is_own(position: int) -> bool:
        part = parts.get(position)
        return part is None or not blocks.is_replayed(part)

    return 0 if is_own(0) else bisect_left(range(session.messages), True, key=is_own)


def _every_position(session: Session) -> list[int]:
    return [*range(session.messages), *range(WITHDRAWN, WITHDRAWN + session.withdrawn)]


def _net_for(library: Library, text: str) -> terms.Match | None:
    """Catches every message that holds the text, and some others. None if the term index cannot say."""
    if library.veil or not library.terms_are_current():
        return None
    limits = []
    for word in sorted(set(words_of(fold(sanitise(text)))), key=len, reverse=True)[:_MOST_WORDS]:
        if is_cjk(word[0]):
            limits.append(terms.word(word))
        elif len(word) >= SHORT:
            spellings = library.terms.words_holding(word, False, _MOST_SPELLINGS)
            limits += [terms.any_word(spellings)] * (len(spellings) < _MOST_SPELLINGS)
    return terms.any_of([terms.all_of(limits), terms.overlong()]) if limits else None
