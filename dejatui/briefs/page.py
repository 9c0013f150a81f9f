"""Filling a byte budget: the worthiest fragments go in first, and are then set in their own order."""

from collections.abc import Sequence
from typing import NamedTuple

NEW_LINE = "\n  "
_GAP = " …"
_GAP_BYTES = len(_GAP.encode())


class Fragment(NamedTuple):
    text: str
    worth: float
    joint: str = " "
    """What stands between it and the fragment before."""
    needs: int | None = None
    """An earlier fragment without which it makes no sense."""
    is_block: bool = False
    """Fenced, so nothing else may share its lines."""


class Entry:
    """One item of a list, which may be shown in part."""

    def __init__(self, lead: str, fragments: Sequence[Fragment], needs: "Entry | None" = None) -> None:
        self.lead, self.fragments, self.needs = lead, fragments, needs
        self.taken: set[int] = set()

    @property
    def is_whole(self) -> bool:
        return len(self.taken) == len(self.fragments)

    def take(self, place: int | None, steps: "list[tuple[Entry, int]]") -> int:
        """Takes a fragment with all that it needs, notes each in `steps`, and gives their cost at most."""
        cost = 0
        if not self.taken:
            cost = size(self.lead) + len("- \n") + _GAP_BYTES
            if (other := self.needs) and other.fragments and not other.taken:
                worths = [fragment.worth for fragment in other.fragments]
                cost += other.take(worths.index(max(worths)), steps)
        while place is not None and place not in self.taken:
            fragment = self.fragments[place]
            gaps = (place > 0 and place - 1 not in self.taken) + (
                place + 1 < len(self.fragments) and place + 1 not in self.taken
            )
            cost += size(fragment.text) + max(len(fragment.joint), 1) + (gaps - 1) * _GAP_BYTES
            cost += 2 * len(NEW_LINE) * fragment.is_block
            self.taken.add(place)
            steps.append((self, place))
            place = fragment.needs
        return cost

    def text(self) -> str:
        pieces, expected, after_block = ["- ", self.lead], 0, False
        for place in sorted(self.taken):
            fragment = self.fragments[place]
            joint = fragment.joint
            if place != expected:
                pieces.append(NEW_LINE + "…" if after_block else _GAP)
                joint = joint or " "
            elif not place and not fragment.text.startswith(("- ", "1. ")):
                joint = " " * bool(self.lead)
            if (after_block or fragment.is_block) and "\n" not in joint:
                joint = NEW_LINE
            pieces += [joint, fragment.text]
            expected, after_block = place + 1, fragment.is_block
        if expected < len(self.fragments):
            pieces.append(NEW_LINE + "…" if after_block else _GAP)
        return "".join(pieces) + "\n"


class Section(NamedTuple):
    heading: str
    """Shown only if an entry is."""
    entries: Sequence[Entry]


def line(lead: str, text: str, worth: float) -> Entry:
    return Entry(lead, [Fragment(text, worth)])


def size(text: str) -> int:
    return len(text.encode())


def clipped(text: str, most: int) -> str:
    """At most so many bytes, ending at a word if one ends near."""
    if len(text) * 4 <= most or size(text) <= most:
        return text
    if most < _GAP_BYTES:
        return ""
    kept = text[:most].encode()[: most - size("…")].decode(errors="ignore")
    gap = kept.rfind(" ", max(len(kept) - 20, 1))
    return (kept[:gap] if gap > 0 else kept).rstrip() + "…"


def filled(sections: Sequence[Section], budget: int) -> str:
    """Each entry is left knowing what was taken of it."""
    offers = [
        (fragment.worth, number, entry, place)
        for number, section in enumerate(sections)
        for entry in section.entries
        for place, fragment in enumerate(entry.fragments)
        if fragment.worth > 0
    ]
    offers.sort(key=lambda offer: -offer[0])
    headings = [size(section.heading) + len("\n\n") for section in sections]
    left = budget
    for _, number, entry, place in offers:
        if place in entry.taken:
            continue
        steps: list[tuple[Entry, int]] = []
        cost = headings[number] + entry.take(place, steps)
        if cost <= left:
            left, headings[number] = left - cost, 0
        else:
            for owner, step in steps:
                owner.taken.remove(step)
            # From here on only scraps would fit, however little they are worth.
            if left < min(budget // 10, 120):
                break
    shown = ((one.heading, "".join(e.text() for e in one.entries if e.taken)) for one in sections)
    return "".join(f"\n{heading}\n{body}" for heading, body in shown if body)
