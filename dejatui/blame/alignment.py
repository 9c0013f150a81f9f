"""Finding a passage's lines again in a text that may have changed around them and among them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from dejatui.text.versions import MARKER_PATTERN

_WORD = re.compile(rf"{MARKER_PATTERN}|([^\W_]+)")
_BOILERPLATE = re.compile(
    "|begin|break|catch|continue|default|div|do|done|e|else|end|endif|err|error|esac|except|exception|false"
    "|fi|finally|if|nil|none|null|ok|pass|raise|return|self|then|this|true|try|undefined|0|1"
)
_BRACKET = re.compile(r"[][(){}]")
_CLOSING = re.compile(r"( *)[}\])]")
_TELLING_LENGTH = 30
_SAYS_MUCH = 4
_FARTHEST_DRIFT = 40
"""How many lines may have come between a line and the rest of its passage."""

Pair = tuple[int, int]
"""A line's place in the passage, and in the text."""


class Alignment(NamedTuple):
    places: dict[int, int]
    """From the passage's lines to the text's, both rising."""
    doubtful: set[int]
    """Lines of the text that could be taken for one another."""
    loose: set[int]
    """Lines of the text that match up to an end of the passage, with an anchor on one side only."""
    breaks: list[int]
    """Where the two differ: at this line of the text, or just before it."""
    closed: list[range]
    """Blocks of the text that are doubtful only because whole blocks were put in after them."""


@lru_cache(maxsize=1 << 14)
def is_distinctive(line: str) -> bool:
    """Whether it says more than `}` or `return None`, which anyone might have written anywhere."""
    return any(not _BOILERPLATE.fullmatch((word[1] or "").lower()) for word in _WORD.finditer(line))


def align(
    passage: Sequence[str],
    text: list[str],
    counts: Mapping[str, int],
    *,
    whole: bool = False,
    recurring: Container[str] = (),
) -> Alignment:
    """Distinctive lines that both hold just once are anchors, and the others follow from those.

    `counts` tallies `text`. With `whole`, the two begin and end together. Lines known to be `recurring`
    are no anchors, since the copy that is left may be another.
    """
    anchors = _anchors(passage, text, counts, whole, recurring)
    found = Alignment(dict(anchors), set(), set(), [], [])
    if whole:
        anchors = [(-1, -1), *anchors, (len(passage), len(text))]
    elif anchors:
        _extend(found, passage, text, anchors[0], -1)
        _extend(found, passage, text, anchors[-1], 1)
    if anchors:
        _fill_between(found, passage, text, anchors, 0, len(anchors) - 1)
    return found


def says_little(line: str) -> bool:
    """Short enough for someone to have written its like by chance."""
    return len(line.strip()) < _TELLING_LENGTH


def _anchors(
    passage: Sequence[str], text: list[str], counts: Mapping[str, int], whole: bool, recurring: Container[str]
) -> list[Pair]:
    own_counts = Counter(passage)
    pairs: list[Pair] = []
    place_of = dict(zip(text, range(len(text)), strict=True)).__getitem__ if len(passage) > 40 else text.index
    shift, in_order = 0, True
    for own, line in enumerate(passage):
        if line not in recurring and counts.get(line) == 1 and own_counts[line] == 1 and is_distinctive(line):
            if not (0 <= own + shift < len(text) and text[own + shift] == line):
                shift = place_of(line) - own
                in_order = in_order and not (pairs and own + shift < pairs[-1][1])
            pairs.append((own, own + shift))
    if not in_order:
        # Where two orders are equally good, either line may be the one that moved.
        mirrored = _longest_rising([(-own, -other) for own, other in reversed(pairs)])
        pairs = sorted(set(_longest_rising(pairs)) & {(-own, -other) for own, other in mirrored})
    if whole:
        return pairs
    if len(pairs) > 1 or sum(map(is_distinctive, passage)) >= _SAYS_MUCH:
        shifts = Counter(other - own for own, other in pairs)
        pairs = [
            (own, other)
            for own, other in pairs
            if shifts[other - own] > 1 or not _may_be_namesake(passage, text, own, other)
        ]
    return pairs if len(pairs) < 2 else _without_strays(pairs)


def _may_be_namesake(passage: Sequence[str], text: list[str], own: int, other: int) -> bool:
    """A short line that has lost both its neighbours."""
    if not says_little(passage[own]):
        return False
    return not any(
        0 <= own + step < len(passage)
        and 0 <= other + step < len(text)
        and passage[own + step] == text[other + step]
        and is_distinctive(text[other + step])
        for step in (-1, 1)
    )


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    ends: list[int] = []
    lengths = []
    for _, other in pairs:
        lengths.append(length := bisect_left(ends, other))
        ends[length : length + 1] = [other]
    chain: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _without_strays(pairs: list[Pair]) -> list[Pair]:
    """A line far from all the others of its passage is more likely a namesake."""
    shifts = [other - own for own, other in pairs]
    near = [False, *(abs(one - following) <= _FARTHEST_DRIFT for one, following in pairwise(shifts)), False]
    return [pair for at, pair in enumerate(pairs) if near[at] or near[at + 1]]


def _extend(found: Alignment, passage: Sequence[str], text: list[str], anchor: Pair, step: int) -> None:
    """Past the outermost anchor nothing bounds a match, so it is sure only if it reaches the end."""
    own, other = anchor
    reached: list[int] = []
    while 0 <= (own := own + step) < len(passage):
        if not (0 <= (other := other + step) < len(text) and text[other] == passage[own]):
            found.doubtful.update(reached)
            found.breaks.append(other + (step < 0))
            return
        found.places[own] = other
        reached.append(other)
    found.loose.update(reached)
    if 0 <= other + step < len(text):
        # An equal line just past the end may be the passage's own, pushed away by this one.
        found.doubtful.update(place for place in reached if text[place] == text[other + step])


def _fill_between(
    found: Alignment, passage: Sequence[str], text: list[str], anchors: list[Pair], first: int, last: int
) -> None:
    """By halves, since most of a long file is unchanged, and comparing it at once is quick."""
    (own, other), (own_end, other_end) = anchors[first], anchors[last]
    if own_end - own == last - first:
        return
    if last == first + 1:
        _fill(found, passage, text, (own + 1, other + 1), (own_end, other_end))
    elif own_end - own == other_end - other and passage[own + 1 : own_end] == text[other + 1 : other_end]:
        found.places.update(zip(range(own + 1, own_end), range(other + 1, other_end), strict=True))
    else:
        middle = (first + last) // 2
        _fill_between(found, passage, text, anchors, first, middle)
        _fill_between(found, passage, text, anchors, middle, last)


def _fill(found: Alignment, passage: Sequence[str], text: list[str], start: Pair, end: Pair) -> None:
    """Match the lines between two anchors, from both ends."""
    own, other = start
    old, new = passage[own : end[0]], text[other : end[1]]
    shortest = min(len(old), len(new))
    head = tail = 0
    while head < shortest and old[head] == new[head]:
        found.places[own + head] = other + head
        head += 1
    if head == len(old) == len(new):
        return
    found.breaks.append(other + head)
    while head + tail < shortest and old[~tail] == new[~tail]:
        tail += 1
        found.places[own + len(old) - tail] = other + len(new) - tail
    before, after = Counter(old), Counter(new)
    unsure = {line for line in before if before[line] != after[line]}
    # The lines that border on the change may have come with it.
    unsure.update(old[max(head - 1, 0) : len(old) - tail + 1])
    found.doubtful.update(place for place, line in enumerate(new, other) if line in unsure)
    if head and head + tail == len(old) and _is_balanced(new[head : len(new) - tail]):
        closing = max((at for at in range(head) if old[at]), default=0)
        block = _block_ending(passage, text, own + closing, other + closing)
        if block and _is_balanced(text[block.start + 1 : block.stop - 1]):
            found.closed.append(block)


def _is_balanced(lines: Sequence[str]) -> bool:
    depths = [0, *accumulate(1 if mark in "{[(" else -1 for mark in _BRACKET.findall("".join(lines)))]
    return min(depths) == depths[-1] == 0


def _block_ending(passage: Sequence[str], text: list[str], own: int, other: int) -> range:
    """Its places in the text, if it stands unchanged from its opening bracket to a closing one here."""
    if closing := _CLOSING.match(passage[own]):
        for back in range(1, min(own, other) + 1):
            if (line := passage[own - back]) != text[other - back]:
                break
            if line and not line.startswith(closing[1] + " "):
                opens = (
                    line.startswith(closing[1]) and line.endswith(("{", "[", "(")) and is_distinctive(line)
                )
                return range(other - back, other + 1) if opens else range(0)
    return range(0)
