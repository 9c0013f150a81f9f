"""Choosing the passage of a message that shows why it matched."""

from dejatui.model import Role
from dejatui.search.matchers import Matcher
from dejatui.search.results import Snippet
from dejatui.text.fold import Span

WIDTH = 200
_LEAD = 30
"""Characters before the first match: few, so that a narrow screen still shows the match."""
_OCCURRENCES_WEIGHED = 20


def snippet_of(role: Role, text: str, position: int, matcher: Matcher) -> Snippet:
    first, last = densest_span(text, matcher)
    start = max(0, min(first - _LEAD, len(text) - WIDTH // 2))
    if start:
        start = max(text.find(" ", start, first), text.rfind("\n", start, first), start - 1) + 1
    end = min(max(start + WIDTH, last), start + 2 * WIDTH)
    if end < len(text) and (gap := text.rfind(" ", last, end)) > end - _LEAD:
        end = gap
    passage, lead = " ".join(text[start:end].split()), "…" * (start > 0)
    highlights = [(left + len(lead), right + len(lead)) for left, right in matcher.spans(passage)]
    return Snippet(role, lead + passage + "…" * (end < len(text)), position, highlights)


def densest_span(text: str, matcher: Matcher) -> Span:
    """The earliest stretch, of a snippet's width at most, that holds the most of what was sought."""
    found = matcher.occurrences(text, _OCCURRENCES_WEIGHED)
    marks = sorted((*span, sought) for sought, spans in enumerate(found) for span in spans)
    worth = [spans[0][1] - spans[0][0] if spans else 0 for spans in found]
    best, best_worth = (0, 0), 0
    inside = [0] * len(found)
    left = total = 0
    everything = sum(worth)
    for right, (_, end, sought) in enumerate(marks):
        total += worth[sought] * (not inside[sought])
        inside[sought] += 1
        while left < right and (end - marks[left][0] > WIDTH - _LEAD or inside[marks[left][2]] > 1):
            leaving = marks[left][2]
            inside[leaving] -= 1
            total -= worth[leaving] * (not inside[leaving])
            left += 1
        if total > best_worth:
            best, best_worth = (marks[left][0], end), total
            if total == everything:
                break
    return best
