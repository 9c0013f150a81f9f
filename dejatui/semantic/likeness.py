"""How near in meaning each session is to a query: the cosine of its nearest passage."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from dejatui.errors import DejatuiError
from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.index.vectors import Floats, Place, Vectors
from dejatui.semantic.choice import Choice, choice_in_force
from dejatui.semantic.embedder import SEARCH_SECONDS, embed

_QUERY_CHARACTERS = 1000


class Likeness:
    def __init__(
        self, library: Library, masked_query: str, scope: Scope, check_in: Callable[[], None]
    ) -> None:
        """Raises a `DejatuiError` that says why, when there is nothing to compare or no model to do it."""
        choice = choice_in_force(library.folders)
        vectors = choice and Vectors(library, choice.space, choice.dimensions)
        if not (choice and vectors and len(vectors.sessions)):
            raise DejatuiError("Nothing is embedded yet: run `dejatui embed`.")
        query = _vector_of(choice, masked_query[:_QUERY_CHARACTERS])
        check_in()
        self.floor, self._vectors = choice.floor, vectors
        self._cosines = vectors.cosines(query, library.catalog.numbers(scope), scope.roles)
        rows = np.flatnonzero(np.isfinite(self._cosines))
        sessions, owners = np.unique(vectors.sessions[rows], return_inverse=True)
        best = np.full(len(sessions), -1, np.float32)
        np.maximum.at(best, owners, self._cosines[rows])
        self.by_session: dict[int, float] = dict(zip(sessions.tolist(), best.tolist(), strict=True))
        """Those in scope that have vectors."""

    def near_sessions(self) -> list[int]:
        """Those near enough to be hits, the nearest first, and then the latest stored."""
        near = [(cosine, session) for session, cosine in self.by_session.items() if cosine >= self.floor]
        return [session for _, session in sorted(near, reverse=True)]

    def near_passages(self, session: int) -> Iterator[tuple[Place, float]]:
        """The nearest first, leaving out any whose text has changed since it was embedded."""
        rows = np.flatnonzero((self._vectors.sessions == session) & (self._cosines >= self.floor))
        for row in rows[np.argsort(-self._cosines[rows], kind="stable")].tolist():
            if place := self._vectors.place(row):
                yield place, float(self._cosines[row])


@lru_cache(maxsize=16)
def _vector_of(choice: Choice, query: str) -> Floats:
    """Remembered, so that paging and refreshing do not ask the model again."""
    source = choice.source
    vector: Floats = embed(source, [source.query_prefix + query], SEARCH_SECONDS, choice.dimensions)[0]
    return vector
