"""Recorded diffs of every shape, as hunks of whole lines in which only real changes are marked."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from dejatui.blame.alignment import align, is_distinctive
from dejatui.sources.patches import replacement

KEPT, ADDED, REMOVED, UNCLEAR = " ", "+", "-", "?"
"""An unclear line is there after the edit, which may or may not have written it."""

_NUMBERS = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_CHANGE = re.compile(r"(?<!-)-++\++")
_CONTEXT = re.compile(" +")
_RUN = re.compile(r" +|\++|-+|\?+")
_LINE_START = re.compile(r"\n(?: *+[0-9]++(?:→|  |\| ?|: ?| \| ?))?")
_READS_CONSULTED = 4
_MOST_OCCURRENCES = 50

Reader = Callable[[], str]


class Step(NamedTuple):
    """One edit of a file."""

    diff: str
    writes_all: bool = False
    reads: Sequence[Reader] = ()
    """What agents were shown of the file since the step before. Loaded only if the diff says too little."""


class Hunk(NamedTuple):
    signs: str
    lines: list[str]
    start: int | None = None
    """Where it stood after the edit, from 0, if that was recorded."""
    whole: bool = False
    """It is all of the file."""
    ragged: bool = False
    """It may begin or end within a line."""

    @property
    def before(self) -> list[str]:
        return [line for sign, line in zip(self.signs, self.lines, strict=True) if sign in (KEPT, REMOVED)]

    @property
    def after(self) -> list[str]:
        if REMOVED not in self.signs:
            return self.lines
        return [line for sign, line in zip(self.signs, self.lines, strict=True) if sign != REMOVED]

    @property
    def runs(self) -> Iterator[tuple[str, list[str]]]:
        """Each stretch of lines with one sign."""
        return ((run[0][0], self.lines[run.start() : run.end()]) for run in _RUN.finditer(self.signs))


def comparable(text: str) -> str:
    """Claude Code records the tabs in its patches as two spaces."""
    return text.replace("\t", "  ")


def hunks_of(steps: Iterable[Step]) -> list[list[Hunk]]:
    """For each step, oldest first. What earlier ones showed of the file fills the gaps in later ones."""
    known, found = _Known(), []
    for step in steps:
        known.reads += step.reads
        hunks = [one for hunk in _parse(step.diff) for one in known.completed(hunk, step.writes_all)]
        for hunk in hunks:
            known.learn(hunk)
        found.append([without_rewrites(hunk) for hunk in hunks])
    return found


def widened(hunk: Hunk, head: str, tail: str) -> Hunk:
    """With the rest of its first and last lines."""
    old, new = (head + "\n".join(side) + tail + "\n" for side in (hunk.before, hunk.after))
    return next(_parse(replacement(old, new)))


def interchangeable(hunk: Hunk) -> set[int]:
    """Places in its `after` where the context beside a change is also in the change.

    Old and new text do not say which of such equal lines is the one that stayed.
    """
    signs, lines = hunk.signs, hunk.lines
    if hunk.start is not None or hunk.whole or KEPT not in signs:
        return set()
    changed = {line for sign, line in zip(signs, lines, strict=True) if sign != KEPT}
    beside: set[int] = set()
    for context in _CONTEXT.finditer(signs):
        start, end = context.span()
        for reach in [range(start, end)] * (start > 0) + [range(start, end)[::-1]] * (end < len(signs)):
            beside.update(takewhile(lambda at: lines[at] in changed, reach))
    equal = {lines[at] for at in beside}
    staying = (at for at, sign in enumerate(signs) if sign != REMOVED and equal)
    return {
        own for own, at in enumerate(staying) if at in beside or (signs[at] != KEPT and lines[at] in equal)
    }


def without_rewrites(hunk: Hunk) -> Hunk:
    """Lines that it removes only to put them back become context."""
    signs: list[str] = []
    lines: list[str] = []
    done = 0
    for change in _CHANGE.finditer(hunk.signs):
        start, end = change.span()
        middle = hunk.signs.index(ADDED, start)
        old, new = hunk.lines[start:middle], hunk.lines[middle:end]
        if not set(old).isdisjoint(new):
            own_signs, own_lines = zip(*_compared(old, new), strict=True)
            signs += [hunk.signs[done:start], *own_signs]
            lines += [*hunk.lines[done:start], *own_lines]
            done = end
    if not done:
        return hunk
    return hunk._replace(signs="".join(signs) + hunk.signs[done:], lines=lines + hunk.lines[done:])


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    if len(old) == len(new) == 1 and "[redacted:" in old[0]:
        # Nothing else changed here, so the masked value did.
        yield from ((REMOVED, old[0]), (ADDED, new[0]))
        return
    counts = Counter(old)
    places, doubtful, *_ = align(new, old, counts, whole=True)
    sure = {own: other for own, other in places.items() if other not in doubtful}
    left_over = counts - Counter(old[other] for other in sure.values())
    done = 0
    for own, line in enumerate(new):
        if own in sure:
            yield from ((REMOVED, gone) for gone in old[done : sure[own]])
            yield KEPT, line
            done = sure[own] + 1
        else:
            yield UNCLEAR if line in left_over else ADDED, line
    yield from ((REMOVED, gone) for gone in old[done:])


def _parse(diff: str) -> Iterator[Hunk]:
    signs: list[str] = []
    lines: list[str] = []
    start, whole, diff = None, False, comparable(diff)
    if diff.startswith(ADDED) and diff.count("\n") == diff.count("\n+"):
        # A whole file, which is long.
        lines = diff[1:].split("\n+")
        yield Hunk(ADDED * len(lines), lines)
        return
    for line in [*diff.split("\n"), "@@"] if diff else ():
        sign = line[:1] or KEPT
        if sign in " +-":
            signs.append(sign)
            lines.append(line[1:])
        elif sign != "\\":
            if lines:
                yield Hunk("".join(signs), lines, start, whole)
            numbers = _NUMBERS.match(line)
            start = max(int(numbers[2]) - 1, 0) if numbers else None
            signs, lines, whole = [], [], line.startswith("@@ -0,0 +1")


def _without_numbers(shown: str) -> list[str]:
    """The lines of a read."""
    return _LINE_START.split("\n" + shown)[1:]


class _Known:
    """The lines that the file is on record as having held."""

    def __init__(self) -> None:
        self.reads: list[Reader] = []
        self._ever: set[str] = set()
        self._lately: dict[str, None] = {}

    def learn(self, hunk: Hunk) -> None:
        self._ever.update(hunk.lines)
        if hunk.whole:
            self._lately.clear()
        elif REMOVED in hunk.signs:
            for line in hunk.before:
                self._lately.pop(line, None)
        self._lately.update(dict.fromkeys(hunk.after[1:-1] if hunk.ragged else hunk.after))

    def completed(self, hunk: Hunk, writes_all: bool) -> list[Hunk]:
        if not hunk.signs.strip(ADDED) and (hunk.whole or hunk.start is None):
            # New text with no word of the old: a whole file, or a sketch that repeats lines around a change.
            self._recall_all(len(hunk.lines))
            signs = "".join([KEPT if line in self._ever else ADDED for line in hunk.lines])
            return [hunk._replace(signs=signs, whole=hunk.whole or writes_all)]
        if hunk.start is not None or not (before := hunk.before):
            return [hunk]
        for end in dict.fromkeys((before[0], before[-1])):
            if not self._is_whole(end):
                self._recall_holders(end)
        return self._in_one_line(hunk, before[0]) if len(before) == 1 else [self._across_lines(hunk, before)]

    def _in_one_line(self, hunk: Hunk, part: str) -> list[Hunk]:
        """A hunk for each line that it may have changed. Those that it did not change will not be found."""
        if self._is_whole(part):
            return [hunk]
        holders = [line for line in self._lately if part in line]
        if not holders:
            return [hunk._replace(ragged=True)]
        return [widened(hunk, *line.split(part, 1)) for line in holders[-_MOST_OCCURRENCES:]]

    def _across_lines(self, hunk: Hunk, before: list[str]) -> Hunk:
        first, last = before[0], before[-1]
        opening, closing = self._holder(first, str.endswith), self._holder(last, str.startswith)
        if opening is None and closing is None:
            return hunk._replace(ragged=True)
        head, tail = (opening or "").removesuffix(first), (closing or "").removeprefix(last)
        return widened(hunk, head, tail) if head or tail else hunk

    def _holder(self, part: str, holds: Callable[[str, str], bool]) -> str | None:
        if self._is_whole(part):
            return part
        return next((line for line in reversed(self._lately) if holds(line, part)), None)

    def _is_whole(self, part: str) -> bool:
        """A common line that was removed in one place is likely to stand in others."""
        return part in self._lately or not part.strip() or (part in self._ever and not is_distinctive(part))

    def _recall_holders(self, part: str) -> None:
        """From the latest read that shows it. Taking in every line of every read would be slow."""
        for read in reversed(self.reads[-_READS_CONSULTED:]):
            shown, end = comparable(read()), 0
            while (found := shown.find(part, end)) >= 0:
                start, end = shown.rfind("\n", 0, found) + 1, shown.find("\n", found) % (len(shown) + 1)
                self._lately[_without_numbers(shown[start:end])[0]] = None
            if end:
                return

    def _recall_all(self, length: int) -> None:
        """From the latest reads, back to one that shows about as much as is being written."""
        for read in reversed(self.reads[-_READS_CONSULTED:]):
            shown = comparable(read())
            lines = _without_numbers(shown)
            self._ever.update(lines, shown.split("\n"))
            if len(lines) >= length * 0.9:
                break
