"""Embedding what has no vectors yet, newest first. It can stop after any batch and lose nothing."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dejatui.errors import DejatuiError
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.lock import try_lock
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.vectors.origins import Turn, stamp_of, still_stored, turns_of
from dejatui.index.vectors.rows import Place, Vectors
from dejatui.index.vectors.sidecar import changing, lock_file
from dejatui.model import Session
from dejatui.semantic.choice import Choice, choice_in_force, load_choice
from dejatui.semantic.embedder import PATIENT_SECONDS, embed
from dejatui.semantic.passages import MOST_PASSAGES, PASSAGE_CHARACTERS, passages_of

_BATCH_PASSAGES = 32
_HURRIED_PASSAGES = 8
_LEAST_PATIENCE = 2.0


class Filled(NamedTuple):
    messages: int = 0
    fraction: float = 0.0


class _Batch(NamedTuple):
    turns: list[Turn]
    finished: dict[int, int]
    """The stamps of the sessions that it completes."""
    fraction: float


def waiting_sessions(library: Library, vectors: Vectors | None) -> list[Session]:
    """Newest first, but subagents last, since a search leaves them out unless asked."""
    finished = vectors.finished() if vectors else {}
    waiting = (one for one in library.catalog.stored() if finished.get(one.number) != stamp_of(one))
    return sorted(waiting, key=lambda session: session.subagent)


def fill(
    library: Library, choice: Choice, on_progress: Callable[[Filled], None], on_wait: Callable[[], None]
) -> int:
    """Returns how many messages it embedded."""
    filled = Filled()
    with lock_file(library.folders, "embedding.lock") as lock:
        if not try_lock(lock.fileno()):
            on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        for filled in _steps(library, choice, _BATCH_PASSAGES, PATIENT_SECONDS):
            on_progress(filled)
    return filled.messages


def top_up(library: Library, seconds: float) -> int:
    """Embeds new messages for about this long, if the model is on this machine and no other run is at it.

    Returns how many. A failure is left for the next search or `embed` to meet and report.
    """
    filled, deadline = Filled(), time.monotonic() + seconds
    with suppress(DejatuiError, OSError):
        choice = choice_in_force(library.folders) if library.semantic_is_on else None
        if choice is None or choice.source.is_remote:
            return 0
        with lock_file(library.folders, "embedding.lock") as lock:
            if not try_lock(lock.fileno()):
                return 0
            for step in _steps(library, choice, _HURRIED_PASSAGES, max(seconds, _LEAST_PATIENCE)):
                filled = step
                if time.monotonic() >= deadline:
                    break
    return filled.messages


def _steps(library: Library, choice: Choice, size: int, patience: float) -> Iterator[Filled]:
    vectors, messages = Vectors(library, choice.space, choice.dimensions), 0
    vectors.tidy()
    for batch in _batches(library, vectors, size):
        _check_still_chosen(library, choice)
        places, texts = _passages(library, batch.turns)
        texts = [choice.source.passage_prefix + text for text in texts]
        made = embed(choice.source, texts, patience, choice.dimensions) if texts else np.zeros(0, np.float32)
        with changing(library.folders):
            _check_still_chosen(library, choice)
            visible = {session.number for session in library.catalog.among(batch.finished)}
            vectors.add(places, made, {one: batch.finished[one] for one in visible})
        messages += len({place.origin for place in places})
        yield Filled(messages, batch.fraction)


def _batches(library: Library, vectors: Vectors, size: int) -> Iterator[_Batch]:
    sessions = waiting_sessions(library, vectors)
    total, done = sum(session.messages for session in sessions) or 1, 0
    turns: list[Turn] = []
    finished: dict[int, int] = {}
    passages = 0
    for session in sessions:
        own = turns_of(library.db, session.number)
        embedded = vectors.reopen(session.number, {turn.origin for turn in own})
        for turn in reversed(own):
            if turn.origin in embedded:
                continue
            if passages >= size:
                share = max(session.messages - turn.origin.position - 1, 0)
                yield _Batch(turns, finished, (done + share) / total)
                turns, finished, passages = [], {}, 0
            turns.append(turn)
            passages += min(len(turn.part) // PASSAGE_CHARACTERS + 1, MOST_PASSAGES)
        finished[session.number] = stamp_of(session)
        done += session.messages
    if finished:
        yield _Batch(turns, finished, 1.0)


def _passages(library: Library, turns: list[Turn]) -> tuple[list[Place], list[str]]:
    """By the gate and the rules as they are now, since a run is long. Text is masked before it is cut."""
    view, mask = library.view(), outgoing_mask(library)
    visible = {one.number for one in view.catalog.among({turn.origin.session for turn in turns})}
    intact = set(still_stored(library.db, [turn.origin for turn in turns]))

    places, texts = [], []
    for origin, part in turns:
        if origin.session in visible and origin in intact:
            stored = blocks.text_of(part)
            for start, text in passages_of(mask(view.veil.text(stored) if view.veil else stored)):
                places.append(Place(origin, start, blocks.role_of(part)))
                texts.append(text)
    return places, texts


def _check_still_chosen(library: Library, choice: Choice) -> None:
    now = load_choice(library.folders)
    if now is None or now.space != choice.space:
        raise DejatuiError("Embedding has stopped, since another command turned it off or changed the model.")
