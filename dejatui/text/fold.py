"""Folding: the form in which text and queries are compared, without case, accents or width."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise

from dejatui.text.sanitise import unusual_characters

Span = tuple[int, int]
Ranges = tuple[tuple[str, str], ...]

_ACCENTS = "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f]"
_LONGEST_RUN, _STRIDE = 128, 16
_BELOW_CJK = bytes(range(0xE3))
"""In UTF-8, every CJK character begins with a higher byte."""
_IDEOGRAPHS = ("\u3400", "\u9fff")
_CJK_RANGES = (
    ("\u3005", "\u3007"),
    ("\u3040", "\u30ff"),
    _IDEOGRAPHS,
    ("\uac00", "\ud7a3"),
    ("\uf900", "\ufaff"),
    ("\U00020000", "\U000323af"),
)


def fold(text: str) -> str:
    """A stretch of a text folds to a stretch of the folded text, which substring search relies on."""
    if text.isascii():
        return text.lower()
    unusual = unusual_characters(text)
    # Arrows and box lines are common in tool output, and fold to themselves.
    if len(unusual) * 4 < len(text) and _fold_unicode(unusual) == unusual:
        return text.encode().lower().decode()
    return _fold_unicode(text)


def unfold(text: str, spans: Sequence[Span]) -> list[Span]:
    """Turn spans of `fold(text)` into spans of `text`."""
    unusual = set() if text.isascii() else set(unusual_characters(text))
    if any(map(_may_join, unusual)):
        ends = list(accumulate(_growths(text)))
    elif all(_folded_length(character) == 1 for character in unusual):
        return list(spans)
    else:
        ends = list(accumulate(map(_folded_length, text)))
    # The second search takes in the accents that follow a span's last letter.
    return [
        (bisect_right(ends, start), max(bisect_right(ends, end), bisect_right(ends, end - 1) + 1))
        for start, end in spans
    ]


def is_cjk(character: str) -> bool:
    return character >= "\u3005" and any(low <= character <= high for low, high in _CJK_RANGES)


def cjk_in_pairs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each word alone, but a run of CJK characters in overlapping pairs, since one says too little."""
    for cjk, group in groupby(words, lambda word: is_cjk(word[0])):
        run = list(group)
        yield from pairwise(run) if cjk and len(run) > 1 else zip(run)


def space_out_cjk(folded: str) -> str:
    """Make each Chinese, Japanese or Korean character a word, as these are written without spaces."""
    return _spaced(_split_at(_CJK_RANGES, folded))


def fold_and_space_out(sanitised: str) -> tuple[str, str]:
    """`space_out_cjk(fold(text))` for bulk work, and what that has besides CJK characters.

    Ideographs fold to themselves and join with nothing, so a NUL stands for each run while the rest folds.
    """
    pieces = _split_at((_IDEOGRAPHS,), sanitised)
    rest = _split_at(_CJK_RANGES, fold("\0".join(pieces[::2])))
    pieces[::2] = _spaced(rest).split("\0")
    return _spaced(pieces), "".join(rest[::2])


def _split_at(ranges: Ranges, text: str) -> list[str]:
    """Every second piece is a run of characters in the ranges. The first test is the quicker by far."""
    may_hold_any = not text.isascii() and text.encode(errors="surrogatepass").translate(None, _BELOW_CJK)
    return _runs_in(ranges).split(text) if may_hold_any else [text]


def _spaced(pieces: list[str]) -> str:
    pieces[1::2] = [run.replace("", " ") for run in pieces[1::2]]
    return "".join(pieces)


def _fold_unicode(text: str) -> str:
    """Normalising sorts each run of combining marks in quadratic time, so long runs are done in pieces."""
    # These two count as letters, and decompose to marks.
    text = text.replace("\uff9e", "\u3099").replace("\uff9f", "\u309a")
    # Looking at a sample first spares Chinese text a pass that would cost half as much again.
    if len(text) < _LONGEST_RUN or not _runs_of(_LONGEST_RUN // _STRIDE).search(text[::_STRIDE]):
        return _normalised(text)
    cuts = [run.end() for run in _runs_of(_LONGEST_RUN).finditer(text)]
    return "".join(_normalised(text[start:end]) for start, end in pairwise([0, *cuts, len(text)]))


def _normalised(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _accents().sub("", decomposed))


@cache
def _folded_length(character: str) -> int:
    return len(_normalised(character))


@cache
def _may_join(character: str) -> bool:
    """A mark that is kept, or a Korean vowel or final. Whether it does depends on what it follows."""
    first = _normalised(character)[:1]
    return bool(first) and ("\u1160" <= first <= "\u11ff" or unicodedata.category(first)[0] == "M")


def _growths(text: str) -> Iterator[int]:
    """How much each character adds to the folded text."""
    last = ""
    for character in text:
        joined = _short_normalised(last + character if _may_join(character) else character)
        yield len(joined) - len(last) * _may_join(character)
        last = joined[-1:] or last


_short_normalised = lru_cache(maxsize=8192)(_normalised)


@cache
def _accents() -> re.Pattern[str]:
    return re.compile(_ACCENTS)


@cache
def _runs_of(length: int) -> re.Pattern[str]:
    """No combining mark is a word character, an arrow or a box line."""
    return re.compile(rf"[^\0-\x7f\u2190-\u2bff\w]{{{length}}}")


@cache
def _runs_in(ranges: Ranges) -> re.Pattern[str]:
    return re.compile("([" + "".join(f"{low}-{high}" for low, high in ranges) + "]+)")
