"""What follows the exact hits when meaning counts: close hits in a better order, and semantic ones."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from dejatui.errors import DejatuiError
from dejatui.index.faults import explain
from dejatui.index.library import Library
from dejatui.index.vectors.rows import Place
from dejatui.model import Session
from dejatui.search.close import Close, close_candidates
from dejatui.search.fusion import Entrant, fused
from dejatui.search.gist import gist_of
from dejatui.search.hunt import Found, Hunt
from dejatui.search.matchers import Matcher
from dejatui.search.query import Term
from dejatui.search.results import Hit
from dejatui.search.snippets import snippet_of
from dejatui.semantic.likeness import Likeness
from dejatui.semantic.passages import PASSAGE_CHARACTERS

_RERANKED = 100
_CONTENDERS = 20
"""When words have failed, this many semantic hits vie with the close ones."""
_MOST_WORDS = 0.5


def hits_with_meaning(library: Library, hunt: Hunt, terms: Sequence[Term], typed: str) -> Iterator[Found]:
    close, gist = close_candidates(hunt, terms), gist_of(library, typed)
    try:
        likeness = Likeness(library, gist.text, hunt.scope, hunt.check_in)
    except (DejatuiError, OSError) as error:
        hunt.notice = f"Searched by words alone. {explain(error)}"
        yield from (one.found for one in close)
        return
    leaders = list(islice(close, _RERANKED))
    given = hunt.taken | {one.session.number for one in leaders}
    near = [session for session in likeness.near_sessions() if session not in given]
    by_words = set(hunt.candidates)
    hunt.candidates.update(near)

    def close_entrant(one: Close) -> Entrant:
        number = one.session.number
        unseen = one.coverage > _MOST_WORDS and not likeness.has_vector(number, one.positions[0])
        return Entrant(one.found, one.session, one.score, likeness.by_session.get(number), unseen)

    def semantic_entrants(sessions: list[int], score: float) -> Iterator[Entrant]:
        for number in sessions:
            hunt.check_in()
            nearest, session = likeness.nearest_passage(number), hunt.catalog.get(number)
            if nearest and session:
                given.add(number)
                yield Entrant(partial(_semantic_hit, hunt, session, nearest[0]), session, score, nearest[1])
            elif number not in by_words:
                hunt.candidates.discard(number)

    if leaders:
        entrants = list(map(close_entrant, leaders))
        top, bottom = leaders[0].score, leaders[-1].score
        # The more of the query the words leave unexplained, the higher a hit without them starts.
        if not hunt.taken and (unexplained := 1 - max(one.coverage for one in leaders)):
            entrants += semantic_entrants(near[:_CONTENDERS], top * unexplained)
        worded = {one.session.number: one.positions for one in leaders}
        for entrant, share in fused(entrants, gist.period, partial(likeness.fits, gist.words, worded)):
            yield partial(_scored, entrant, bottom + (top - bottom) * share)
    for one in close:
        if one.session.number not in given:
            given.add(one.session.number)
            yield partial(_scored, close_entrant(one), one.score)
    for entrant in semantic_entrants([one for one in near if one not in given], hunt.last_score * 0.99):
        yield partial(_scored, entrant, entrant.words * likeness.by_session[entrant.session.number])


def _scored(entrant: Entrant, score: float) -> Hit:
    return entrant.found()._replace(score=score, cosine=entrant.cosine)


def _semantic_hit(hunt: Hunt, session: Session, place: Place) -> Hit:
    (_, position, _), start, role = place
    _, text = hunt.message(session.number, position) or (role, "")
    snippet = snippet_of(role, text[start : start + PASSAGE_CHARACTERS], position, Matcher())
    snippets = (snippet._replace(text="…" * (start > 0) + snippet.text),)
    return Hit(session, "semantic", matches=1, snippets=snippets, offset=start)
