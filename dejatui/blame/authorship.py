"""Which edit last wrote each line of a text.

The edits are undone, newest first, on a copy of the text. Each takes the lines that it added and puts
back those that it removed, so that the one before finds the text much as it left it. Changes that nobody
recorded stay in the copy, and are never taken.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from dejatui.blame.alignment import Alignment, align, is_distinctive, says_little
from dejatui.blame.hunks import (
    ADDED,
    KEPT,
    REMOVED,
    Hunk,
    Step,
    comparable,
    hunks_of,
    interchangeable,
    widened,
    without_rewrites,
)

_SHORTEST_FRAGMENT = 4
_FEWEST_LINES_BY_NUMBER = 3
_FARTHEST_BREAK = 200


def authors(lines: Sequence[str], steps: Sequence[Step]) -> list[int | None]:
    """For each line, the place of its step. `steps` are oldest first."""
    history = hunks_of(steps)
    past = _Past(lines, _recurring(hunk for hunks in history for hunk in hunks))
    for author, hunks in reversed(list(enumerate(history))):
        past.undo(hunks, author)
    return past.authors


def _recurring(hunks: Iterable[Hunk]) -> set[str]:
    """Lines that the file is known to have held twice at once."""
    held: set[str] = set()
    recurring: set[str] = set()
    for hunk in hunks:
        after = Counter(hunk.after)
        recurring.update([line for line, count in after.items() if count > 1])
        if hunk.whole:
            held = set(after)
            continue
        held.difference_update(hunk.before)
        marked = zip(hunk.signs, hunk.lines, strict=True)
        recurring.update(line for sign, line in marked if sign == ADDED and line in held)
        held.update(after)
    return recurring


class _Past:
    def __init__(self, lines: Sequence[str], recurring: set[str]) -> None:
        self.authors: list[int | None] = [None] * len(lines)
        self._text = [comparable(line) for line in lines]
        self._counts = Counter(self._text)
        self._recurring = recurring | {line for line, count in self._counts.items() if count > 1}
        self._today: list[int | None] = list(range(len(lines)))
        """For each line of the copy, the line of today's text that it is, while that can still be taken."""
        self._loose: set[int | None] = set()
        """Lines of today's text that an edit's hunk ended with, so that one side of them went unchecked."""
        self._contested: dict[str, int] = {}
        """Lines that are there though an edit removed them, or not where one added them, with that edit."""
        self._undone: set[tuple[str, tuple[str, ...]]] = set()

    def undo(self, hunks: list[Hunk], author: int) -> None:
        # From the bottom up, which keeps the recorded line numbers true.
        for hunk in reversed(hunks):
            self._undo(hunk, author)

    def _undo(self, hunk: Hunk, author: int) -> None:
        if hunk.ragged:
            hunk = self._in_whole_lines(hunk)
        places, doubtful, loose, breaks, _ = self._find(hunk)
        change = hunk.signs, tuple(hunk.lines)
        if change in self._undone and len(places) < len(hunk.after):
            # It was taken back and made again, which explains why it does not fit.
            return
        self._undone.add(change)
        for twin in doubtful.union(places[own] for own in interchangeable(hunk) if own in places):
            self._today[twin] = None
        for broken in breaks if self._loose else ():
            self._disown_loose(broken)
        self._loose.update(self._today[place] for place in loose)
        start, end = (min(places.values()), max(places.values()) + 1) if places else (0, 0)
        if not hunk.whole:
            # Undoing gives a new neighbour to whatever stands at a broken end, which an older edit may fit.
            for beyond in [start - 1] * (start in breaks) + [end] * (end in breaks):
                if 0 <= beyond < len(self._text) and says_little(self._text[beyond]):
                    self._today[beyond] = None
        text, today = self._take_back(hunk, places, start, author)
        if hunk.whole:
            self._text, self._today, self._counts = text, today, Counter(text)
        else:
            self._counts.subtract(self._text[start:end])
            self._counts.update(text)
            self._text[start:end], self._today[start:end] = text, today

    def _take_back(
        self, hunk: Hunk, places: dict[int, int], start: int, author: int
    ) -> tuple[list[str], list[int | None]]:
        """Credits what it added. Gives its part of the copy as that stood before, with today's numbers."""
        text: list[str] = []
        today: list[int | None] = []
        own, done = 0, start
        for sign, lines in hunk.runs:
            if sign == REMOVED:
                if places:
                    text += lines
                    today += [None] * len(lines)
                for line in lines:
                    self._contest(line, author)
                continue
            found = map(places.get, range(own, own := own + len(lines)))
            if sign == KEPT and hunk.whole:
                text += lines
                today += [None if place is None else self._today[place] for place in found]
                continue
            for line, place in zip(lines, found, strict=True):
                if place is None:
                    if sign != KEPT:
                        self._contest(line, author)
                    continue
                if place > done and not hunk.whole:
                    text += self._text[done:place]
                    # The hunk shows that these were not there yet, so no earlier edit wrote them.
                    today += [None] * (place - done)
                done, number = place + 1, self._today[place]
                if sign == KEPT:
                    text.append(line)
                    today.append(number)
                elif sign == ADDED and number is not None and self._contested.get(line, author) == author:
                    self.authors[number] = author
        return text, today

    def _disown_loose(self, place: int) -> None:
        """Something unrecorded happened here, and may have brought an equal line up to a later edit's end."""
        before = self._today[max(place - _FARTHEST_BREAK, 0) : place][::-1]
        after = self._today[place : place + _FARTHEST_BREAK]
        low = next((number for number in before if number is not None), -1)
        high = next((number for number in after if number is not None), len(self.authors))
        for number in range(low + 1, high):
            if number in self._loose:
                self.authors[number] = None

    def _contest(self, line: str, author: int) -> None:
        if self._counts.get(line) and line not in self._recurring and is_distinctive(line):
            self._contested.setdefault(line, author)

    def _find(self, hunk: Hunk) -> Alignment:
        after, start = hunk.after, hunk.start
        found = align(after, self._text, self._counts, whole=hunk.whole, recurring=self._recurring)
        if (
            not found.places
            and start is not None
            and len(after) >= _FEWEST_LINES_BY_NUMBER
            and self._text[start : start + len(after)] == after
            and any(map(is_distinctive, after))
        ):
            return Alignment(dict(enumerate(range(start, start + len(after)))), set(), set(), [], [])
        for block in found.closed:
            # Its closing line is its own, unless undoing put the block together.
            first = self._today[block.start]
            if first is not None and self._today[block.start : block.stop] == [
                *range(first, first + len(block))
            ]:
                found.doubtful.difference_update(block)
        return found

    def _in_whole_lines(self, hunk: Hunk) -> Hunk:
        """Completed from the one place that holds its new text, if there is just one."""
        after = hunk.after
        part = "\n".join(after)
        if not after or (self._counts.get(after[0]) and self._counts.get(after[-1])):
            return hunk
        if len(part.strip()) < _SHORTEST_FRAGMENT or not is_distinctive(part):
            return hunk
        before, found, rest = "\n".join(self._text).partition(part)
        if not found or part in rest:
            return hunk
        head, tail = before[before.rfind("\n") + 1 :], rest.partition("\n")[0]
        splits_word = (head and (head[-1] + part[0]).isalnum()) or (tail and (part[-1] + tail[0]).isalnum())
        if splits_word:
            return hunk
        return without_rewrites(widened(hunk, head, tail))
