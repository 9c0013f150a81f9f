"""Finding a query in one text: the check behind `exact`, and the source of every highlight."""

from collections.abc import Sequence
from itertools import islice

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
        # Folding other scripts takes far longer than looking, and mostly changes nothing that is sought.
        if not text.isascii() and all(needle in text for needle in self._needles):
            return True
        folded = fold(text)
        return all(needle in folded for needle in self._needles)

    def occurrences(self, text: str, most: int | None = None) -> list[list[Span]]:
        folded = fold(text)
        found = [self._find(folded, needle, most) if needle in folded else [] for needle in self._needles]
        if text.isascii():
            return found
        mapped = iter(unfold(text, [span for spans in found for span in spans]))
        return [list(islice(mapped, len(spans))) for spans in found]

    def _find(self, folded: str, needle: str, most: int | None) -> list[Span]:
        if len(needle) >= SHORT:
            return places(folded, needle, most)
        return places(folded, needle, most, starting=True) or places(folded, needle, 1)


class Words(Substrings):
    """Any of the needles, as whole words."""

    def holds(self, text: str) -> bool:
        folded = fold(text)
        return any(has_word(folded, needle) for needle in self._needles)

    def _find(self, folded: str, needle: str, most: int | None) -> list[Span]:
        return places(folded, needle, most, starting=True, ending=True)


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
        return self.holds_encoded(text.encode())

    def holds_encoded(self, text: bytes) -> bool:
        return self._compiled.search(text) is not None

    def occurrences(self, text: str, most: int | None = None) -> list[list[Span]]:
        spans = (match.span() for match in self._compiled.finditer(text))
        return [[span for span in islice(spans, most) if span[0] < span[1]]]


def has_word(folded: str, word: str) -> bool:
    return word in folded and bool(places(folded, word, 1, starting=True, ending=True))


def places(
    folded: str, needle: str, most: int | None, *, starting: bool = False, ending: bool = False
) -> list[Span]:
    """Where it stands, if need be only where it starts or ends a word."""
    spans: list[Span] = []
    start = folded.find(needle)
    while start >= 0 and len(spans) != most:
        end = start + len(needle)
        if not ((starting and _is_inside_word(folded, start)) or (ending and _is_inside_word(folded, end))):
            spans.append((start, end))
        start = folded.find(needle, end)
    return spans


def _is_inside_word(folded: str, at: int) -> bool:
    pair = folded[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and pair.isalnum() and (pair.isascii() or not any(map(is_cjk, pair)))
