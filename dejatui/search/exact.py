"""The exact tier: one message holds every term as a substring.

Three nets are cast in turn, each only if the page is not yet full: whole words, the likely endings
of a half-typed last word, and last every word that holds a term. The index proposes; the text decides.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from dejatui.index import terms
from dejatui.index.term_schema import TITLE, words_of
from dejatui.index.terms import Match
from dejatui.search.catch import Catch
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import SHORT, Substrings
from dejatui.search.query import Term
from dejatui.search.ranking import Evidence, Ranked, ranked
from dejatui.search.results import Hit
from dejatui.text.fold import is_cjk

SESSION_SHARE = 0.3

_MOST_TERMS, _MOST_WORDS = 16, 24
"""The index is asked about no more of a long paste than this. The text check covers the rest."""
_COMPLETIONS = 6
_MOST_COUNTED = 9
"""Where each match has to be read to be counted."""
_COMPANY = 5
"""The words of a query keep company this much more often than chance would have it."""
_FEW_MESSAGES = 25
"""Reading this many costs about as much as narrowing them further."""
_MANY_MESSAGES = 300
_MOST_WORDS_FOR_SHORT = 1000
_WORDS_PER_MESSAGE = 6
"""Looking up this many words costs about as much as reading one message."""
_MOST_CHOICES = 200


class Slot(NamedTuple):
    """A word of a term. At the term's ends it may be only part of a word in the text."""

    word: str
    open_start: bool
    open_end: bool


class Net(NamedTuple):
    match: Match
    decisive: bool
    """Whatever it catches does match, so its counts are true."""
    catch: Catch


def exact_hits(hunt: Hunt, query_terms: Sequence[Term]) -> Iterator[Found]:
    needles = [term.text for term in query_terms]
    matcher = Substrings(needles)
    read_in_vain: dict[int, set[int]] = {}
    for net in _nets(hunt, needles):
        catch = net.catch
        for entry in ranked(hunt, catch, catch.counts.keys(), [Evidence(1.0, catch.counts)], SESSION_SHARE):
            session = entry.session.number
            # A wider net catches again what a narrower one did.
            unread = filterfalse(read_in_vain.get(session, set()).__contains__, _candidates(entry, catch))
            proven = hunt.holding(session, unread, matcher)
            proof = next(proven, None)
            if proof is None:
                hunt.candidates.discard(session)
                read_in_vain.setdefault(session, set()).update(_candidates(entry, catch))
            else:
                hunt.taken.add(session)
                yield partial(_hit, hunt, entry, chain([proof], proven), net, matcher)


def matches_inside_words(needles: Iterable[str]) -> bool:
    """Without a term of three letters or digits, a query matches only the starts of words."""
    return any(len("".join(words_of(needle))) >= SHORT for needle in needles)


def _candidates(entry: Ranked, catch: Catch) -> Iterator[int]:
    """A session's caught messages, the best first."""
    yield from entry.positions
    if catch.counts[entry.session.number] > len(entry.positions):
        given = set(entry.positions)
        yield from (position for position in catch.positions(entry.session.number) if position not in given)


def _hit(hunt: Hunt, entry: Ranked, proven: Iterator[int], net: Net, matcher: Substrings) -> Hit:
    session = entry.session.number
    best = entry.positions if net.decisive else list(islice(proven, _MOST_COUNTED + 1))
    more = not net.decisive and len(best) > _MOST_COUNTED
    count = net.catch.counts[session] if net.decisive else len(best) - more
    return Hit(
        entry.session,
        "exact",
        entry.score,
        max(1, count - (TITLE in best)),
        hunt.snippets(session, best, matcher),
        more_matches=more,
        matcher=matcher,
        match=hunt.in_scope(net.match),
    )


def _nets(hunt: Hunt, needles: list[str]) -> Iterator[Net]:
    split = {needle: words_of(needle) for needle in needles}
    anywhere = matches_inside_words(needles)
    longest = set(sorted(split, key=len, reverse=True)[:_MOST_TERMS])
    phrases = [
        _slots(needle, words, anywhere) for needle, words in split.items() if words and needle in longest
    ]
    if not phrases:
        yield _cast(hunt, terms.every_message(), decisive=False)
        return
    plain = len(longest) == len(split) and all(
        "".join(words) == needle and len(words) == 1 for needle, words in split.items()
    )
    asked = [match for needle in longest for match in terms.with_questions_of(needle)]
    whole = asked + [terms.phrase([slot.word for slot in slots]) for slots in phrases]
    yield _cast(hunt, terms.all_of(whole), plain)

    *before, last = phrases[-1]
    if last.open_end and not before:
        endings = [word for word, _ in hunt.terms.completions(last.word, _COMPLETIONS) if word != last.word]
        if endings:
            yield _cast(
                hunt, terms.all_of([*whole[:-1], terms.best_of(list(map(terms.word, endings)))]), plain
            )

    if any(slot.open_start or slot.open_end for slots in phrases for slot in slots):
        yield _widest_net(hunt, phrases, asked, plain)
    yield _cast(hunt, terms.overlong(), decisive=False)


def _slots(needle: str, words: list[str], anywhere: bool) -> list[Slot]:
    slots = [Slot(word, False, False) for word in words]
    if anywhere and needle.startswith(words[0]) and not is_cjk(words[0][0]):
        slots[0] = slots[0]._replace(open_start=True)
    if needle.endswith(words[-1]) and not is_cjk(words[-1][0]):
        slots[-1] = slots[-1]._replace(open_end=True)
    return slots[:_MOST_WORDS]


def _widest_net(hunt: Hunt, phrases: list[list[Slot]], asked: list[Match], plain: bool) -> Net:
    """Misses nothing. Limits are added, the most telling first, until reading what is left is cheaper."""
    closed = ([slot.word for slot in slots if not (slot.open_start or slot.open_end)] for slots in phrases)
    limits = asked + [terms.phrase(words) for words in closed if words]
    ends = {
        slot: _commonness(hunt, slot.word)
        for slots in phrases
        for slot in slots
        if slot.open_start or slot.open_end
    }
    net = _cast(hunt, terms.all_of(limits), False) if limits else None
    left: float = net.catch.total if net else hunt.terms.messages
    choices: dict[Slot, list[str]] = {}
    unused = len(ends)
    for slot in sorted(ends, key=ends.__getitem__):
        few = _FEW_MESSAGES if len(slot.word) > 1 else _MANY_MESSAGES
        # Counting costs a run of the query, so it waits until the guess says that it may be the last.
        if limits and left <= few:
            net = net or _cast(hunt, terms.all_of(limits), False)
            left = net.catch.total
            if left <= few:
                break
        if slot.open_start:
            most = _affordable_words(slot, net.catch.total if net else None) if limits else None
            words = hunt.terms.words_holding(slot.word, not slot.open_end, most)
            if len(words) == most:
                continue
            choices[slot] = words
        limits.append(terms.any_word(choices[slot]) if slot.open_start else terms.starting_with(slot.word))
        net, unused = None, unused - 1
        left *= min(1, ends[slot] * _COMPANY / (hunt.terms.messages + 1))
    net = net or _cast(hunt, terms.all_of(limits), plain and not unused)
    if net.catch.total > _MANY_MESSAGES and (
        tighter := list(filter(hunt.terms.can_run, _loose_phrases(phrases, choices)))
    ):
        return _cast(hunt, terms.all_of(limits + tighter), False)
    return net


def _affordable_words(slot: Slot, messages: int | None) -> int | None:
    """Past this many words that hold it, a slot is left to the text check."""
    bounds = [] if messages is None else [messages * _WORDS_PER_MESSAGE]
    # A letter or two that many words hold is in most messages as well, so the check soon succeeds.
    return min([*bounds, _MOST_WORDS_FOR_SHORT] if len(slot.word) < SHORT else bounds, default=None)


def _cast(hunt: Hunt, match: Match, decisive: bool) -> Net:
    hunt.check_in()
    return Net(match, decisive, Catch(hunt.terms, hunt.untaken(match)))


def _commonness(hunt: Hunt, part: str) -> float:
    """A guess at how many messages hold it, from the commonest word that it begins."""
    if len(part) < SHORT:
        return hunt.terms.messages / len(part)
    # Three letters turn up inside many more words than four do.
    return sum(count for _, count in hunt.terms.completions(part, 3)) * (4 if len(part) == SHORT else 1)


def _loose_phrases(phrases: list[list[Slot]], choices: dict[Slot, list[str]]) -> Iterator[Match]:
    """Slow, but they require the ends of a term to stand beside its middle."""
    for slots in phrases:
        places = []
        for slot in slots:
            if not slot.open_start:
                places.append([slot.word + ".*" * slot.open_end])
            elif 0 < len(choices.get(slot, ())) <= _MOST_CHOICES:
                places.append(choices[slot])
        if len(places) > 1:
            yield terms.loose_phrase(places)
