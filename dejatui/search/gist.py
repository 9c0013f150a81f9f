"""What a model is told of a query: its text, masked, without filters and without words that mislead."""

import re
from typing import NamedTuple

from dejatui.index.clean import mask_for_export
from dejatui.index.library import Library
from dejatui.index.term_schema import words_of
from dejatui.index.terms import rarity
from dejatui.search.english import STOP_WORDS
from dejatui.search.periods import Period, period_in
from dejatui.search.query import PIECE, parse
from dejatui.text.fold import fold, is_cjk

_MOST_CHARACTERS = 1000
_MOST_WORDS = 64
_EVERYWHERE, _FEWEST_FOR_EVERYWHERE = 0.2, 20
"""The share of all messages, and their number, from which a word is everywhere."""
_WORD_OR_SIGN = re.compile(r"\w+|\S")


class Gist(NamedTuple):
    text: str
    """To embed whole."""
    words: tuple[tuple[str, float], ...]
    """Each word and sign in order, with how telling it is."""
    period: Period | None


def gist_of(library: Library, typed: str) -> Gist:
    """From the text as typed, since a secret is no longer recognised once it is folded."""
    pieces = (piece[0] for piece in PIECE.finditer(mask_for_export(library.folders)(typed)))
    text = " ".join(piece for piece in pieces if ":" not in piece or not parse(piece).filters)
    text = text[:_MOST_CHARACTERS]
    index, period = library.terms, period_in(words_of(fold(text)))
    dates = period.words if period else frozenset()
    common = max(index.messages * _EVERYWHERE, _FEWEST_FOR_EVERYWHERE)

    def content(piece: str) -> list[str]:
        return [word for word in words_of(fold(piece)) if word not in STOP_WORDS]

    def tells(word: str) -> bool:
        """A date, or a name that is all over the history, would dominate the vector and find nothing."""
        return word not in dates and (is_cjk(word[0]) or index.frequency(word) < common)

    def weight(piece: str) -> float:
        words = (word for word in content(piece) if word not in dates)
        return max((rarity(index.frequency(word), index.messages) for word in words), default=0.0)

    kept = [piece for piece in text.split() if not content(piece) or any(map(tells, content(piece)))]
    weighted = tuple((piece, weight(piece)) for piece in _WORD_OR_SIGN.findall(text)[:_MOST_WORDS])
    return Gist(" ".join(kept) if any(map(content, kept)) else text, weighted, period)
