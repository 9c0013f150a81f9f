"""How near in meaning each session is to a query: the cosine of its nearest passage."""

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from dejatui.errors import DejatuiError
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.scope import Scope
from dejatui.index.vectors.rows import Floats, Place, Vectors
from dejatui.semantic.choice import Choice, choice_in_force
from dejatui.semantic.embedder import SEARCH_SECONDS, embed
from dejatui.semantic.local import WeightedWords, local_model
from dejatui.semantic.passages import PASSAGE_CHARACTERS


class Likeness:
    def __init__(
        self, library: Library, masked_query: str, scope: Scope, check_in: Callable[[], None]
    ) -> None:
        """Raises a `DejatuiError` that says why, when there is nothing to compare or no model to do it."""
        choice = choice_in_force(library.folders)
        vectors = choice and Vectors(library, choice.space, choice.dimensions)
        if not (choice and vectors and len(vectors.sessions)):
            raise DejatuiError("Nothing is embedded yet: run `dejatui embed`.")
        query = _vector_of(choice, masked_query)
        check_in()
        self._library, self._choice, self._vectors, self._check_in = library, choice, vectors, check_in
        self._cosines = vectors.cosines(query, library.catalog.numbers(scope), scope.roles)
        rows = np.flatnonzero(np.isfinite(self._cosines))
        sessions, owners = np.unique(vectors.sessions[rows], return_inverse=True)
        best = np.full(len(sessions), -1, np.float32)
        np.maximum.at(best, owners, self._cosines[rows])
        self.by_session: dict[int, float] = dict(zip(sessions.tolist(), best.tolist(), strict=True))
        """Those in scope that have vectors."""

    def near_sessions(self) -> list[int]:
        """Those near enough to be hits, the nearest first, and then the latest stored."""
        floor = self._choice.floor
        near = [(cosine, session) for session, cosine in self.by_session.items() if cosine >= floor]
        return [session for _, session in sorted(near, reverse=True)]

    def has_vector(self, session: int, position: int) -> bool:
        return position in self._vectors.positions(self._rows_of(session))

    def nearest_passage(self, session: int) -> tuple[Place, float] | None:
        """If one is near enough to be a hit, leaving out any whose text has changed since it was embedded."""
        for row in self._rows_of(session):
            if self._cosines[row] < self._choice.floor:
                break
            if place := self._vectors.place(row):
                return place, float(self._cosines[row])
        return None

    def fits(
        self, words: WeightedWords, worded: Mapping[int, list[int]], sessions: list[int]
    ) -> dict[int, float]:
        """A closer look at two passages of each: the nearest, and that of the first message in `worded`.

        Empty for an endpoint, which gives no vectors of single words.
        """
        if self._choice.source.url or not any(weight for _, weight in words):
            return {}
        model, fits = local_model(self._choice.source.folder), {}
        for session in sessions:
            self._check_in()
            if passages := self._best_passages(session, worded.get(session, [])):
                fits[session] = max(model.fits(words, passages))
        return fits

    def _best_passages(self, session: int, worded: list[int]) -> list[str]:
        rows = self._rows_of(session)
        # Read backwards, so that each message is left with its nearest passage.
        nearest_of = dict(zip(self._vectors.positions(rows)[::-1], rows[::-1], strict=True))
        by_words = [nearest_of[position] for position in worded if position in nearest_of]
        chosen = dict.fromkeys(by_words[:1] + rows[:1])
        parts, mask, passages = self._library.parts(session), outgoing_mask(self._library), []
        for origin, start, _ in filter(None, map(self._vectors.place, chosen)):
            text = mask(blocks.text_of(parts.get(origin.position) or b""))
            passages.append(text[start : start + PASSAGE_CHARACTERS])
        return list(filter(str.strip, passages))

    def _rows_of(self, session: int) -> list[int]:
        """The nearest first."""
        rows = np.flatnonzero(self._vectors.sessions == session)
        rows = rows[np.isfinite(self._cosines[rows])]
        ordered: list[int] = rows[np.argsort(-self._cosines[rows], kind="stable")].tolist()
        return ordered


@lru_cache(maxsize=16)
def _vector_of(choice: Choice, query: str) -> Floats:
    """Remembered, so that paging and refreshing do not ask the model again."""
    source = choice.source
    vector: Floats = embed(source, [source.query_prefix + query], SEARCH_SECONDS, choice.dimensions)[0]
    return vector
