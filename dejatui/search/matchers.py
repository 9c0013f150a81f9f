"""Finding a query in one text: the check behind `exact`, and the source of every highlight."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from dejatui.errors import UsageError
from dejatui.text.fold import Span, fold, is_cjk, unfold

SHORT = 3
"""A term with fewer characters is inside too many words to be worth marking there."""


class Matcher:
    """Finds nothing: for a list of recent sessions."""

    def holds(self, text: str) -> bool:
        return False

    def occurrences(self, text: str, most: int | None = None) -> list[list[Span]]:
        """For each thing sought, its first `most` spans in the text."""
        return []

    def spans(self, text: str) -> list[Span]:
        """What to highlight, in order, with no overlaps."""
        merged: list[Span] = []
        for start, end in sorted(span for spans in self.occurrences(text) for span in spans):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged


class Substrings(Matcher):
    """Every needle, anywhere."""

    def __init__(self, needles: Sequence[str]) -> None:
        self._needles = sorted(needles, key=len, reverse=True)

    def holds(self, text: str) -> bool:
        folded = fold(text)
        return all(needle in folded for needle in self._needles)

    def occurrences(self, text: str, most: int | None = None) -> list[list[Span]]:
        folded = fold(text)
        found = [list(islice(self._find(folded, needle), most)) for needle in self._needles]
        mapped = iter(unfold(text, [span for spans in found for span in spans]))
        return [list(islice(mapped, len(spans))) for spans in found]

    def _find(self, folded: str, needle: str) -> Iterator[Span]:
        if len(needle) >= SHORT:
            return _everywhere(folded, needle)
        starts = (span for span in _everywhere(folded, needle) if _is_edge(folded, span[0]))
        first = next(starts, None)
        return chain([first], starts) if first else islice(_everywhere(folded, needle), 1)


class Words(Substrings):
    """Any of the needles, as whole words."""

    def holds(self, text: str) -> bool:
        folded = fold(text)
        return any(has_word(folded, needle) for needle in self._needles)

    def _find(self, folded: str, needle: str) -> Iterator[Span]:
        return _as_word(folded, needle) if needle in folded else iter(())


class Pattern(Matcher):
    """A regular expression, in linear time. It ignores case, and `^` and `$` go by lines."""

    def __init__(self, source: str) -> None:
        import re2

        options = re2.Options()
        options.case_sensitive, options.log_errors, options.never_capture = False, False, True
        try:
            re2.compile(source, options)
            self._compiled = re2.compile(f"(?m){source}", options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise UsageError(f"That is not a regular expression that RE2 accepts: {reason}") from None

    def holds(self, text: str) -> bool:
        return self._compiled.search(text.encode()) is not None

    def occurrences(self, text: str, most: int | None = None) -> list[list[Span]]:
        spans = (match.span() for match in self._compiled.finditer(text))
        return [[span for span in islice(spans, most) if span[0] < span[1]]]


def has_word(folded: str, word: str) -> bool:
    return word in folded and any(_as_word(folded, word))


def _as_word(folded: str, word: str) -> Iterator[Span]:
    return (
        span for span in _everywhere(folded, word) if _is_edge(folded, span[0]) and _is_edge(folded, span[1])
    )


def _everywhere(folded: str, needle: str) -> Iterator[Span]:
    start = folded.find(needle)
    while start >= 0:
        yield start, start + len(needle)
        start = folded.find(needle, start + len(needle))


def _is_edge(folded: str, at: int) -> bool:
    """Whether a word may begin or end there."""
    pair = folded[max(at - 1, 0) : at + 1]
    return len(pair) < 2 or not pair.isalnum() or is_cjk(pair[0]) or is_cjk(pair[1])
