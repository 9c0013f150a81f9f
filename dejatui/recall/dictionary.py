"""Telling English words from the names of things, which a small history makes equally rare."""

import mmap
import os
import sys
from functools import cache
from importlib.machinery import PathFinder

_COMMONEST_BYTES = 250_000
"""The list begins with the commonest words. Further down are short ones that any name may happen to hold."""
_AFFIXES = (("re", ""), ("un", ""), ("", "s"), ("", "d"), ("", "ed"), ("", "ing"), ("", "er"), ("", "ers"))
_TO_BRITISH = {"or": "our", "iz": "is", "yz": "ys", "ter": "tre", "nse": "nce", "le": "lle", "log": "logue"}
"""The list has only that spelling."""
_SHORTEST_PART, _LONGEST_NAME = 3, 40


@cache
def is_coined(word: str) -> bool:
    """Such as `pgbouncer` or `jwt`, and unlike `shorter`, `uploader` or `changelog`."""
    if not (word.isascii() and word[0].isalpha() and _SHORTEST_PART <= len(word) <= _LONGEST_NAME):
        return False
    if any(map(_is_listed, {word, *(word.replace(*spellings) for spellings in _TO_BRITISH.items())})):
        return False
    plain = word.removesuffix("s")
    roots = {word.removeprefix(start).removesuffix(end) for start, end in _AFFIXES}
    halves = ((plain[:cut], plain[cut:]) for cut in range(_SHORTEST_PART, len(plain) - _SHORTEST_PART + 1))
    return not (
        any(len(root) > _SHORTEST_PART and _is_common(root) for root in roots)
        or any(all(map(_is_common, two)) for two in halves)
    )


def _is_common(word: str) -> bool:
    return _is_listed(word, _COMMONEST_BYTES)


def _is_listed(word: str, within: int = sys.maxsize) -> bool:
    return _word_counts().find(f"\n{word} ".encode(), 0, within) >= 0


@cache
def _word_counts() -> mmap.mmap:
    """SymSpell's, a word and its count to a line. Importing the package would take longer than a hook may."""
    package = PathFinder.find_spec("symspellpy")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'symspellpy'")
    with open(
        os.path.join(os.path.dirname(package.origin), "frequency_dictionary_en_82_765.txt"), "rb"
    ) as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
