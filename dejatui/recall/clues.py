"""The telling words of a prompt, and how much of them one passage holds."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dejatui.index import terms
from dejatui.index.terms import Match, Terms, rarity
from dejatui.recall.everyday import is_everyday, is_of_the_trade, says_little
from dejatui.search.matchers import places
from dejatui.search.telling import ends_of, most_holding, telling_words, worth_weighing
from dejatui.search.variants import forms_of
from dejatui.text.fold import Span, fold, is_cjk, unfold

_MOST_CLUES, _MOST_FORMS = 12, 3
_UNSEEN_MESSAGES = 2000
"""Rarity is judged as if the index had these too, or in a new one no word could be rare."""
_WINDOW, _NEIGHBOURS = 300, 16
"""In characters: the stretch that is weighed, and the most between two words that stand together."""
_TRADE, _HAN_PAIR = 0.35, 0.6
"""How much of a word a word of the trade is, and a pair of Chinese characters, as those overlap."""
_ABSENT = 0.6
"""A word that the index lacks is the rarest of all, but may only be another way to put it."""
_PLACES_WEIGHED = 6
_SENTENCE_ENDS = (". ", "! ", "? ", "\n\n", "。")
_LONGEST_TEXT = 60_000


class Clue(NamedTuple):
    forms: tuple[str, ...]
    """As the index holds it."""
    match: Match
    weight: float
    is_code: bool
    """Written as only code is."""
    words: float
    """How many words it counts for."""


class Clues(NamedTuple):
    present: list[Clue]
    """The rarest of those that the index holds."""
    weight: float
    """Of every telling word, absent ones included."""
    pairs: set[frozenset[int]]
    """The places in `present` of clues that follow each other in the prompt."""


class Overlap(NamedTuple):
    held: list[Clue]
    pairs: float
    """What it adds, in words, that some of them stand together as they do in the prompt."""
    span: Span
    is_strewn: bool = False
    """Over several sentences."""

    @property
    def weight(self) -> float:
        return sum(clue.weight for clue in self.held)


def clues_in(index: Terms, prompt: str) -> Clues:
    # Hosts and leading folders are the same for everything in a project.
    prompt = " ".join(_end_of(piece) if "/" in piece else piece for piece in ends_of(prompt).split())
    names = {fold(name) for name in re.findall(r"[A-Za-z][a-z0-9]+[A-Z][a-z]\w*|[A-Z]+\d{3,}", prompt)}
    in_order = [word for word in telling_words(prompt) if not (is_everyday(word) or _is_small_number(word))]
    telling = worth_weighing(in_order)
    everything = index.messages + _UNSEEN_MESSAGES
    typed = {word: most_holding(index, word) for word in telling}
    # An absent word may still have another form, but in a paste most of them are ids.
    chosen = sorted(telling, key=lambda word: typed[word] or everything)[:_MOST_CLUES]
    weight = sum(rarity(typed[word], everything) * _ABSENT for word in telling if word not in chosen)
    present: list[Clue] = []
    place_of: dict[str, int] = {}
    for word in chosen:
        clue = _clue(index, word, word in names, everything)
        known = [one.forms for one in present]
        if clue.forms not in known:
            weight += clue.weight * (1 if clue.forms else _ABSENT)
            present += [clue] * bool(clue.forms)
        if clue.forms:
            place_of[word] = [*known, clue.forms].index(clue.forms)
    pairs = {
        frozenset(map(place_of.__getitem__, two)) for two in pairwise(in_order) if set(two) <= place_of.keys()
    }
    return Clues(present, weight, {pair for pair in pairs if len(pair) == 2})


def overlap_of(clues: Clues, text: str, title: str) -> Overlap:
    """In the text's best stretch. The session's title may supply words that the stretch takes as read."""
    text = text[:_LONGEST_TEXT]
    folded = fold(text)
    marks = sorted(_marks(clues.present, folded))
    best: list[tuple[int, int, int]] = []
    best_standing, stretch = (0.0, 0), (0, 0)
    for first, (start, _, _) in enumerate(marks):
        inside = [mark for mark in marks[first:] if mark[1] <= start + _WINDOW]
        ends = {clue: end for _, end, clue in reversed(inside)}
        stop = max(ends.values(), default=start)
        standing = sum(clues.present[clue].weight for clue in sorted(ends)), start - stop
        if standing > best_standing:
            best, best_standing, stretch = inside, standing, (start, stop)
    if not best:
        return Overlap([], 0, (0, 0))
    together = {
        frozenset((clue, other))
        for (_, end, clue), (start, _, other) in pairwise(best)
        if 0 <= start - end <= _NEIGHBOURS
    }
    pairs = sum(min(clues.present[clue].words for clue in pair) for pair in together & clues.pairs)
    own = {clue for _, _, clue in best}
    held = {*own, *(clue for _, _, clue in _marks(clues.present, fold(title)) if len(own) > 1)}
    [span] = unfold(text, [stretch])
    is_strewn = any(end in text[slice(*span)] for end in _SENTENCE_ENDS)
    return Overlap([clues.present[clue] for clue in sorted(held)], pairs, span, is_strewn)


def _end_of(address: str) -> str:
    """Of a path or a URL. Chinese puts no space between one and the words around it."""
    if not address.isascii():
        return address
    return "/".join(address.rstrip("/").split("/")[3 * ("://" in address) :][-2:])


def _is_small_number(word: str) -> bool:
    return len(word) <= 2 and word.isdigit()


def _clue(index: Terms, word: str, is_code: bool, everything: int) -> Clue:
    if is_cjk(word[0]):
        match = terms.phrase(list(word))
        messages = sum(index.counts(match).values())
        return Clue(
            (word,) * bool(messages), match, rarity(messages, everything) * _HAN_PAIR, False, _HAN_PAIR
        )
    share = _TRADE if is_of_the_trade(word) else 1
    # An importer is more than any mention of an import.
    others = [form for form in forms_of(index, word) if share < 1 or not says_little(form)]
    plural = [form for form in others if form.removesuffix("s") == word.removesuffix("s")]
    forms = {word, *plural, *others[:_MOST_FORMS]}
    frequencies = {form: count for form in sorted(forms) if (count := index.frequency(form))}
    weight = rarity(sum(frequencies.values()), everything) * share
    # A rare form of a common word is no more telling than the word.
    alike = [terms.word(form, weight / rarity(count, everything)) for form, count in frequencies.items()]
    return Clue(tuple(frequencies), terms.any_of(alike), weight, is_code, share)


def _marks(clues: Sequence[Clue], folded: str) -> Iterator[tuple[int, int, int]]:
    """Where each clue stands, with its place in the list."""
    for number, clue in enumerate(clues):
        for form in clue.forms:
            if form in folded:
                for start, end in places(folded, form, _PLACES_WEIGHED, starting=True, ending=True):
                    yield start, end, number
