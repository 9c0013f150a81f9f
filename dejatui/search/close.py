"""The close tier: other word forms, spelling fixes, words spread over a session, or a word left out."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

from dejatui.index import terms
from dejatui.index.term_schema import words_of
from dejatui.index.terms import Match, rarity
from dejatui.model import Session
from dejatui.search.catch import Catch
from dejatui.search.english import STOP_WORDS
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Words, has_word
from dejatui.search.periods import period_in
from dejatui.search.query import Term
from dejatui.search.ranking import Evidence, Ranked, ranked
from dejatui.search.results import Hit
from dejatui.search.variants import variants_of
from dejatui.text.fold import cjk_in_pairs, fold, is_cjk

SESSION_SHARE = 0.5
ROLE_POWER = 0.3
"""Roles count for less here: output that holds most of a pasted error beats a prompt with one word of it."""

_MOST_IDEAS = 16
_MOST_WORDS_WEIGHED = 200
_FEWEST_PAIRS, _MESSAGES_FOR_PAIRS = 3, 150_000


class Idea(NamedTuple):
    """One thing that the query asks for, in whichever form the index has it."""

    typed: str
    forms: dict[str, Match]
    match: Match
    weight: float
    counts: dict[int, int]


class Close(NamedTuple):
    """A close hit, with what it takes to rank it again before its snippets are read."""

    found: Found
    session: Session
    score: float
    positions: list[int]
    coverage: float
    """The share of the query's words that its session holds."""


def close_hits(hunt: Hunt, query_terms: Sequence[Term]) -> Iterator[Found]:
    return (one.found for one in close_candidates(hunt, query_terms))


def close_candidates(hunt: Hunt, query_terms: Sequence[Term]) -> Iterator[Close]:
    ideas = []
    for words in _most_telling(hunt, _sought(query_terms)):
        hunt.check_in()
        ideas.append(hunt.terms.remembered((words, hunt.scope, hunt.view), partial(_idea, hunt, words)))
    present = [idea for idea in ideas if idea.counts]
    holders = [set(idea.counts) for idea in ideas]
    # After exact hits, sessions that lack a word would only be noise.
    sessions = set() if not ideas else set.intersection(*holders) if hunt.taken else set.union(*holders)
    sessions -= hunt.taken
    hunt.all_candidates_known = True
    if not sessions:
        return
    match = hunt.in_scope(terms.any_of([form for idea in present for form in idea.forms.values()]))
    if hunt.taken:
        match = terms.restricted(match, within=[terms.in_sessions(sessions)])
    catch = Catch(hunt.terms, match, ROLE_POWER if len(present) > 1 else 1.0)
    everywhere = hunt.catalog.count(hunt.scope)
    # A word tells little about a whole session if it is in many messages, or in many sessions.
    evidence = [
        Evidence(sqrt(idea.weight * rarity(len(idea.counts), everywhere)), idea.counts) for idea in present
    ]
    period = period_in([word for term in query_terms for word in words_of(term.text)])
    for entry in ranked(hunt, catch, sessions, evidence, SESSION_SHARE, period):
        answered = (
            period.words
            if period and period.touches(entry.session.started, entry.session.updated)
            else frozenset()
        )
        number = entry.session.number
        held = sum(number in idea.counts or idea.typed in answered for idea in ideas)
        yield Close(partial(_hit, hunt, entry, ideas, answered), *entry, held / len(ideas))


def _sought(query_terms: Sequence[Term]) -> list[tuple[str, ...]]:
    """Single words, but a quoted phrase whole, and Chinese, Japanese or Korean in overlapping pairs."""
    sought: list[tuple[str, ...]] = []
    for term in query_terms:
        words = words_of(term.text)
        if term.quoted and len(words) > 1:
            sought.append(tuple(words))
        else:
            sought += cjk_in_pairs(words)
    telling = [words for words in sought if len(words) > 1 or words[0] not in STOP_WORDS]
    return list(dict.fromkeys(telling or sought))[:_MOST_WORDS_WEIGHED]


def _most_telling(hunt: Hunt, sought: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Of a long paste, the rarest words. Absent ones come last, being mostly ids and times.

    Pairs of the commonest CJK characters are left out as stop words are, once they would be slow to count.
    """
    if len(sought) <= _MOST_IDEAS and not any(map(_is_cjk_pair, sought)):
        return sought
    most_holders = {words: min(map(hunt.terms.frequency, words)) for words in sought}
    rarest = sorted(sought, key=lambda words: most_holders[words] or hunt.terms.messages)[:_MOST_IDEAS]
    pairs = [words for words in rarest if _is_cjk_pair(words) and most_holders[words]]
    spent = zip(pairs, accumulate(map(most_holders.__getitem__, pairs)), strict=True)
    too_dear = [words for words, total in list(spent)[_FEWEST_PAIRS:] if total > _MESSAGES_FOR_PAIRS]
    return [words for words in sought if words in rarest and words not in too_dear]


def _is_cjk_pair(words: tuple[str, ...]) -> bool:
    return len(words) == 2 and all(is_cjk(word[0]) for word in words)


def _idea(hunt: Hunt, words: tuple[str, ...]) -> Idea:
    index = hunt.terms
    if len(words) > 1:
        typed = ("" if all(is_cjk(word[0]) for word in words) else " ").join(words)
        phrase = terms.phrase(words)
        match = hunt.in_scope(phrase)
        counts = index.counts(match)
        return Idea(typed, {typed: phrase}, match, rarity(sum(counts.values()), index.messages), counts)
    worths = variants_of(index, words[0])
    frequencies = {form: index.frequency(form) for form in worths}
    weight = rarity(sum(frequencies.values()), index.messages)
    # A rare form of a common word is no more telling than the word, so each is scaled to the family's rarity.
    forms = {
        form: terms.word(form, worth * weight / rarity(frequencies[form], index.messages))
        for form, worth in worths.items()
    }
    match = hunt.in_scope(terms.any_of(list(forms.values())))
    return Idea(words[0], forms, match, weight, index.counts(match) if forms else {})


def _hit(hunt: Hunt, entry: Ranked, ideas: list[Idea], answered: frozenset[str]) -> Hit:
    """`answered` are the words that the session's date accounts for."""
    session = entry.session.number
    held = [idea for idea in ideas if session in idea.counts]
    best = hunt.message(session, entry.positions[0])
    passage = fold(best[1]) if best else ""
    in_passage = {
        idea.typed: form for idea in held for form in reversed(idea.forms) if has_word(passage, form)
    }
    used = {idea.typed: in_passage.get(idea.typed) or _form_in_session(hunt, idea, session) for idea in held}
    # Its matches are the messages with the passage's most telling word, since any word would be most of them.
    lead = max(held, key=lambda idea: (idea.typed in in_passage, idea.weight))
    matcher = Words([word for idea in held for form in idea.forms for word in form.split()])
    return Hit(
        entry.session,
        "close",
        entry.score,
        lead.counts[session],
        hunt.snippets(session, entry.positions, matcher, most=1),
        variants=tuple((typed, form) for typed, form in used.items() if form != typed),
        missing=tuple(idea.typed for idea in ideas if idea.typed not in used and idea.typed not in answered),
        spread=len(held) > max(len(in_passage), 1),
        matcher=matcher,
        match=lead.match,
    )


def _form_in_session(hunt: Hunt, idea: Idea, session: int) -> str:
    if hunt.view.veil:
        # The index still holds words that are masked on display.
        return idea.typed
    *others, last = idea.forms
    return next(
        (form for form in others if hunt.terms.positions(hunt.in_scope(idea.forms[form]), session, 1)), last
    )
