"""Text to vectors of unit length, from either kind of model. Callers mask the text first."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from dejatui.errors import DejatuiError
from dejatui.index.vectors.rows import Floats
from dejatui.semantic.choice import Source
from dejatui.semantic.local import local_model

if TYPE_CHECKING:
    from dejatui.semantic.endpoint import Endpoint

PATIENT_SECONDS = 120.0
SEARCH_SECONDS = 5.0

_MOST_DIMENSIONS = 16_384


def embed(source: Source, texts: Sequence[str], seconds: float, dimensions: int | None = None) -> Floats:
    if source.url:
        answer = _endpoint(source.url, source.model).embed(texts, seconds)
    else:
        answer = local_model(source.folder).embed(texts)
    try:
        vectors = np.array(answer, np.float64)
    except (ValueError, TypeError, OverflowError):
        vectors = np.zeros(0)
    shaped = vectors.ndim == 2 and len(vectors) == len(texts) and 0 < vectors.shape[1] <= _MOST_DIMENSIONS
    if not (shaped and np.isfinite(vectors).all()):
        raise DejatuiError(f"{source.label} did not give one vector for each text.")
    if dimensions not in (None, vectors.shape[1]):
        raise DejatuiError(
            f"{source.label} now gives vectors of another size. `dejatui embed` starts afresh."
        )
    unit: Floats = (vectors / np.maximum(np.linalg.norm(vectors, axis=1)[:, None], 1e-12)).astype(np.float32)
    return unit


@lru_cache(maxsize=1)
def _endpoint(url: str, model: str) -> "Endpoint":
    from dejatui.semantic.endpoint import Endpoint

    return Endpoint(url, model)
