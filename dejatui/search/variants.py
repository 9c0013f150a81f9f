"""The words of the index that may stand in for a typed one: other forms, longer words, spelling fixes."""

from itertools import takewhile

from dejatui.index.terms import Terms, stems
from dejatui.search.english import irregular_forms

FORM, PART, FIX = 0.8, 0.7, 0.7
"""What each kind of variant is worth, the typed word being 1."""

_MOST_FORMS, _MOST_PARTS, _MOST_FIXES = 8, 4, 3
_SHORTEST_FIXED, _LONGEST_FIXED, _TWO_EDITS_FROM = 4, 40, 8
_RARE = 3
_LIKELIER = 20
"""A rare word may be a typo that someone also made, if a word one edit away is this much commoner."""


def variants_of(terms: Terms, word: str) -> dict[str, float]:
    """Only words that the index holds, the typed one first."""
    found = {word: 1.0} if terms.frequency(word) else {}
    for form in forms_of(terms, word):
        found.setdefault(form, FORM)
    if not found and len(word) >= 2:
        found = dict.fromkeys(_longer_words(terms, word), PART)
    known = sum(map(terms.frequency, found))
    if known <= _RARE and _SHORTEST_FIXED <= len(word) <= _LONGEST_FIXED and not word.isdigit():
        for fix in _fixes(terms, word, known):
            found.setdefault(fix, FIX)
    return found


def forms_of(terms: Terms, word: str) -> list[str]:
    if len(word) < 2 or not (word.isascii() and word.isalpha()):
        return []
    [stem] = stems([word])
    family = irregular_forms(word) or irregular_forms(stem)
    if family:
        word = family[0]
        [stem] = stems([word])
    # A stem's last vowel may not be in its other forms: hope and hoping, studi and study.
    root = stem[:-1] if len(stem) > 3 and stem[-1] in "eiy" else stem
    start = "".join(
        letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, root, strict=False))
    )
    nearby = [other for other, _ in terms.completions(start, 200)] if len(start) > 1 else []
    regular = [other for other, its in zip(nearby, stems(nearby), strict=True) if its == stem]
    return regular[:_MOST_FORMS] + [form for form in family if terms.frequency(form)]


def _longer_words(terms: Terms, part: str) -> list[str]:
    begun = [word for word, _ in terms.completions(part, _MOST_PARTS)]
    return begun or sorted(terms.words_holding(part, False, 50), key=terms.frequency)[-_MOST_PARTS:]


def _fixes(terms: Terms, word: str, known: int) -> list[str]:
    """One edit spoils the word's start or its end but not both, so those narrow the vocabulary."""
    edits = 2 if len(word) >= _TWO_EDITS_FROM and not known else 1
    middle = len(word) // 2
    start, end = word[: min(middle, 3)], word[max(middle + 1, len(word) - 4) :]
    nearby = [other for other, count in terms.completions(start, None) if count > known * _LIKELIER]
    if not known:
        nearby += terms.words_holding(end, True, None) if len(end) > 1 else _first_pair_swapped(terms, word)
    nearby = [other for other in set(nearby) if abs(len(other) - len(word)) <= edits and other != word]
    if known:
        # Most rare words are simply rare, and this spares them the cost of loading rapidfuzz.
        nearby = [other for other in nearby if len(set(other) ^ set(word)) <= 2]
    if not nearby:
        return []

    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    near = process.extract(word, nearby, scorer=OSA.distance, score_cutoff=edits, limit=None)
    nearest = [other for other, distance, _ in near if distance == near[0][1]]
    return sorted(nearest, key=lambda other: (-terms.frequency(other), other))[:_MOST_FIXES]


def _first_pair_swapped(terms: Terms, word: str) -> list[str]:
    """A four-letter word's end is too short to look for, so the commonest slips are tried directly."""
    swaps = (word[1] + word[0] + word[2:], word[0] + word[2] + word[1] + word[3:])
    return [swap for swap in swaps if terms.frequency(swap)]
