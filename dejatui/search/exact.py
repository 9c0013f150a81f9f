"""The exact tier: one message holds every term as a substring.

Three nets are cast in turn, each only if the page is not yet full: whole words, the likely endings
of a half-typed last word, and last every word that holds a term. The index proposes; the text decides.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from dejatui.index import terms
from dejatui.index.term_schema import TITLE, words_of
from dejatui.index.terms import Match
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Substrings
from dejatui.search.query import Term
from dejatui.search.ranking import Evidence, Ranked, ranked
from dejatui.search.results import Hit
from dejatui.text.fold import is_cjk

SESSION_SHARE = 0.3

_MOST_TERMS, _MOST_WORDS = 16, 24
"""The index is asked about no more of a long paste than this. The text check covers the rest."""
_COMPLETIONS = 6
_FEW_MESSAGES = 16
"""Reading this many costs about as much as narrowing them further."""
_MANY_MESSAGES = 300
_WORDS_PER_MESSAGE = 20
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


def exact_hits(hunt: Hunt, query_terms: Sequence[Term]) -> Iterator[Found]:
    needles = [term.text for term in query_terms]
    matcher = Substrings(needles)
    for net in _nets(hunt, needles):
        match = hunt.untaken(net.match)
        counts = hunt.terms.counts(match)
        for entry in ranked(hunt, match, set(counts), [Evidence(1.0, counts)], SESSION_SHARE):
            session = entry.session.number
            proof = next(hunt.holding(session, entry.positions, matcher), None)
            if proof is None and counts[session] > len(entry.positions):
                others = hunt.terms.positions(hunt.in_scope(net.match), session, counts[session])
                proof = next(hunt.holding(session, others, matcher), None)
            if proof is None:
                hunt.candidates.discard(session)
            else:
                hunt.taken.add(session)
                yield partial(_hit, hunt, entry, proof, net, counts[session], matcher)


def has_long_run(words: Sequence[str]) -> bool:
    """Without three letters or digits in a row, a query matches only the starts of words."""
    return any(len(word) >= 3 for word in words) or sum(is_cjk(word[0]) for word in words) >= 3


def _hit(hunt: Hunt, entry: Ranked, proof: int, net: Net, count: int, matcher: Substrings) -> Hit:
    session, match = entry.session.number, hunt.in_scope(net.match)
    best = entry.positions
    if not net.decisive:
        true = list(hunt.holding(session, hunt.terms.positions(match, session, count), matcher))
        best, count = [position for position in best if position in true] or [proof], len(true)
    return Hit(
        entry.session,
        "exact",
        entry.score,
        max(1, count - (TITLE in best)),
        hunt.snippets(session, best, matcher),
        matcher=matcher,
        match=match,
    )


def _nets(hunt: Hunt, needles: list[str]) -> Iterator[Net]:
    split = {needle: words_of(needle) for needle in needles}
    anywhere = has_long_run([word for words in split.values() for word in words])
    longest = set(sorted(split, key=len, reverse=True)[:_MOST_TERMS])
    phrases = [
        _slots(needle, words, anywhere) for needle, words in split.items() if words and needle in longest
    ]
    if not phrases:
        yield Net(terms.every_message(), decisive=False)
        return
    plain = len(longest) == len(split) and all(
        "".join(words) == needle and len(words) == 1 for needle, words in split.items()
    )
    whole = [terms.phrase([slot.word for slot in slots]) for slots in phrases]
    yield Net(terms.all_of(whole), plain)

    *before, last = phrases[-1]
    if last.open_end and not before:
        endings = [word for word, _ in hunt.terms.completions(last.word, _COMPLETIONS) if word != last.word]
        if endings:
            yield Net(terms.all_of([*whole[:-1], terms.best_of(list(map(terms.word, endings)))]), plain)

    if any(slot.open_start or slot.open_end for slots in phrases for slot in slots):
        yield _widest_net(hunt, phrases, plain)
    yield Net(terms.overlong(), decisive=False)


def _slots(needle: str, words: list[str], anywhere: bool) -> list[Slot]:
    slots = [Slot(word, False, False) for word in words]
    if anywhere and needle.startswith(words[0]) and not is_cjk(words[0][0]):
        slots[0] = slots[0]._replace(open_start=True)
    if needle.endswith(words[-1]) and not is_cjk(words[-1][0]):
        slots[-1] = slots[-1]._replace(open_end=True)
    return slots[:_MOST_WORDS]


def _widest_net(hunt: Hunt, phrases: list[list[Slot]], plain: bool) -> Net:
    """Misses nothing. Limits are added, the most telling first, until reading what is left is cheaper."""
    closed = ([slot.word for slot in slots if not (slot.open_start or slot.open_end)] for slots in phrases)
    limits = [terms.phrase(words) for words in closed if words]
    ends = [slot for slots in phrases for slot in slots if slot.open_start or slot.open_end]
    ends.sort(key=lambda slot: (-min(len(slot.word), 4), hunt.terms.frequency(slot.word)))

    def messages_left() -> int:
        hunt.check_in()
        return hunt.terms.count(hunt.untaken(terms.all_of(limits))) if limits else hunt.terms.messages

    choices: dict[Slot, list[str]] = {}
    complete = True
    for slot in ends:
        left = messages_left()
        if limits and left <= (_FEW_MESSAGES if len(slot.word) > 1 else _MANY_MESSAGES):
            complete = False
            break
        if not slot.open_start:
            limits.append(terms.starting_with(slot.word))
            continue
        most = left * _WORDS_PER_MESSAGE if limits else None
        words = list(islice(hunt.terms.words_holding(slot.word, at_end=not slot.open_end), most))
        if len(words) == most:
            complete = False
        else:
            choices[slot] = words
            limits.append(terms.any_word(words))
    if any(len(slots) > 1 for slots in phrases) and messages_left() > _MANY_MESSAGES:
        limits += filter(hunt.terms.can_run, _loose_phrases(phrases, choices))
    return Net(terms.all_of(limits), plain and complete)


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
