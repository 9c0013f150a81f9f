"""The words of a prompt that may say what it is about."""

from dejatui.index.term_schema import words_of
from dejatui.index.terms import Terms
from dejatui.search.english import STOP_WORDS
from dejatui.text.fold import cjk_in_pairs, fold, is_cjk

_END_READ, _MOST_WEIGHED = 3000, 120


def ends_of(prompt: str) -> str:
    """Of a long paste, the start and the end: that is where the question and the error stand."""
    return prompt if len(prompt) <= 2 * _END_READ else f"{prompt[:_END_READ]}\n{prompt[-_END_READ:]}"


def telling_words(text: str) -> list[str]:
    """Folded and in order. Chinese, Japanese and Korean count in overlapping pairs."""
    words = map("".join, cjk_in_pairs(words_of(fold(text))))
    return [word for word in words if len(word) > 1 and word not in STOP_WORDS]


def worth_weighing(words: list[str]) -> list[str]:
    """Each once, and of very many the first and the last."""
    kept = list(dict.fromkeys(words))
    kept[_MOST_WEIGHED // 2 : -_MOST_WEIGHED // 2] = []
    return kept


def most_holding(index: Terms, word: str) -> int:
    """How many messages hold it as it is. For a pair of characters, that many at most."""
    return min(map(index.frequency, word if is_cjk(word[0]) else [word]))
