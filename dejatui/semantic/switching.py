"""Turning the tier on and off, and saying how far it has got."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dejatui.config import Folders
from dejatui.index import archive
from dejatui.index.library import Library, choice_path
from dejatui.index.vectors.rows import Vectors
from dejatui.index.vectors.sidecar import changing, count_vectors, delete_vectors, mapped, sidecar_size
from dejatui.semantic.address import server_of
from dejatui.semantic.choice import Choice, DamagedChoice, Source, load_choice, save_choice, wanted_source
from dejatui.semantic.embedder import PATIENT_SECONDS, embed
from dejatui.semantic.filling import waiting_sessions

_UNRELATED = (
    "Knead the dough and leave it to rise overnight.",
    "The violinist tuned up before the second movement.",
    "Glaciers carved this valley thousands of years ago.",
    "Her goalkeeper saved two penalties in the final.",
    "Tenants must give a month's notice in writing.",
    "The compiler warns of an unused variable.",
)
"""Models differ widely in the cosine that they give to texts with nothing in common. These measure it."""
_LEAST_LIKENESS = 0.35
"""A hit is this much of the way from that cosine to 1."""
_HIGHEST_FLOOR = 0.9
_SAME_MODEL = 0.98


class Plan(NamedTuple):
    source: Source
    earlier: Choice | None

    @property
    def needs_consent(self) -> bool:
        """Text would leave the machine for a server that the user has not confirmed."""
        confirmed = self.earlier and server_of(self.earlier.source.url)
        return self.source.is_remote and server_of(self.source.url) != confirmed

    @property
    def resumes(self) -> bool:
        """The vectors so far can stay, provided that the model behind the name has not changed."""
        if self.earlier is None:
            return False
        old, new = self.earlier.source, self.source
        return (old.model, old.passage_prefix) == (new.model, new.passage_prefix)


class Status(NamedTuple):
    choice: Choice | None
    sessions: int
    waiting: int
    """Sessions that are not embedded to their end."""
    vectors: int
    bytes: int


def plan_for(folders: Folders, url: str | None = None, model: str | None = None) -> Plan:
    """It makes no connection and changes nothing."""
    earlier = None
    with suppress(DamagedChoice):
        earlier = load_choice(folders)
    return Plan(wanted_source(url, model, earlier.source if earlier else None), earlier)


def turn_on(library: Library, plan: Plan, tell: Callable[[str], None]) -> Choice:
    """Call once any consent is given. Nothing changes unless the model works."""
    source, earlier, folders = plan.source, plan.earlier, library.folders
    # This refuses a newer format.
    mapped(folders, archive.archive_id(library.db))
    if not source.url:
        from dejatui.semantic.local import fetch, holds_model

        if not holds_model(source.folder):
            source = source._replace(folder=fetch(source.model, tell))
    probes = embed(source, [source.passage_prefix + text for text in _UNRELATED], PATIENT_SECONDS)
    unrelated = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
    floor = min(unrelated + _LEAST_LIKENESS * (1 - unrelated), _HIGHEST_FLOOR)
    choice = Choice(source, os.urandom(8).hex(), round(floor, 3), tuple(probes[0].tolist()))
    with changing(folders):
        if earlier and plan.resumes and _is_same_model(earlier, choice):
            choice = earlier._replace(source=source, floor=choice.floor)
        else:
            if earlier:
                tell("This is another model than before, so every vector is made again.")
            delete_vectors(folders)
        save_choice(folders, choice)
    return choice


def turn_off(folders: Folders) -> None:
    """Deletes the vectors, and the choice with any consent in it."""
    with changing(folders):
        with suppress(FileNotFoundError):
            os.remove(choice_path(folders))
        delete_vectors(folders)


def status_of(library: Library, choice: Choice | None) -> Status:
    vectors = Vectors(library, choice.space, choice.dimensions) if choice else None
    sessions, waiting = len(library.catalog.stored()), len(waiting_sessions(library, vectors))
    counts = (count_vectors(library), sidecar_size(library.folders)) if choice else (0, 0)
    return Status(choice, sessions, waiting, *counts)


def _is_same_model(one: Choice, other: Choice) -> bool:
    if one.dimensions != other.dimensions:
        return False
    return one.sample == other.sample or np.dot(one.sample, other.sample) >= _SAME_MODEL
